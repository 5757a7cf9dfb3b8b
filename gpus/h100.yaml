# NVIDIA H100 SXM. `warpglass config` gives each parameter's unit and meaning.
format: 1
chip:
  name: H100
  architecture: 90
  calibrated: true
  sms: 132
  gpcs: 8
  gpc_sms: []
  unclustered_sms: 8
  sm_clock: 1980
  tensor_clock_drop: 0.11
launch:
  profiler_overhead: 3780
  gap: 2000
  block_interval: 1.2
  link_latency: 40
  warp_interval: 1
sm:
  warps: 64
  blocks: 32
  registers: 65536
  warp_scheduler: greedy_oldest
  register_banks: 2
  branch_latency: 7
  barrier_latency: 20
  mbarrier_latency: 36
  mbarrier_wake_latency: 30
  cluster_barrier_latency: 60
  memory_barrier_latency: 30
  proxy_fence_latency: 10
  exit_latency: 40
pipe:
  fp32_interval: 1
  multiply_interval: 2
  alu_interval: 2
  half_interval: 2
  fp64_interval: 2
  special_interval: 8
  uniform_interval: 2
  branch_interval: 2
  special_latency: 19
  special_register_latency: 25
  shuffle_latency: 24
  arithmetic_latency: 4
  fp64_latency: 8
  texture_latency: 200
tensor:
  rate: 2048
  mma_efficiency: 0.66
  mma_latency: 18
  wgmma_latency: 45
  wgmma_queue: 6
fetch:
  perfect: false
  instruction_cache: 128
  prefetch_lines: 4
  gpc_cache: 128
  gpc_prefetch_lines: 16
  gpc_latency: 10
  constant_cache: 2
  constant_latency: 25
l1:
  size: 256
  carveouts: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]
  reserved_shared: 1024
  ways: 4
  replacement: lru
  caches_global: true
  hit_latency: 32
  shared_latency: 23
  shared_banks: 32
  tags_per_cycle: 4
  queue: 8
  reads_in_flight: 512
  writes_in_flight: 128
tma:
  latency: 140
  command_interval: 44
  line_interval: 1
  lines_in_flight: 384
  completion_latency: 30
crossbar:
  sm_latency: 40
  l2_latency: 45
  sm_read_bandwidth: 64
  sm_write_bandwidth: 32
  sm_request_interval: 1
  gpc_read_bandwidth: 512
  gpc_write_bandwidth: 320
  gpc_request_rate: 8
  coalescer_merges: 4
  coalescer_entries: 1024
  remote_shared_latency: 5
  remote_shared_bandwidth: 21
l2:
  size: 50
  partitions: 2
  slices: 80
  ways: 16
  replacement: lru
  hash: polynomial_modulo
  interleave: 256
  clock: 1707
  latency: 60
  slice_bandwidth: 64
  far_latency: 75
  far_bandwidth: 760
  atomic_interval: 2
  fill_bytes: 64
  dirty_limit: 0.75
  perfect: false
dram:
  clock: 2619
  bus_width: 5120
  channels: 80
  banks: 64
  row_bytes: 1024
  scheduler: row_hit_first
  queue: 32
  latency: 80
  activate: 15
  precharge: 15
  row_cycle: 45
  activate_interval: 1.9
  turnaround: 9
  write_batch: 32
  refresh_interval: 3900
  refresh: 200
