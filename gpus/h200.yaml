# NVIDIA H200: the H100's SMs with a larger L2 and HBM3e.
format: 1
base: h100
chip:
  name: H200
launch:
  profiler_overhead: 2600
l2:
  size: 60
  slices: 96
dram:
  clock: 3201
  bus_width: 6016
  channels: 94
