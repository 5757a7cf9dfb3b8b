"""Reads and draws what the profiler recorded."""
