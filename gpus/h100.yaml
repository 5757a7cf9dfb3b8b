# NVIDIA H100 SXM. `warpglass config` gives each unit and meaning. Origins:
#   probe      the microbenchmarks of `warpglass tune`, on an H100
#   corpus     chosen against the launches that docs/accuracy.md scores
#   steps      chosen against the launches of real models there, and the hardware's samples of their instructions
#   programs   chosen against the sets `tuning` and `tilings` of the validation suite, and their counters
#   power      `warpglass tune --power`, on an H100
#   published  others' measurements, which we have not repeated
#   HBM3       timings of that standard, rounded
format: 1
chip:
  name: H100
  architecture: 90
  calibrated: true
  sms: 132                        # driver
  gpcs: 8                         # probe: 6 GPCs of 16 SMs and 2 of 18
  gpc_sms: []
  cpcs: 3                         # probe: the SMs of a CPC of four get more of a saturated L2
  unclustered_sms: 8              # probe: placement of clusters
  sm_clock: 1980                  # probe
  tensor_clock_drop: 0.08         # probe: 0.093 in a GPC that multiplies; corpus, for the chip
  tensor_load_clock_drop: 0.085   # corpus: 1,650 MHz in a long GEMM
  tensor_clock_recovery: 2500     # estimate
  tensor_load_rate: 2048          # its tensor.rate, at which the loss was measured
  tensor_load_sms: 132            # its chip.sms
  power_limit: 700                # driver
  governor: power_limit           # published
  observer: none                  # no part of the GPU
launch:
  profiler_overhead: 3650         # corpus: with it, an empty kernel reads 4,203
  profiler_late_overhead: 270     # probe
  profiler_early_launches: 7      # probe
  profiler_residue: 2.2           # probe: DRAM writes of a kernel that only reads, when it is replayed
  gap: 1600                       # probe: 1,770 beyond a kernel, less the start and end that the model has
  block_interval: 1.21            # probe
  unclustered_period: 92          # probe: 84 to 106
  write_overlap: 100              # steps
  sm_block_interval: 26           # probe: 24 to 31
  link_latency: 90                # probe: 295 from an exit to its successor, with sm.exit_latency
  warp_interval: 2.5              # probe: 2 to 3
  fetch_interval: 1000            # probe: 850 to 1,130, by host
  resident_streams: 2             # probe
  switch_gap: 3900                # probe: gaps grow by 1,100 with 3 streams, 2,000 with 4 and 2,900 with 8
  event_gap: 240                  # probe
  dependent_gap: 530              # probe
  dependent_release: 520          # probe
  cluster_interval: 4             # probe
  block_placement: emptiest       # probe
graph:
  gap: 675                        # probe: 590 in the first graphs of a process, and 760 in later ones
  branch_gap: 85                  # probe: 760 with gap, in any graph
  start_gap: 2000                 # probe
  interval: 165                   # probe
  parameter_latency: 450          # probe: 330 to 460, from a cold L2
  fan_out: 6                      # probe
  dependent_gap: 510              # probe: 650 from start to start, with the links
  dependent_release: 260          # probe
copy:
  start_gap: 3000                 # probe: 10,000 to 11,000 with end_gap; traces: 2,500 to 5,300
  end_gap: 8000                   # traces: 2,800 to 13,600
  setup: 1250                     # probe
  lines_in_flight: 512            # estimate
  inline_memset: 4096             # probe
  inline_copy: 1024               # probe
  inline_time: 730                # probe
  inline_handover: 900            # probe
pcie:
  bandwidth: 55                   # probe
  reverse_share: 0.15             # probe: 0.02 to 0.29
  pageable_bandwidth: 9           # probe
  latency: 1200                   # probe
sm:
  warps: 64                       # driver
  blocks: 32                      # driver
  registers: 65536                # driver
  warp_scheduler: greedy_oldest   # probe, within a block; corpus, between blocks
  register_bank_conflicts: true   # Huerta et al., MICRO 2025
  branch_latency: 8               # probe: 5 to a near line, 8 to 15 to a far one
  barrier_latency: 13             # probe
  mbarrier_latency: 36            # published: 36 to 43
  mbarrier_wake_latency: 45       # probe
  cluster_barrier_latency: 1      # probe: 76 to 84 with its messages
  block_fence_latency: 8          # probe
  gpu_fence_latency: 610          # probe: 670 with what follows it
  error_barrier_latency: 45       # Huerta et al.
  proxy_fence_latency: 6          # probe
  exit_latency: 125               # probe: 110 at the least, 190 at the median
  gpu_fence_interval: 17          # probe
  barrier_interval: 2             # probe
  mbarrier_interval: 2            # estimate
  wide_product_cycles: 2          # probe
  operand_lead: 0                 # steps
  proxy_fence_drain: 80           # steps: samples after STSM
pipe:
  fp32_interval: 1                # probe
  multiply_interval: 2            # probe
  alu_interval: 2                 # probe
  half_interval: 2                # probe
  fp64_interval: 2                # probe
  special_interval: 8             # probe
  uniform_interval: 2             # published
  branch_interval: 2              # estimate
  special_latency: 17             # probe
  special_register_latency: 20    # probe
  shuffle_latency: 24             # probe
  warp_reduce_latency: 10         # probe
  arithmetic_latency: 4           # probe
  fp64_latency: 8                 # probe
  texture_latency: 200            # estimate
  special_queue: 2                # estimate
tensor:
  rate: 2048                      # probe
  mma_efficiency: 0.66            # probe
  mma_latency: 18                 # probe
  wgmma_latency: 38               # probe
  wgmma_queue: 7                  # probe
  least_mma_interval: 4           # estimate
  fp64_cost: 16                   # published
  wgmma_dispatch_share: 0.33      # steps
fetch:
  perfect: false
  instruction_cache: 32           # probe: longer loops run at the speed of the fetch
  prefetch_lines: 3               # probe: 14 to 22 cycles a line
  gpc_cache: 128                  # published
  gpc_prefetch_lines: 4           # probe: 45 cycles a line from L2
  gpc_latency: 55                 # probe: 52 alone, 57 to 66 with all SMs
  constant_cache: 2               # published
  constant_latency: 25            # published
  preloaded_code: 64              # probe
  preload_bandwidth: 24           # probe
  parameter_delay: 28             # corpus: the stall for constants grows with the code
  preload_latency: 250            # corpus: the fetch stall of short kernels
  parameter_refetch: 220          # probe: 200 to 240
  constant_interval: 2            # corpus: kernels full of LDC
  preload_lead: 32                # corpus
  gpc_ways: 16                    # estimate
  parameter_lag: 15               # steps: samples of the first instructions
  indexed_miss_latency: 35        # probe: 128 in all
  preload_contention: 4           # steps: stalls for constants grow with the SMs
  contention_span: 64             # steps
l1:
  size: 256                       # driver
  carveouts: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228] # driver
  reserved_shared: 1024           # driver
  ways: 4                         # published
  replacement: lru                # estimate
  prefetcher: none                # estimate
  caches_global: true
  hit_latency: 32                 # probe
  shared_latency: 23              # probe
  shared_banks: 32                # probe
  tags_per_cycle: 4               # probe
  queue: 8                        # published
  reads_in_flight: 768            # probe: over 700
  writes_in_flight: 384           # estimate
  fill_cycles: 0                  # probe: TMA does not slow WGMMA
  operand_interval: 2             # estimate
  release_latency: 7              # estimate
  waiting_requests: 1024          # corpus: the hardware hardly throttles
  port_backlog: 64                # estimate
  miss_share: 0.875               # estimate
  load_fill_cycles: 0.7           # programs: products of mma.sync on two SMs; the probe `fills` finds 1
  miss_fill_cycles: 0.1           # programs: transposes on 32 SMs; the probe `fills` finds 0 to 0.2
  scattered_copy_cycles: 1        # probe
  empty_access_cycles: 1          # programs: products on two SMs
  order_marker_cycles: 5.5        # probe
  wavefront_interval: 2           # probe
  store_merge_window: 30          # steps: L2 writes of reductions
  loads_end_in_order: false       # probe
tma:
  latency: 1                      # probe: as quick as a load
  command_interval: 12            # probe
  line_interval: 1                # probe
  lines_in_flight: 384            # published
  descriptor_latency: 400         # probe: 310 to 480
  commit_latency: 55              # probe: 50 to 65
  cached_descriptors: 32          # estimate
crossbar:
  sm_latency: 40                  # probe: a remote shared load takes 185
  l2_latency: 45                  # probe: a near hit takes 282, with l2.latency
  sm_read_bandwidth: 124          # probe
  sm_copy_efficiency: 0.84        # programs: a product on two SMs; the probe's one tile reaches 1
  sm_write_bandwidth: 32          # probe
  sm_request_interval: 1          # probe
  gpc_read_bandwidth: 640         # probe
  gpc_write_bandwidth: 460        # probe
  gpc_request_rate: 20            # probe
  gpc_sectors_in_flight: 1000000  # probe: no limit shows below that of its CPCs
  cpc_reads_in_flight: 2400       # probe: 2,200 to 2,600
  coalescer_merges: 4             # published; the probe agrees
  coalescer_window: 65            # probe
  coalescer_partial_window: 11    # programs: L2 reads of transposes; in an idle L2 the probe finds the whole window
  coalescer_backlog: 200          # programs: the tilings of a product
  coalescer_entries: 4096         # estimate
  remote_shared_latency: 0        # probe
  remote_shared_bandwidth: 21.3   # probe
  translation_reach: 32           # probe
  translation_latency: 30         # probe: 0 to 30 in a GPC that has used the region, 110 in another
  page_walk_latency: 750          # probe: 750 to 850
l2:
  size: 50                        # driver
  partitions: 2                   # probe
  slices: 80                      # published
  ways: 16                        # published
  replacement: lru                # published
  prefetcher: none                # estimate
  hash: polynomial_modulo         # estimate
  interleave: 256                 # probe
  partition_interleave: 4096      # probe
  clock: 1707                     # probe
  latency: 67                     # probe
  slice_bandwidth: 60             # programs; 64 is published, and the probe gets 56 from all slices at once
  far_latency: 76                 # probe
  far_bandwidth: 640              # probe
  atomic_interval: 1              # probe
  fill_bytes: 64                  # probe
  perfect: false
  slice_write_bandwidth: 64       # estimate; the link between partitions hides it
  float_atomic_passes: 3          # probe
  dirty_limit: 0.44               # probe: 24 MiB stay dirty
  paired_pieces: true             # published: bit 9 is in no routing function
  fills_in_flight: 1024           # probe: hits are not held up by 8 MiB of misses, and are by 16
  far_request_cost: 0.25          # estimate
  far_least_write: 1.5            # estimate
dram:
  size: 79.18                     # driver
  clock: 2619                     # driver
  bus_width: 5120                 # driver
  channels: 80                    # 64 bits each
  efficiency: 1                   # probe: activations explain all of the loss
  banks: 64                       # HBM3
  row_bytes: 512                  # probe: reads by stride
  scheduler: row_hit_first        # estimate
  page_policy: ideal              # estimate
  queue: 128                      # corpus: narrow GEMMs, whose rows arrive a line at a time
  latency: 135                    # probe: a near miss takes 565
  activate: 15                    # HBM3
  precharge: 15                   # HBM3
  row_cycle: 45                   # HBM3
  activate_interval: 2.4          # probe: reads a row apart
  turnaround: 8                   # HBM3
  write_batch: 128                # estimate
  write_share: 0.2                # probe: writes fall behind a stream with three reads for each, or fewer
  write_backlog: 640              # probe: what stays dirty after a long one with two
  refresh_interval: 1950          # probe: a refresh delays 11% of lone reads
  refresh: 170                    # steps; the probe finds delays of up to 220
  activate_overhead: 0.72         # probe: reads by stride
  least_read_batches: 2           # estimate
  idle_turnarounds: 8             # estimate
  bandwidth: 0                    # so the clock and the bus width give it
power:
  board_idle: 72.3                # power: with no context
  chip_idle: 49.6                 # power: the rest, with one
  alu: 113                        # power: counts most in logic.zeros
  alu_data: 127                   # power: counts most in logic.normal
  conflict: 61.8                  # power: counts most in shared_conflicts.zeros
  control: 194                    # power: counts most in blur.zeros
  crossbar_sector: 16.8           # power: counts most in l2_read_together.zeros
  crossbar_sector_data: 289       # power: counts most in l2_read_together.normal
  dram_activation: 1870           # power: counts most in gather_64.zeros
  dram_read: 2130                 # power: counts most in dram_read.zeros
  dram_read_data: 889             # power: counts most in dram_read.normal
  dram_write: 992                 # power: counts most in dram_write.zeros
  dram_write_data: 943            # power: counts most in dram_write.normal
  far_sector: 0                   # power: counts most in l2_write.zeros
  far_sector_data: 0              # power: counts most in l2_write.normal
  fp32: 17.9                      # power: counts most in fadd.zeros
  fp32_data: 233                  # power: counts most in fadd.normal
  fp64: 212                       # power: counts most in dfma.zeros
  fp64_data: 1040                 # power: counts most in dfma.normal
  half: 99.1                      # power: counts most in hfma.zeros
  half_data: 428                  # power: counts most in hfma.normal
  instruction: 146                # power: counts most in fadd.zeros
  l1_sector: 87.6                 # power: counts most in l1_read.zeros
  l1_sector_data: 86.7            # power: counts most in l1_read.normal
  l2_sector: 307                  # power: counts most in l2_read.zeros
  l2_sector_data: 282             # power: counts most in l2_read.normal
  launch: 8520000                 # power: counts most in one_block.zeros
  mma_registers: 0.147            # power: counts most in mma_fp64.zeros
  mma_registers_data: 0.84        # power: counts most in mma_fp64.normal
  multiply: 96                    # power: counts most in imad.zeros
  multiply_data: 191              # power: counts most in imad.normal
  request: 823                    # power: counts most in l2_write.zeros
  shared_wavefront: 259           # power: counts most in shared_wide.zeros
  shared_wavefront_data: 446      # power: counts most in shared_wide.normal
  sm_cycle: 1.73                  # power: counts most in one_warp_each.zeros
  special: 346                    # power: counts most in exponential.zeros
  special_data: 321               # power: counts most in exponential.normal
  tensor: 0.28                    # power: counts most in wgmma_256_all_sms.zeros
  tensor_8bit: 0.368              # power: counts most in wgmma_fp8.zeros
  tensor_8bit_data: 1.89          # power: counts most in wgmma_fp8.normal
  tensor_data: 1.68               # power: counts most in wgmma_256_all_sms.normal
  tensor_fp64: 0.0331             # power: counts most in mma_fp64.zeros
  tensor_fp64_data: 0.225         # power: counts most in mma_fp64.normal
  tensor_tf32: 0.281              # power: counts most in wgmma_tf32.zeros
  tensor_tf32_data: 1.49          # power: counts most in wgmma_tf32.normal
  voltage_slope: 1.02             # power: fit to 2 loads at the limit
  reference_clock: 1980           # its chip.sm_clock
  reference_sms: 132              # its chip.sms
  reference_l1_size: 256          # its l1.size
  reference_l2_size: 50           # its l2.size
  zero_product_saving: 0.5        # power: wgmma_256.rectified against wgmma_256.normal
  typical_toggle_rate: 0.35       # that of normal random bf16 values
  least_voltage: 0.65             # estimate
  sm_area: 0.6                    # estimate
  l2_area: 0.2                    # estimate
