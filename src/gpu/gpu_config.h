// Everything that the model knows of a GPU. The values are in gpus/*.yaml. Cycles are SM cycles unless said otherwise.
#pragma once

#include <memory>
#include <variant>

#include "gpu/parameter.h"

namespace warpglass {

struct ChipConfig : ParameterGroup {
  ChipConfig() : ParameterGroup("chip") {}
  Param<std::string> name{this, "name", "", "what reports call this GPU"};
  Param<int> architecture{this, "architecture", "", "compute capability: 90 is sm_90", 30, 200};
  Param<bool> calibrated{this, "calibrated", "", "whether the values were checked against a real GPU"};
  Param<int> sms{this, "sms", "SMs", "streaming multiprocessors", 1, 4096};
  Param<int> gpcs{this, "gpcs", "GPCs", "groups of SMs that share a crossbar port; a cluster stays inside one", 1, 256};
  Param<std::vector<int>> gpc_sms{this, "gpc_sms", "SMs", "size of each GPC; empty deals pairs of SMs out evenly",
                                  1,    4096};
  Param<int> cpcs{this, "cpcs", "CPCs", "groups of SMs in a GPC, to which its pairs of SMs belong in turn", 1, 64};
  Param<int> unclustered_sms{this,  "unclustered_sms",
                             "SMs", "SMs that join no cluster larger than two; at most half of the first GPC",
                             0,     4096};
  Param<double> sm_clock{this, "sm_clock", "MHz", "SM clock", 10, 20000};
  Param<double> tensor_clock_drop{
      this, "tensor_clock_drop", "fraction", "loss of SM clock once a kernel uses the tensor cores", 0, 0.45};
  Param<double> tensor_load_clock_drop{
      this, "tensor_load_clock_drop", "fraction", "further loss while they do tensor_load_rate", 0, 0.45};
  Param<int> tensor_clock_recovery{
      this, "tensor_clock_recovery", "cycles", "without tensor work, after which the clock is back", 0, 1e9};
  Param<double> tensor_load_rate{this, "tensor_load_rate", "FMA/cycle",
                                 "16-bit multiply-adds of each SM that cause that further loss", 16};
  Param<int> tensor_load_sms{
      this, "tensor_load_sms", "SMs", "that must all do so to cause it, or all of a chip with more", 1, 4096};
  Param<double> power_limit{this, "power_limit", "W", "of the board, which the governor holds under `sim --sustained`",
                            1};
  Param<std::string> governor{this, "governor", "policy", "what sets the SM clock"};
  Param<std::string> observer{this, "observer", "policy", "what watches the SMs, L2 and DRAM"};
};

struct LaunchConfig : ParameterGroup {
  LaunchConfig() : ParameterGroup("launch") {}
  Param<int> profiler_overhead{this, "profiler_overhead", "cycles",
                               "what Nsight Compute adds to a kernel's cycles; left out of run totals"};
  Param<int> profiler_late_overhead{this, "profiler_late_overhead", "cycles",
                                    "what it adds beyond that to the later launches of a capture, under --cold"};
  Param<int> profiler_early_launches{this, "profiler_early_launches", "launches", "that come before those"};
  Param<double> profiler_residue{
      this,  "profiler_residue",
      "MiB", "that Nsight Compute's replay leaves dirty in a cold L2; counted, but takes no time",
      0,     4096};
  Param<double> gap{this, "gap", "ns", "from the end of one kernel to the start of the next in a stream"};
  Param<double> block_interval{this, "block_interval", "cycles",
                               "that the block scheduler spends on a block that has ended", 0.01};
  Param<int> unclustered_period{this, "unclustered_period", "blocks",
                                "of a first wave, after which the unclustered SMs have their next turn"};
  Param<int> write_overlap{this, "write_overlap", "cycles", "by which a launch's last writes may land after its end"};
  Param<int> sm_block_interval{this, "sm_block_interval", "cycles", "between two blocks starting on one SM"};
  Param<int> link_latency{this, "link_latency", "cycles", "between the block scheduler and an SM, each way", 1, 10000};
  Param<double> warp_interval{this, "warp_interval", "cycles", "between two warps starting on one SM"};
  Param<double> fetch_interval{this, "fetch_interval", "ns",
                               "of the gap, in which the front end reads the launch and serves no other stream"};
  Param<int> resident_streams{this, "resident_streams", "streams",
                              "with work queued that the front end serves without switching", 1};
  Param<double> switch_gap{this, "switch_gap", "ns", "added to the gap of a stream that is not one of those"};
  Param<double> event_gap{this, "event_gap", "ns", "added to the gap when a kernel waits for another stream"};
  Param<double> dependent_gap{this, "dependent_gap", "ns",
                              "from a kernel's trigger to the start of its programmatic dependent in a stream"};
  Param<double> dependent_release{this, "dependent_release", "ns",
                                  "from that kernel's end until the dependent's wait is over"};
  Param<double> cluster_interval{this, "cluster_interval", "cycles",
                                 "between the starts of two clusters of more than one block"};
  Param<std::string> block_placement{this, "block_placement", "policy", "which block starts next, and on which SM"};
};

struct GraphConfig : ParameterGroup {
  GraphConfig() : ParameterGroup("graph") {}
  Param<double> gap{this, "gap", "ns", "from the end of one kernel to the start of the next in a straight-line graph"};
  Param<double> branch_gap{this, "branch_gap", "ns", "added to each gap of a graph that has branches"};
  Param<double> start_gap{this, "start_gap", "ns",
                          "from the end of earlier work to the start of a graph's first kernel"};
  Param<double> interval{this, "interval", "ns", "between the starts of two kernels that are ready together"};
  Param<double> parameter_latency{
      this, "parameter_latency", "ns",
      "that a kernel waits for its parameters to come from DRAM, if it starts together with another branch"};
  Param<int> fan_out{this, "fan_out", "nodes", "successors that a node starts by itself; more take a second gap", 1};
  Param<double> dependent_gap{this, "dependent_gap", "ns", "as launch.dependent_gap, in a graph"};
  Param<double> dependent_release{this, "dependent_release", "ns", "as launch.dependent_release, in a graph"};
};

struct CopyConfig : ParameterGroup {
  CopyConfig() : ParameterGroup("copy") {}
  Param<double> start_gap{this, "start_gap", "ns",
                          "from the end of other work until a copy engine starts what waited for it"};
  Param<double> end_gap{this, "end_gap", "ns",
                        "from the end of a copy engine's work until a kernel that waited for it starts"};
  Param<double> setup{this, "setup", "ns", "that a copy engine spends on a copy before its first line"};
  Param<int> lines_in_flight{this, "lines_in_flight", "lines", "unanswered L2 requests of a copy engine", 1, 1 << 16};
  Param<int> inline_memset{this, "inline_memset", "bytes", "largest memset that the front end does itself", 0, 1 << 30};
  Param<int> inline_copy{this, "inline_copy", "bytes", "the same for a copy from the host", 0, 1 << 30};
  Param<double> inline_time{this, "inline_time", "ns", "that such a memset takes; a copy adds pcie.latency"};
  Param<double> inline_handover{this, "inline_handover", "ns", "added to the gap of the kernel that follows either"};
};

struct PcieConfig : ParameterGroup {
  PcieConfig() : ParameterGroup("pcie") {}
  Param<double> bandwidth{this, "bandwidth", "GB/s", "of data between pinned memory and the GPU, each way", 0.1};
  Param<double> reverse_share{this,       "reverse_share",
                              "fraction", "of a line's time that its requests and acknowledgements take the other way",
                              0,          1};
  Param<double> pageable_bandwidth{this, "pageable_bandwidth", "GB/s",
                                   "of a copy that the host stages, to or from pageable memory", 0.1};
  Param<double> latency{this, "latency", "ns", "of a read of the host's memory, from the crossbar and back", 0, 1e5};
};

struct SmConfig : ParameterGroup {
  SmConfig() : ParameterGroup("sm") {}
  Param<int> warps{this, "warps", "warps", "resident warps, over four sub-cores", 4, 64};
  Param<int> blocks{this, "blocks", "blocks", "resident blocks", 1, 64};
  Param<int> registers{this, "registers", "registers", "32-bit registers", 1024, 1 << 24};
  Param<std::string> warp_scheduler{this, "warp_scheduler", "policy",
                                    "which ready warp a sub-core issues; greedy_oldest is GTO, and round_robin is LRR"};
  Param<bool> register_bank_conflicts{this, "register_bank_conflicts", "",
                                      "each of a sub-core's two register banks serves one read a cycle"};
  Param<int> branch_latency{this, "branch_latency", "cycles", "added by a taken branch or a change of active lanes", 0,
                            200};
  Param<int> barrier_latency{this, "barrier_latency", "cycles",
                             "from the last arrival at a block barrier to the release", 1};
  Param<int> mbarrier_latency{this, "mbarrier_latency", "cycles", "from issue to the result of an mbarrier operation",
                              1};
  Param<int> mbarrier_wake_latency{this, "mbarrier_wake_latency", "cycles",
                                   "from the end of a phase to the result of a sleeping try_wait", 1};
  Param<int> cluster_barrier_latency{this, "cluster_barrier_latency", "cycles",
                                     "cost of a cluster barrier beyond its messages", 1};
  Param<int> block_fence_latency{this, "block_fence_latency", "cycles", "of a block-wide memory barrier", 1};
  Param<int> gpu_fence_latency{this, "gpu_fence_latency", "cycles",
                               "of a wider memory barrier, if the warp's stores land by then", 1};
  Param<int> gpu_fence_interval{this, "gpu_fence_interval", "cycles", "between two of those from one SM"};
  Param<int> error_barrier_latency{this, "error_barrier_latency", "cycles", "of the ERRBAR that follows one", 1, 255};
  Param<int> proxy_fence_latency{this, "proxy_fence_latency", "cycles",
                                 "cost of a proxy fence once earlier shared accesses are done", 1};
  Param<int> exit_latency{this, "exit_latency", "cycles", "from a block's last EXIT until its resources are free"};
  Param<int> barrier_interval{this,     "barrier_interval",
                              "cycles", "between two arrivals at the block barriers or block fences of an SM",
                              0,        1000};
  Param<int> mbarrier_interval{this, "mbarrier_interval", "cycles", "between two mbarrier operations of an SM", 0,
                               1000};
  Param<int> wide_product_cycles{this,     "wide_product_cycles",
                                 "cycles", "for which a multiply with a 64-bit product holds both register banks",
                                 0,        100};
  Param<int> operand_lead{this,     "operand_lead",
                          "cycles", "by which register reads are booked ahead, so that shorter conflicts cost nothing",
                          0,        100};
  Param<int> proxy_fence_drain{
      this, "proxy_fence_drain", "cycles", "from a warp's last shared access until a proxy fence can end", 0, 10000};
};

struct PipeConfig : ParameterGroup {
  PipeConfig() : ParameterGroup("pipe") {}
#define PIPE(name, kind, title, instructions, longest) \
  Param<int> name##_interval{this, #name "_interval", "cycles", "between " instructions, 1, longest};
#include "gpu/pipes.def"
  Param<int> special_latency{this, "special_latency", "cycles", "of special functions and conversions", 1, 1000};
  Param<int> special_register_latency{this, "special_register_latency", "cycles", "of reading a special register", 1,
                                      1000};
  Param<int> shuffle_latency{this, "shuffle_latency", "cycles", "of a shuffle or warp reduction", 1, 1000};
  Param<int> warp_reduce_latency{this, "warp_reduce_latency", "cycles", "of REDUX and MATCH beyond shuffle_latency", 0,
                                 1000};
  Param<int> arithmetic_latency{
      this, "arithmetic_latency", "cycles", "of FP32 and integer results, for traces without control bits", 1, 1000};
  Param<int> fp64_latency{this, "fp64_latency", "cycles", "of FP64 results, for traces without control bits", 1, 1000};
  Param<int> texture_latency{this, "texture_latency", "cycles", "of a texture instruction in an imported trace", 1,
                             10000};
  Param<int> special_queue{
      this, "special_queue", "instructions", "that the special-function pipe takes before it is free", 0, 100};
};

struct TensorConfig : ParameterGroup {
  TensorConfig() : ParameterGroup("tensor") {}
  Param<double> rate{this, "rate", "FMA/cycle", "16-bit multiply-adds of one SM; other types scale with their width",
                     16};
  Param<double> mma_efficiency{this, "mma_efficiency", "fraction", "share of that rate that mma.sync reaches", 0.05, 1};
  Param<int> mma_latency{
      this, "mma_latency", "cycles", "of mma.sync beyond its time in the pipe, where no control bits say", 1, 1000};
  Param<int> wgmma_latency{this, "wgmma_latency", "cycles",
                           "from the end of a WGMMA's arithmetic to the release of its wait", 1};
  Param<int> wgmma_queue{this, "wgmma_queue", "instructions", "unfinished WGMMAs of a sub-core before issue stalls", 1,
                         64};
  Param<int> least_mma_interval{
      this, "least_mma_interval", "cycles", "between mma.sync instructions, however small their shape", 1, 1000};
  Param<double> fp64_cost{this, "fp64_cost", "", "16-bit multiply-adds that one of doubles displaces", 1, 1e4};
  Param<double> wgmma_dispatch_share{this,       "wgmma_dispatch_share",
                                     "fraction", "of a sub-core's dispatch that a running WGMMA takes from arithmetic",
                                     0,          0.9};
};

struct FetchConfig : ParameterGroup {
  FetchConfig() : ParameterGroup("fetch") {}
  Param<bool> perfect{this, "perfect", "", "instruction and constant caches always hit"};
  Param<int> instruction_cache{this, "instruction_cache", "KiB", "instruction cache of an SM", 1, 1 << 16};
  Param<int> prefetch_lines{
      this, "prefetch_lines", "lines", "128-byte lines of code that an SM asks for ahead of a miss", 0, 64};
  Param<int> gpc_cache{this, "gpc_cache", "KiB", "cache of code and constants that a GPC shares", 1, 1 << 16};
  Param<int> gpc_prefetch_lines{
      this, "gpc_prefetch_lines", "lines", "lines of code that the GPC's cache asks for ahead", 0, 256};
  Param<int> gpc_latency{this, "gpc_latency", "cycles", "of a miss in the SM that hits in the GPC's cache", 1, 10000};
  Param<int> preloaded_code{this,  "preloaded_code",
                            "KiB", "of a kernel's first code, which its launch streams into the GPC's cache",
                            0,     1 << 16};
  Param<double> preload_bandwidth{this, "preload_bandwidth", "B/cycle", "of that stream", 1};
  Param<double> parameter_delay{
      this, "parameter_delay", "cycles/KiB", "that parameters wait behind the code that is preloaded", 0, 1000};
  Param<int> preload_latency{this, "preload_latency", "cycles",
                             "from the launch until the start of that stream is there"};
  Param<int> parameter_refetch{this, "parameter_refetch", "cycles",
                               "for each 256 bytes of parameters that another launch has pushed out to L2"};
  Param<int> constant_cache{
      this, "constant_cache", "KiB", "each of an SM's two constant caches: for operands, and for LDC", 1, 1024};
  Param<int> constant_latency{this, "constant_latency", "cycles", "of an LDC that hits", 1, 1000};
  Param<int> constant_interval{this,     "constant_interval",
                               "cycles", "for each word that an SM's cache for LDC gives, and for a REDUX or MATCH",
                               1,        100};
  Param<int> preload_lead{this, "preload_lead", "lines", "of the preloaded code that arrive together with its first",
                          0,    1 << 16};
  Param<int> gpc_ways{this, "gpc_ways", "ways", "associativity of the GPC's cache", 1, 64};
  Param<int> parameter_lag{this, "parameter_lag", "KiB", "most of the preloaded code that parameters wait behind",
                           0,    1 << 16};
  Param<int> indexed_miss_latency{this, "indexed_miss_latency", "cycles", "added to an LDC that misses", 0, 10000};
  Param<double> preload_contention{
      this,     "preload_contention",
      "cycles", "added on average to a miss at the start of a launch, for each other SM of the GPC that it uses",
      0,        1000};
  Param<double> contention_span{
      this, "contention_span", "cycles/KiB", "of preloaded code, for which preload_contention lasts", 0, 10000};
};

struct L1Config : ParameterGroup {
  L1Config() : ParameterGroup("l1") {}
  Param<int> size{this, "size", "KiB", "L1 data and shared memory together", 8, 1 << 14};
  Param<std::vector<int>> carveouts{this, "carveouts", "KiB", "sizes that shared memory may take of it", 0, 1 << 14};
  Param<int> reserved_shared{
      this, "reserved_shared", "bytes", "shared memory that the driver takes for each block", 0, 1 << 16};
  Param<int> ways{this, "ways", "ways", "associativity", 1, 64};
  Param<std::string> replacement{this, "replacement", "policy", "which line a miss evicts"};
  Param<std::string> prefetcher{this, "prefetcher", "policy", "which lines are fetched before they are asked for"};
  Param<bool> caches_global{this, "caches_global", "", "global loads may hit"};
  Param<int> hit_latency{this, "hit_latency", "cycles", "of a global or local load that hits", 1, 1000};
  Param<int> shared_latency{this, "shared_latency", "cycles", "of a shared load without conflicts", 1, 1000};
  Param<int> shared_banks{
      this, "shared_banks", "banks", "4-byte banks; the data array serves one word of each a cycle", 1, 64};
  Param<int> tags_per_cycle{this, "tags_per_cycle", "lines", "lines that the tag stage looks up in a cycle", 1, 32};
  Param<int> queue{this, "queue", "instructions", "memory instructions of a sub-core waiting for the load/store unit",
                   1,    64};
  Param<int> reads_in_flight{this,
                             "reads_in_flight",
                             "lines",
                             "MSHRs of an SM, one for each unanswered read; reads that are not asynchronous copies "
                             "also need a line of L1 each",
                             1,
                             8192};
  Param<double> fill_cycles{
      this, "fill_cycles", "cycles", "of the data array that an arriving line takes from loads and WGMMA", 0, 100};
  Param<int> writes_in_flight{this, "writes_in_flight", "lines", "unacknowledged writes of an SM", 1, 8192};
  Param<int> operand_interval{this,     "operand_interval",
                              "cycles", "in which a sub-core hands one warp-wide operand to the load/store unit",
                              1,        100};
  Param<int> release_latency{this,     "release_latency",
                             "cycles", "from the reading of an access's operands until they may be overwritten",
                             0,        1000};
  Param<int> waiting_requests{this,    "waiting_requests",
                              "lines", "between the tag stage and the port, beyond which global accesses stop issuing",
                              0,       1 << 16};
  Param<int> port_backlog{this, "port_backlog", "cycles", "of work that the SM's port takes ahead", 2, 10000};
  Param<double> miss_share{this, "miss_share", "fraction", "of L1's lines that may wait for data", 0.05, 1};
  Param<double> load_fill_cycles{this,     "load_fill_cycles",
                                 "cycles", "of the data array for each 128 bytes that cp.async writes to shared memory",
                                 0,        100};
  Param<double> miss_fill_cycles{
      this,     "miss_fill_cycles",
      "cycles", "of the data array that the answer to a load's miss takes from other accesses",
      0,        100};
  Param<double> scattered_copy_cycles{this,     "scattered_copy_cycles",
                                      "cycles", "more for a cp.async that bypasses L1 and writes to rows far apart",
                                      0,        100};
  Param<double> empty_access_cycles{
      this, "empty_access_cycles", "cycles", "of L1's tag stage for a commit, or an access of no lane", 0, 100};
  Param<double> order_marker_cycles{this,     "order_marker_cycles",
                                    "cycles", "of the load/store pipeline that a block barrier or block fence takes",
                                    0,        1000};
  Param<int> wavefront_interval{this, "wavefront_interval", "cycles", "between two wavefronts of one sub-core", 0, 100};
  Param<int> store_merge_window{
      this, "store_merge_window", "cycles", "in which a store to part of a sector joins the one before it", 0, 10000};
  Param<bool> loads_end_in_order{this, "loads_end_in_order", "",
                                 "a warp's load that hits waits for its earlier ones that miss"};
};

struct TmaConfig : ParameterGroup {
  TmaConfig() : ParameterGroup("tma") {}
  Param<int> latency{this, "latency", "cycles", "from issue to the first request", 1};
  Param<int> command_interval{this, "command_interval", "cycles", "between two commands of an SM", 1};
  Param<double> line_interval{this, "line_interval", "cycles", "between two requests", 0.01};
  Param<int> lines_in_flight{this, "lines_in_flight", "lines", "unanswered requests of an SM", 1, 8192};
  Param<int> descriptor_latency{this, "descriptor_latency", "cycles", "of the first use of a tensor map in a launch"};
  Param<int> commit_latency{this, "commit_latency", "cycles", "from a store's last request to the end of its group", 1};
  Param<int> cached_descriptors{this, "cached_descriptors", "maps", "tensor maps that an SM keeps", 1, 4096};
};

struct CrossbarConfig : ParameterGroup {
  CrossbarConfig() : ParameterGroup("crossbar") {}
  Param<int> sm_latency{this, "sm_latency", "cycles", "between an SM and its GPC's port, each way", 1, 10000};
  Param<int> l2_latency{this, "l2_latency", "cycles", "between a GPC's port and a slice of its own partition, each way",
                        1,    10000};
  Param<double> sm_read_bandwidth{this, "sm_read_bandwidth", "B/cycle", "into one SM", 1};
  Param<double> sm_copy_efficiency{this,       "sm_copy_efficiency",
                                   "fraction", "of sm_read_bandwidth that a cp.async reaches if it bypasses L1",
                                   0.05,       1};
  Param<double> sm_write_bandwidth{this, "sm_write_bandwidth", "B/cycle", "out of one SM", 1};
  Param<double> sm_request_interval{this, "sm_request_interval", "cycles", "between two requests of one SM", 0.01};
  Param<double> gpc_read_bandwidth{this, "gpc_read_bandwidth", "B/L2 cycle", "into one GPC", 1};
  Param<double> gpc_write_bandwidth{this, "gpc_write_bandwidth", "B/L2 cycle", "out of one GPC", 1};
  Param<double> gpc_request_rate{this, "gpc_request_rate", "1/L2 cycle", "requests out of one GPC", 0.01};
  Param<int> gpc_sectors_in_flight{this,      "gpc_sectors_in_flight",
                                   "sectors", "that one GPC may await from L2, beyond which its reads wait",
                                   1,         1 << 24};
  Param<int> cpc_reads_in_flight{this,    "cpc_reads_in_flight",
                                 "reads", "that one CPC may await, merged or not, beyond which they wait",
                                 1,       1 << 24};
  Param<int> coalescer_merges{
      this,    "coalescer_merges",
      "reads", "reads of one line that a GPC's L2 request coalescer (LRC) sends as one; 1 is no LRC",
      1,       8};
  L2Cycles<int> coalescer_window{this, "coalescer_window", "L2 cycles",
                                 "for which others can join a read of a whole line that hits in L2"};
  L2Cycles<int> coalescer_partial_window{this, "coalescer_partial_window", "L2 cycles",
                                         "the same for a part of a line"};
  L2Cycles<int> coalescer_backlog{this, "coalescer_backlog", "L2 cycles",
                                  "most that a slice's queue adds to coalescer_window; half a line gets half of it"};
  Param<int> coalescer_entries{this, "coalescer_entries", "lines", "reads that a GPC's LRC tracks", 1, 1 << 16};
  Param<double> translation_reach{this,   "translation_reach", "MiB", "of memory that one TLB entry covers", 0.001,
                                  1 << 20};
  Param<int> translation_latency{this, "translation_latency", "cycles",
                                 "of a TLB miss: a GPC's first access to such a region after a cold start"};
  Param<int> page_walk_latency{
      this, "page_walk_latency", "cycles",
      "of the page walk that a TLB miss needs under --cold, if no earlier node has touched the region"};
  Param<int> remote_shared_latency{this, "remote_shared_latency", "cycles",
                                   "of a remote shared access at its target, beyond the links"};
  Param<double> remote_shared_bandwidth{this, "remote_shared_bandwidth", "B/cycle",
                                        "between one SM and the others of its cluster, each way", 0.1};
};

struct L2Config : ParameterGroup {
  L2Config() : ParameterGroup("l2") {}
  Param<double> size{this, "size", "MiB", "capacity of all slices together", 0.01, 4096};
  Param<int> partitions{
      this, "partitions", "partitions", "each serves its own GPCs, and keeps copies of the others' lines", 1, 8};
  Param<int> slices{this, "slices", "slices", "over all partitions", 1, 2048};
  Param<int> ways{this, "ways", "ways", "associativity", 1, 64};
  Param<std::string> replacement{this, "replacement", "policy", "which line a miss evicts"};
  Param<std::string> prefetcher{this, "prefetcher", "policy", "which lines are fetched before they are asked for"};
  Param<std::string> hash{this, "hash", "policy", "how addresses are spread over partitions, slices and channels"};
  Param<int> interleave{this, "interleave", "bytes", "consecutive bytes that stay in one slice", 128, 1 << 20};
  Param<bool> paired_pieces{this, "paired_pieces", "",
                            "of four such pieces in a row, the first and third share a slice, as do the others"};
  Param<int> partition_interleave{
      this, "partition_interleave", "bytes", "consecutive bytes that have one home partition", 128, 1 << 24};
  Param<double> clock{this, "clock", "MHz", "clock of L2 and the crossbar", 10, 20000};
  L2Cycles<int> latency{this, "latency", "L2 cycles", "of a hit inside the slice", 1};
  Param<double> slice_bandwidth{this, "slice_bandwidth", "B/L2 cycle", "of reads from one slice", 1};
  Param<double> slice_write_bandwidth{this, "slice_write_bandwidth", "B/L2 cycle", "of writes to one slice", 1};
  L2Cycles<int> far_latency{this, "far_latency", "L2 cycles", "between partitions, each way", 1, 10000};
  Param<double> far_bandwidth{this, "far_bandwidth", "B/L2 cycle", "from one partition to the others", 1};
  L2Cycles<double> atomic_interval{this, "atomic_interval", "L2 cycles",
                                   "that a slice's atomic unit spends on one sector", 0.01};
  Param<int> float_atomic_passes{this,     "float_atomic_passes",
                                 "passes", "for each floating-point atomic that follows another on the same word",
                                 1,        100};
  Param<double> dirty_limit{this,       "dirty_limit",
                            "fraction", "of a set that may be dirty before its oldest such line is written back",
                            0.01,       1};
  Param<int> fill_bytes{this, "fill_bytes", "bytes", "least that a miss reads from DRAM", 32, 128};
  Param<bool> perfect{this, "perfect", "", "every access hits"};
  Param<int> fills_in_flight{this,    "fills_in_flight",
                             "lines", "MSHRs of a slice; while all are in use, every request of the SMs waits",
                             1,       1 << 20};
  Param<double> far_request_cost{
      this, "far_request_cost", "sectors", "of the link between partitions that a read request takes", 0, 100};
  Param<double> far_least_write{this,      "far_least_write",
                                "sectors", "of the link between partitions that a write or atomic takes at least",
                                0,         100};
};

struct DramConfig : ParameterGroup {
  DramConfig() : ParameterGroup("dram") {}
  Param<double> clock{this, "clock", "MHz", "data clock; two transfers a cycle", 10, 50000};
  Param<int> bus_width{this, "bus_width", "bits", "over all channels", 32, 1 << 20};
  Param<int> channels{this, "channels", "channels", "independent channels, which share the bus width evenly", 1, 2048};
  Param<double> efficiency{this, "efficiency", "fraction", "share of a busy bus's time that moves data", 0.05, 1};
  Param<int> banks{this, "banks", "banks", "of one channel", 1, 256};
  Param<int> row_bytes{this, "row_bytes", "bytes", "consecutive bytes that share a row", 128, 1 << 16};
  Param<std::string> scheduler{
      this, "scheduler", "policy",
      "which waiting request a channel serves next; row_hit_first is FR-FCFS, and in_order is FCFS"};
  Param<std::string> page_policy{this, "page_policy", "policy", "when a bank closes its row"};
  Param<int> queue{this, "queue", "requests", "waiting requests that the scheduler chooses among", 1, 256};
  DramTime latency{this, "latency", "ns", "through controller and pins for an open row, beyond the links"};
  DramTime activate{this, "activate", "ns", "from opening a row to its first access (tRCD)"};
  DramTime precharge{this, "precharge", "ns", "to close a row (tRP)"};
  DramTime row_cycle{this, "row_cycle", "ns", "between two activations in one bank (tRC)"};
  DramTime activate_interval{this, "activate_interval", "ns", "between two activations in one channel (tRRD, tFAW)"};
  DramTime activate_overhead{this, "activate_overhead", "ns", "that the bus loses with each activation"};
  DramTime turnaround{this, "turnaround", "ns", "idle bus between reads and writes, each way"};
  Param<int> write_batch{this, "write_batch", "requests", "writes that take the bus together", 1, 256};
  Param<double> write_share{this, "write_share", "fraction", "of the requests served that are writes, while reads wait",
                            0.01, 0.99};
  Param<int> write_backlog{
      this,       "write_backlog",
      "requests", "write-backs of evicted lines that may wait, before they go first and hold up stores",
      1,          1 << 20};
  DramTime refresh_interval{this, "refresh_interval", "ns", "in which each bank is refreshed once (tREFI)", 100, 1e9};
  DramTime refresh{this, "refresh", "ns", "that a bank is busy with one refresh (tRFCpb)"};
  Param<double> least_read_batches{
      this,      "least_read_batches",
      "batches", "that reads get after a turn of few writes, so that the bus does not turn for each",
      0,         1000};
  Param<int> idle_turnarounds{this,
                              "idle_turnarounds",
                              "turnarounds",
                              "that an idle bus waits, beyond the time of its writes, before it turns for them",
                              0,
                              1000};
  Param<double> size{this, "size", "GiB", "that a program under `warpglass run` can allocate", 0.01, 4096};
  Param<double> bandwidth{this, "bandwidth", "GB/s",
                          "peak, at the pins; 0 derives it from dram.clock and dram.bus_width"};

  double peak_bytes_per_ns() const { return bandwidth > 0 ? *bandwidth : clock * 2 / 1000 * bus_width / 8; }
};

// The energy of an event whose operands are constant, and what random bits add to that.
struct EnergyCost {
  EnergyCost(ParameterGroup* group, const char* name, const char* data_name, const char* meaning)
      : fixed(group, name, "pJ", meaning), data(group, data_name, "pJ", "added to that by operands of random bits") {}
  Param<double> fixed, data;
};

// The costs hold at the reference clock and sizes; docs/energy.md says how they scale.
struct PowerConfig : ParameterGroup {
  PowerConfig() : ParameterGroup("power") {}
  Param<double> board_idle{this, "board_idle", "W",
                           "of idle power that does not follow the voltage: DRAM and the board"};
  Param<double> chip_idle{this, "chip_idle", "W", "the rest, with a CUDA context: leakage and clock trees"};
  Param<double> launch{this, "launch", "pJ", "of starting a kernel", 0, 1e12};
  Param<double> sm_cycle{this, "sm_cycle", "pJ", "of a cycle in which an SM holds a warp"};
  Param<double> instruction{this, "instruction", "pJ", "of fetching and issuing a warp instruction"};
  Param<double> control{this, "control", "pJ", "added to that for a uniform instruction or a branch"};
#define DATA_PIPE(name, kind, title, instructions, longest, flop, instruction) \
  EnergyCost name{this, #name, #name "_data", "of a warp's " instruction};
#include "gpu/pipes.def"
  EnergyCost tensor{this, "tensor", "tensor_data", "of a 16-bit multiply-add in a tensor core"};
  EnergyCost tensor_8bit{this, "tensor_8bit", "tensor_8bit_data", "of the 8-bit ones that take as long"};
  EnergyCost tensor_tf32{this, "tensor_tf32", "tensor_tf32_data", "of the same time spent on TF32"};
  EnergyCost tensor_fp64{this, "tensor_fp64", "tensor_fp64_data", "of the same time spent on FP64"};
  EnergyCost mma_registers{this, "mma_registers", "mma_registers_data",
                           "added to each of those under mma.sync, whose operands are all registers"};
  EnergyCost shared_wavefront{this, "shared_wavefront", "shared_wavefront_data", "of a wavefront of shared memory"};
  Param<double> conflict{this, "conflict", "pJ", "of a further wavefront that a conflict causes"};
  EnergyCost l1_sector{this, "l1_sector", "l1_sector_data", "of a sector that L1 is asked for or given"};
  Param<double> request{this, "request", "pJ", "of a request that an SM sends to L2"};
  EnergyCost crossbar_sector{this, "crossbar_sector", "crossbar_sector_data", "of a sector into or out of an SM"};
  EnergyCost l2_sector{this, "l2_sector", "l2_sector_data",
                       "of a sector that a slice of L2 serves for its own partition"};
  EnergyCost far_sector{this, "far_sector", "far_sector_data", "of one that it serves for the other, with the link"};
  EnergyCost dram_read{this, "dram_read", "dram_read_data", "of a sector read from DRAM"};
  EnergyCost dram_write{this, "dram_write", "dram_write_data", "of a sector written to DRAM"};
  Param<double> dram_activation{this, "dram_activation", "pJ", "of opening a row"};
  Param<double> zero_product_saving{
      this,       "zero_product_saving",
      "fraction", "of a tensor core's cost of data that zero operands save beyond their fewer toggles",
      0,          1};
  Param<double> typical_toggle_rate{
      this, "typical_toggle_rate", "fraction", "assumed where the operands are unknown", 0, 1};
  Param<double> voltage_slope{this, "voltage_slope", "", "relative change of the voltage for one of chip.sm_clock", 0,
                              10};
  Param<double> least_voltage{
      this, "least_voltage", "fraction", "of the reference's, below which it does not fall", 0.1, 1};
  Param<double> reference_clock{this, "reference_clock", "MHz", "chip.sm_clock of the GPU that was calibrated", 10,
                                20000};
  Param<int> reference_sms{this, "reference_sms", "SMs", "its chip.sms", 1, 4096};
  Param<int> reference_l1_size{this, "reference_l1_size", "KiB", "its l1.size", 8, 1 << 14};
  Param<double> reference_l2_size{this, "reference_l2_size", "MiB", "its l2.size", 0.01, 4096};
  Param<double> sm_area{this, "sm_area", "fraction", "of chip_idle that grows with the number of SMs", 0, 1};
  Param<double> l2_area{this, "l2_area", "fraction", "of chip_idle that grows with the size of L2", 0, 1};
};

class PolicyCatalogue;
using PolicyParameter = std::variant<Param<int>, Param<double>, Param<bool>>;

struct GpuConfig {
  ChipConfig chip;
  LaunchConfig launch;
  SmConfig sm;
  PipeConfig pipe;
  TensorConfig tensor;
  FetchConfig fetch;
  L1Config l1;
  TmaConfig tma;
  CrossbarConfig crossbar;
  L2Config l2;
  DramConfig dram;
  GraphConfig graph;
  CopyConfig copy;
  PcieConfig pcie;
  PowerConfig power;
  // The policy objects that it can choose among, and the parameters that those declare.
  std::shared_ptr<const PolicyCatalogue> policies;
  std::vector<PolicyParameter> policy_parameters;

  std::vector<Parameter*> parameters();
  std::vector<const Parameter*> parameters() const;

  // Both throw InputError. An unknown key gets the nearest one as a suggestion.
  Parameter& at(std::string_view key);
  void validate() const;
};

}  // namespace warpglass
