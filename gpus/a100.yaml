# NVIDIA A100 SXM4 40 GB, for imported sm_80 traces. Sizes, clocks and rates are the data sheet's; the other values are
# the H100's or estimates. Not calibrated.
format: 1
base: h100
chip:
  name: A100
  architecture: 80
  calibrated: false
  sms: 108
  gpcs: 7
  gpc_sms: []
  cpcs: 1
  unclustered_sms: 0
  sm_clock: 1410
  tensor_clock_drop: 0
  tensor_load_clock_drop: 0
  power_limit: 400
pipe:
  fp32_interval: 2
  fp64_interval: 4
tensor:
  rate: 1024
  mma_efficiency: 1
l1:
  size: 192
  carveouts: [0, 8, 16, 32, 64, 100, 132, 164]
  miss_fill_cycles: 0
  scattered_copy_cycles: 0
  empty_access_cycles: 0
crossbar:
  sm_copy_efficiency: 1
  sm_latency: 30
  l2_latency: 35
  gpc_sectors_in_flight: 8000
  cpc_reads_in_flight: 8000
  coalescer_merges: 1
l2:
  slice_bandwidth: 64
  size: 40
  slices: 80
  clock: 1410
  latency: 45
dram:
  size: 40
  clock: 1215
  bus_width: 5120
  channels: 80
  banks: 32
pcie:
  bandwidth: 25
