"""Sets two runs, or two builds of the simulator, side by side."""
