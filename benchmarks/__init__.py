"""Timings of perfgate beside its peers. Run one as `python -m benchmarks.NAME`, on an idle machine."""
