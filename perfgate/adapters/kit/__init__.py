"""What the built-in adapters share. Import the part you need:

    channel    the protocol's pipes, out of a workload's reach, and the serve loop
    replies    descriptions, measurements, failures
    inputs     checking a case's fields and directives
    values     Python values to and from the protocol's typed JSON
    machine    the ID of the profile for this runtime and machine
    timer      a stopwatch that leaves out time lost to other programs
    loop       the loop that calls a Python function
    project    importing the code under test, and saying where it came from
    bytecode   loading modules by content; `hook/` does it for the Pythons that a workload starts
    valgrind   counting instructions
    describing the description that `python` and `command` have in common

A worker starts once for each round, in the project's interpreter. So the kit runs on Python 3.9,
uses the standard library alone, and imports little that `json` does not.
"""
