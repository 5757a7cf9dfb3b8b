format: 1
chip:
  name: Stored                     # what reports call this GPU
  architecture: 90                 # compute capability: 90 is sm_90
  calibrated: true                 # whether the values were checked against a real GPU
  sms: 132                         # SMs: streaming multiprocessors
  gpcs: 8                          # GPCs: groups of SMs that share a crossbar port; a cluster stays inside one
  gpc_sms: []                      # SMs: size of each GPC; empty deals pairs of SMs out evenly
  unclustered_sms: 8               # SMs: SMs that join no cluster larger than two; at most half of the first GPC
  sm_clock: 1980                   # MHz: SM clock
  tensor_clock_drop: 0.086         # fraction: loss of SM clock once a kernel uses the tensor cores
  tensor_load_clock_drop: 0.085    # fraction: further loss while they are fully busy
launch:
  profiler_overhead: 2550          # cycles: what Nsight Compute adds to a kernel's cycles; left out of run totals
  gap: 1600                        # ns: from the end of one kernel to the start of the next in a stream
  block_interval: 1.21             # cycles: that the block scheduler spends on a block that has ended
  sm_block_interval: 26            # cycles: between two blocks starting on one SM
  link_latency: 90                 # cycles: between the block scheduler and an SM, each way
  warp_interval: 2.5               # cycles: between two warps starting on one SM
sm:
  warps: 64                        # warps: resident warps, over four sub-cores
  blocks: 32                       # blocks: resident blocks
  registers: 65536                 # registers: 32-bit registers
  warp_scheduler: greedy_oldest    # policy: which ready warp a sub-core issues
  register_bank_conflicts: true    # each of a sub-core's two register banks serves one read a cycle
  branch_latency: 8                # cycles: added by a taken branch or a change of active lanes
  barrier_latency: 13              # cycles: from the last arrival at a block barrier to the release
  mbarrier_latency: 36             # cycles: from issue to the result of an mbarrier operation
  mbarrier_wake_latency: 45        # cycles: from the end of a phase to the result of a sleeping try_wait
  cluster_barrier_latency: 1       # cycles: cost of a cluster barrier beyond its messages
  block_fence_latency: 8           # cycles: of a block-wide memory barrier
  gpu_fence_latency: 430           # cycles: of a wider memory barrier, if the warp's stores land by then
  gpu_fence_interval: 17           # cycles: between two of those from one SM
  error_barrier_latency: 45        # cycles: of the ERRBAR that follows one
  proxy_fence_latency: 6           # cycles: cost of a proxy fence once earlier shared accesses are done
  exit_latency: 110                # cycles: from a block's last EXIT until its resources are free
pipe:
  fp32_interval: 1                 # cycles: between FP32 instructions of a sub-core
  multiply_interval: 2             # cycles: between integer multiplies; twice this for wide ones
  alu_interval: 2                  # cycles: between integer, logic and compare instructions
  half_interval: 2                 # cycles: between packed 16-bit instructions
  fp64_interval: 2                 # cycles: between FP64 instructions
  special_interval: 8              # cycles: between special functions and conversions
  uniform_interval: 2              # cycles: between uniform instructions
  branch_interval: 2               # cycles: between control-flow instructions
  special_latency: 17              # cycles: of special functions and conversions
  special_register_latency: 20     # cycles: of reading a special register
  shuffle_latency: 24              # cycles: of a shuffle or warp reduction
  arithmetic_latency: 4            # cycles: of FP32 and integer results, for traces without control bits
  fp64_latency: 8                  # cycles: of FP64 results, for traces without control bits
  texture_latency: 200             # cycles: of a texture instruction in an imported trace
tensor:
  rate: 2048                       # FMA/cycle: 16-bit multiply-adds of one SM; other types scale with their width
  mma_efficiency: 0.66             # fraction: share of that rate that mma.sync reaches
  mma_latency: 18                  # cycles: of mma.sync beyond its time in the pipe, where no control bits say
  wgmma_latency: 45                # cycles: from the end of a WGMMA's arithmetic to the release of its wait
  wgmma_queue: 6                   # instructions: unfinished WGMMAs of a sub-core before issue stalls
fetch:
  perfect: false                   # instruction and constant caches always hit
  instruction_cache: 128           # KiB: instruction cache of an SM
  prefetch_lines: 2                # lines: 128-byte lines of code that an SM asks for ahead of a miss
  gpc_cache: 128                   # KiB: cache of code and constants that a GPC shares
  gpc_prefetch_lines: 7            # lines: lines of code that the GPC's cache asks for ahead
  gpc_latency: 60                  # cycles: of a miss in the SM that hits in the GPC's cache
  preloaded_code: 64               # KiB: of a kernel's first code, which its launch streams into the GPC's cache
  preload_bandwidth: 24            # B/cycle: of that stream
  preload_latency: 235             # cycles: from the launch until the start of that stream is there
  constant_cache: 2                # KiB: each of an SM's two constant caches: for operands, and for LDC
  constant_latency: 25             # cycles: of an LDC that hits
l1:
  size: 256                        # KiB: L1 data and shared memory together
  carveouts: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228] # KiB: sizes that shared memory may take of it
  reserved_shared: 1024            # bytes: shared memory that the driver takes for each block
  ways: 4                          # ways: associativity
  replacement: lru                 # policy: which line a miss evicts
  caches_global: true              # global loads may hit
  hit_latency: 32                  # cycles: of a global or local load that hits
  shared_latency: 23               # cycles: of a shared load without conflicts
  shared_banks: 32                 # banks: 4-byte banks; the data array serves one word of each a cycle
  tags_per_cycle: 4                # lines: lines that the tag stage looks up in a cycle
  queue: 8                         # instructions: memory instructions of a sub-core waiting for the load/store unit
  reads_in_flight: 768             # lines: unanswered reads of an SM; those that are not asynchronous copies also need a line of L1 each
  fill_cycles: 0                   # cycles: of the data array that an arriving line takes from loads and WGMMA
  writes_in_flight: 384            # lines: unacknowledged writes of an SM
tma:
  latency: 1                       # cycles: from issue to the first request
  command_interval: 12             # cycles: between two commands of an SM
  line_interval: 1                 # cycles: between two requests
  lines_in_flight: 384             # lines: unanswered requests of an SM
  descriptor_latency: 400          # cycles: of the first use of a tensor map in a launch
  commit_latency: 55               # cycles: from a store's last request to the end of its group
crossbar:
  sm_latency: 40                   # cycles: between an SM and its GPC's port, each way
  l2_latency: 45                   # cycles: between a GPC's port and a slice of its own partition, each way
  sm_read_bandwidth: 124           # B/cycle: into one SM
  sm_write_bandwidth: 32           # B/cycle: out of one SM
  sm_request_interval: 1           # cycles: between two requests of one SM
  gpc_read_bandwidth: 755          # B/L2 cycle: into one GPC
  gpc_write_bandwidth: 543         # B/L2 cycle: out of one GPC
  gpc_request_rate: 20             # 1/L2 cycle: requests out of one GPC
  coalescer_merges: 4              # reads: reads of one line from a GPC that L2 answers as one; 1 is no coalescer
  coalescer_entries: 4096          # lines: reads that a GPC's coalescer tracks
  translation_reach: 32            # MiB: of memory that one translation covers
  translation_latency: 250         # cycles: added to a GPC's first access to such a region after a cold start
  remote_shared_latency: 0         # cycles: of a remote shared access at its target, beyond the links
  remote_shared_bandwidth: 21.3    # B/cycle: between one SM and the others of its cluster, each way
l2:
  size: 30                         # MiB: capacity of all slices together
  partitions: 2                    # partitions: each serves its own GPCs, and keeps copies of the others' lines
  slices: 96                       # slices: over all partitions
  ways: 16                         # ways: associativity
  replacement: lru                 # policy: which line a miss evicts
  hash: polynomial_modulo          # policy: how addresses are spread over partitions, slices and channels
  interleave: 256                  # bytes: consecutive bytes that stay in one slice
  paired_pieces: true              # of four such pieces in a row, the first and third share a slice, as do the others
  partition_interleave: 4096       # bytes: consecutive bytes that have one home partition
  clock: 1707                      # MHz: clock of L2 and the crossbar
  latency: 67                      # L2 cycles: of a hit inside the slice
  slice_bandwidth: 64              # B/L2 cycle: of reads from one slice
  slice_write_bandwidth: 64        # B/L2 cycle: of writes to one slice
  far_latency: 76                  # L2 cycles: between partitions, each way
  far_bandwidth: 755               # B/L2 cycle: from one partition to the others
  atomic_interval: 1               # L2 cycles: that a slice's atomic unit spends on one sector
  float_atomic_passes: 3           # passes: for each floating-point atomic that follows another on the same word
  dirty_limit: 0.5                 # fraction: of a set that may be dirty before its oldest such line is written back
  fill_bytes: 64                   # bytes: least that a miss reads from DRAM
  perfect: false                   # every access hits
dram:
  clock: 3201                      # MHz: data clock; two transfers a cycle
  bus_width: 6016                  # bits: over all channels
  channels: 94                     # channels: independent channels, which share the bus width evenly
  efficiency: 1                    # fraction: share of a busy bus's time that moves data
  banks: 64                        # banks: of one channel
  row_bytes: 512                   # bytes: consecutive bytes that share a row
  scheduler: row_hit_first         # policy: which waiting request a channel serves next
  queue: 32                        # requests: waiting requests that the scheduler chooses among
  latency: 107                     # ns: through controller and pins for an open row, beyond the links
  activate: 15                     # ns: from opening a row to its first access (tRCD)
  precharge: 15                    # ns: to close a row (tRP)
  row_cycle: 45                    # ns: between two activations in one bank (tRC)
  activate_interval: 2.4           # ns: between two activations in one channel (tRRD, tFAW)
  activate_overhead: 0.59          # ns: that the bus loses with each activation
  turnaround: 8                    # ns: idle bus between reads and writes, each way
  write_batch: 128                 # requests: writes that gather before they interrupt reads
  refresh_interval: 3900           # ns: in which each bank is refreshed once (tREFI)
  refresh: 200                     # ns: that a bank is busy with one refresh (tRFCpb)
