# NVIDIA V100 SXM2, for imported sm_70 traces. Sizes, clocks and rates are the data sheet's; the other values are the
# H100's or estimates. Not calibrated.
format: 1
base: h100
chip:
  name: V100
  architecture: 70
  calibrated: false
  sms: 80
  gpcs: 6
  gpc_sms: []
  cpcs: 1
  unclustered_sms: 0
  sm_clock: 1530
  tensor_clock_drop: 0
  tensor_load_clock_drop: 0
  power_limit: 300
pipe:
  fp32_interval: 2
  fp64_interval: 4
tensor:
  rate: 512
  mma_efficiency: 1
l1:
  size: 128
  carveouts: [0, 8, 16, 32, 64, 96]
  reserved_shared: 0
  miss_fill_cycles: 0
  scattered_copy_cycles: 0
  empty_access_cycles: 0
crossbar:
  sm_copy_efficiency: 1
  sm_latency: 30
  l2_latency: 30
  gpc_sectors_in_flight: 8000
  cpc_reads_in_flight: 8000
  coalescer_merges: 1
l2:
  size: 6
  partitions: 1
  slices: 64
  clock: 1530
  latency: 45
  slice_bandwidth: 32
dram:
  size: 32
  clock: 877
  bus_width: 4096
  channels: 64
  banks: 16
pcie:
  bandwidth: 12
