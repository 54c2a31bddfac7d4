"""What the machine is doing: load, CPU, memory, free space, and disk and network rates."""
