"""Warpglass: a simulator and profiler for NVIDIA Hopper GPUs."""
