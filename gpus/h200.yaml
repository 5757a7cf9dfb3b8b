# NVIDIA H200: the H100's SMs with a larger L2, a wider crossbar and HBM3e. Origins are as in h100.yaml.
format: 1
base: h100
chip:
  name: H200
  tensor_clock_drop: 0.086        # probe
launch:
  profiler_overhead: 2550         # corpus: with it, an empty kernel reads 3,102
graph:
  gap: 515                        # probe: 160 less than on the H100
sm:
  gpu_fence_latency: 430          # corpus; the probe gives 206 on another machine
crossbar:
  gpc_read_bandwidth: 755         # probe
  gpc_write_bandwidth: 543        # probe
l2:
  size: 60                        # driver
  slices: 96                      # at the H100's 640 KiB each
  far_bandwidth: 755              # probe
dram:
  size: 139.8                     # driver
  clock: 3201                     # driver
  bus_width: 6016                 # driver
  channels: 94                    # 64 bits each
  latency: 119                    # probe, with the same 12
  activate_overhead: 0.59         # the H100's, at this clock
