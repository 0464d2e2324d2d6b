"""What the built-in adapters share. Import the part you need:

    channel     the protocol's pipes, out of a workload's reach, and the serve loop
    replies     descriptions, measurements, failures
    describing  the description that `python` and `command` have in common
    inputs      checking a case's fields and directives
    values      Python values to and from the protocol's typed JSON
    machine     the ID of the profile for this runtime and machine
    timer       a stopwatch that leaves out time lost to other programs
    valgrind    counting instructions
    loop        the loop that calls a Python function
    heap        a different allocator state for every round
    stack       room for a workload's frames
    project     importing the code under test, and saying where it came from
    installed   tracing an installed module back to the checkout that it was built from
    bytecode    loading modules by content; `hook/` does it for the Pythons that a workload starts

A worker starts once for each round, in the project's interpreter. So the kit runs on Python 3.9,
uses the standard library alone, and imports little that `json` does not.
"""
