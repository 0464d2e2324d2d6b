"""The parts of the duel: its workloads, and each gate as its users would run it."""
