"""What the adapters share that run inside a Python harness (pytest-benchmark, pyperf).

The harness, not the adapter, decides when a benchmark is reached. So slices are served from inside
the harness's own call, where the benchmark's fixtures and temporary files are alive.

    desk       requests as a queue of cases, which whoever can answer takes from
    sources    which files are benchmarks, and which also hold the code that they measure
    startup    a process that makes the same choices as its twin on the other side
"""
