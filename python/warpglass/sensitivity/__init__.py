"""Ranks hardware parameters by how much a workload's time depends on each."""
