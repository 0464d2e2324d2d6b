"""The shell around the pure core: files, processes, git, clocks and the machine."""
