#include "accelsim/options/configuration.h"
#include "accelsim/options/option_names.h"
#include "base/text.h"
#include "gpu/gpu_file.h"
#include "support/errors.h"

namespace warpglass::accelsim {
namespace {

Options options_of(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  return Options({words.begin(), words.end()});
}

GpuConfig gpu_of(std::string_view line) {
  Options options = options_of(line);
  return gpu_from_options(options);
}

struct Effect {
  const char* context;
  const char* option;
  const char* parameters;  // "KEY=VALUE KEY=VALUE"
};

constexpr const char* kRoundClocks = "-gpgpu_clock_domains 1000:1000:2000:500";
constexpr const char* kTenChannels = "-gpgpu_n_mem 10";
constexpr const char* kStockGmma = "-trace_opcode_latency_initiation_spec_op_5 128,32";

constexpr Effect kEffects[] = {
    {"", "-gpgpu_compute_capability_major 8", "chip.architecture=80 chip.sms=108"},
    {"-gpgpu_compute_capability_major 8", "-gpgpu_compute_capability_minor 9", "chip.architecture=89"},
    {"", "-gpgpu_n_clusters 33", "chip.sms=33 chip.gpcs=2"},
    {"-gpgpu_n_clusters 33", "-gpgpu_n_cores_per_cluster 2", "chip.sms=66"},
    {"", kRoundClocks, "chip.sm_clock=1000 l2.clock=2000 dram.clock=500 crossbar.sm_read_bandwidth=32"},
    {kRoundClocks, "-gpgpu_kernel_launch_latency 77", "launch.profiler_overhead=77 launch.gap=77"},
    {"", "-gpgpu_shader_core_pipeline 1536:32", "sm.warps=48"},
    {"", "-gpgpu_shader_cta 16", "sm.blocks=16"},
    {"", "-gpgpu_shader_registers 32768", "sm.registers=32768"},
    {"", "-gpgpu_scheduler lrr", "sm.warp_scheduler=round_robin"},
    {"-gpgpu_scheduler lrr", "-gpgpu_scheduler gto", "sm.warp_scheduler=greedy_oldest"},
    {"", "-trace_opcode_latency_initiation_int 7,3",
     "pipe.arithmetic_latency=7 pipe.alu_interval=3 pipe.multiply_interval=3"},
    {"", "-trace_opcode_latency_initiation_sp 7,3",
     "pipe.arithmetic_latency=7 pipe.fp32_interval=3 pipe.half_interval=3"},
    {"", "-trace_opcode_latency_initiation_dp 64,32", "pipe.fp64_latency=64 pipe.fp64_interval=32"},
    {"", "-trace_opcode_latency_initiation_sfu 77,5", "pipe.special_latency=77 pipe.special_interval=5"},
    {"", "-trace_opcode_latency_initiation_tensor 70,16", "tensor.rate=512 tensor.mma_latency=54"},
    {"", "-trace_opcode_latency_initiation_spec_op_1 33,5", "sm.branch_latency=33 pipe.branch_interval=5"},
    {"", "-trace_opcode_latency_initiation_spec_op_2 77,4", "pipe.texture_latency=77"},
    {"", "-trace_opcode_latency_initiation_spec_op_3 12,8", "tensor.rate=1024 tensor.mma_efficiency=1"},
    {"", "-trace_opcode_latency_initiation_spec_op_4 4,5", "pipe.uniform_interval=5"},
    {"", "-trace_opcode_latency_initiation_spec_op_5 600,64", "tensor.rate=1024 tensor.wgmma_latency=344"},
    {kStockGmma, "-specialized_unit_5 1,2,128,4,4,GMMA", "tensor.rate=1024"},
    {kStockGmma, "-trace_opcode_latency_initiation_spec_op_3 12,16", "tensor.mma_efficiency=0.25"},
    {"-trace_opcode_latency_initiation_int 4,2", "-gpgpu_num_int_units 2", "pipe.alu_interval=4"},
    {"-trace_opcode_latency_initiation_sp 4,2", "-gpgpu_num_sp_units 8", "pipe.fp32_interval=1"},
    {"-trace_opcode_latency_initiation_dp 8,4", "-gpgpu_num_dp_units 1", "pipe.fp64_interval=16"},
    {"-trace_opcode_latency_initiation_sfu 23,8", "-gpgpu_num_sfu_units 8", "pipe.special_interval=4"},
    {"", "-gpgpu_num_tensor_core_units 8", "tensor.rate=4096"},
    {"", "-gpgpu_perfect_inst_const_cache", "fetch.perfect=true"},
    {"", "-gpgpu_cache:il1 N:8:128:4,L:R:f:N:L,S:2:48,4", "fetch.instruction_cache=4"},
    {"", "-gpgpu_const_cache:l1 N:128:64:8,L:R:f:N:L,S:2:64,4", "fetch.constant_cache=64"},
    {"", "-gpgpu_unified_l1d_size 512", "l1.size=512"},
    {"", "-gpgpu_shmem_option 0,64,128", "l1.carveouts=[0,64,128]"},
    {"-gpgpu_shmem_option 0,64,128", "-gpgpu_shmem_size 98304", "l1.carveouts=[0,64,96] l1.reserved_shared=0"},
    {"", "-gpgpu_adaptive_cache_config 0", "l1.carveouts=[228]"},
    {"-gpgpu_shmem_size 98304", "-gpgpu_cache:dl1 S:4:128:48,F:L:m:N:L,A:77:8,16:0,32",
     "l1.size=120 l1.ways=48 l1.replacement=fifo l1.reads_in_flight=77"},
    {"", "-gpgpu_cache:dl1 none", "l1.caches_global=false"},
    {"", "-gpgpu_gmem_skip_L1D 1", "l1.caches_global=false"},
    {"", "-gpgpu_l1_latency 77", "l1.hit_latency=77"},
    {"", "-gpgpu_smem_latency 77", "l1.shared_latency=77"},
    {"", "-gpgpu_shmem_num_banks 16", "l1.shared_banks=16"},
    {"", "-gpgpu_l1_banks 7", "l1.tags_per_cycle=7"},
    {"", kTenChannels, "l2.slices=20 dram.channels=10 dram.bus_width=1280"},
    {kTenChannels, "-gpgpu_n_sub_partition_per_mchannel 4", "l2.slices=40"},
    {kTenChannels, "-gpgpu_cache:dl2 S:256:128:24,F:B:m:L:X,A:384:4,32:0,16",
     "l2.size=15 l2.ways=24 l2.replacement=fifo l2.slice_bandwidth=16 l2.partitions=1"},
    {"", "-gpgpu_n_chiplet_partition 4", "l2.partitions=4"},
    {"", "-gpgpu_memory_partition_indexing 0", "l2.hash=modulo l2.paired_pieces=false"},
    {"", "-l2_ideal 1", "l2.perfect=true"},
    {"", "-gpgpu_perfect_mem 1", "l2.perfect=true"},
    {kRoundClocks, "-gpgpu_l2_rop_latency 505", "crossbar.sm_latency=101 crossbar.l2_latency=101 l2.latency=202"},
    {kRoundClocks, "-inter_chiplet_queue_latency 101", "l2.far_latency=202"},
    {"", "-gpgpu_clock_domains 1000:2000:2000:500", "crossbar.sm_read_bandwidth=64 crossbar.sm_write_bandwidth=64"},
    {"", "-icnt_flit_size 40", "crossbar.sm_read_bandwidth=32"},
    {kRoundClocks, "-icnt_flit_size 20", "crossbar.sm_read_bandwidth=16 crossbar.sm_write_bandwidth=16"},
    {"", "-gpgpu_lrc_enabled 0", "crossbar.coalescer_merges=1"},
    {"-gpgpu_lrc_enabled 1", "-gpgpu_lrc_max_merged 3", "crossbar.coalescer_merges=3"},
    {"", "-gpgpu_lrc_max_entries 77", "crossbar.coalescer_entries=77"},
    {kTenChannels, "-gpgpu_dram_buswidth 4", "dram.bus_width=320"},
    {kTenChannels, "-gpgpu_n_mem_per_ctrlr 2", "dram.bus_width=2560"},
    {kTenChannels, "-dram_data_command_freq_ratio 4", "dram.bus_width=2560"},
    {"", "-gpgpu_simple_dram_model 1", "dram.activate=0 dram.row_cycle=0 dram.refresh=0"},
    {"-gpgpu_n_mem 10 -gpgpu_simple_dram_model 1", "-gpgpu_dram_burst_length 4", "dram.bus_width=2560"},
    {"-gpgpu_n_mem 10 -gpgpu_simple_dram_model 1", "-gpgpu_simple_dram_clock_multiplier 3", "dram.bus_width=3840"},
    {kRoundClocks, "-gpgpu_dram_timing_opt RCD=19;nbk=8:RP=18:RC=50:RRD=6:CDLR=7",
     "dram.banks=8 dram.activate=38 dram.precharge=36 dram.row_cycle=100 dram.activate_interval=12 dram.turnaround=14"},
    {"-gpgpu_clock_domains 1000:1000:1000:500 -dram_latency 100", "-gpgpu_dram_timing_opt 8:1:6:19:45:18:50:11:6:7:21",
     "dram.activate=38 dram.latency=122"},
    {kRoundClocks, "-dram_latency 777", "dram.latency=777"},
    {"", "-gpgpu_dram_scheduler 0", "dram.scheduler=in_order"},
    {"", "-gpgpu_frfcfs_dram_sched_queue_size 77", "dram.queue=77"},
    {"", "-gpgpu_mem_addr_mapping dramid@13;0000RRRR.RRRRRRRR.RBBCCCCC.BCCSSSSS",
     "l2.interleave=8192 dram.row_bytes=4096"},
};

TEST(Options, EachHonouredOptionChangesItsParameters) {
  for (const auto& [context, option, parameters] : kEffects) {
    SCOPED_TRACE(option);
    GpuConfig before = gpu_of(context);
    Options options = options_of(trim(fmt::format("{} {}", context, option)));
    GpuConfig after = gpu_from_options(options);
    EXPECT_THAT(options.not_honoured(), testing::IsEmpty());
    EXPECT_THAT(known_option_names(), testing::Contains(split(option, ' ')[0]));
    for (const std::string_view setting : split(parameters, ' ')) {
      const std::vector<std::string_view> key_and_value = split(setting, '=');
      std::string value = after.at(key_and_value[0]).text();
      EXPECT_NE(before.at(key_and_value[0]).text(), value) << setting;
      std::erase(value, ' ');
      EXPECT_EQ(value, key_and_value[1]) << setting;
    }
  }
}

TEST(Options, WhatIsNotModelledIsListedOnce) {
  Options options = options_of(
      "-fork_option 1 -gpgpu_num_sched_per_core 2 -gpgpu_sub_core_model -fork_option -3 -gpgpu_scheduler "
      "two_level_active:6:0:1");
  gpu_from_options(options);
  EXPECT_THAT(options.not_honoured(),
              testing::ElementsAre("-fork_option", "-gpgpu_num_sched_per_core", "-gpgpu_scheduler"));
}

TEST(Options, AnIntervalOfZeroActsAsOne) {
  for (const char* unit : {"int", "sp", "dp", "sfu", "tensor", "spec_op_1", "spec_op_3", "spec_op_4", "spec_op_5"}) {
    const auto with = [&](int interval) {
      return to_yaml(gpu_of(fmt::format("-trace_opcode_latency_initiation_{} 2,{}", unit, interval)));
    };
    EXPECT_EQ(with(0), with(1)) << unit;
  }
}

TEST(Options, HmmaCannotOutrunTheGmmaUnitAndIsThenListed) {
  Options options = options_of(fmt::format("{} -trace_opcode_latency_initiation_spec_op_3 2,0", kStockGmma));
  const GpuConfig gpu = gpu_from_options(options);
  EXPECT_EQ(*gpu.tensor.rate, 2048);
  EXPECT_EQ(*gpu.tensor.mma_efficiency, 1);
  EXPECT_THAT(options.not_honoured(), testing::ElementsAre("-trace_opcode_latency_initiation_spec_op_3"));
}

TEST(Options, OnlyHopperHasAGmmaUnit) {
  Options options = options_of(fmt::format("-gpgpu_compute_capability_major 8 {}", kStockGmma));
  EXPECT_EQ(*gpu_from_options(options).tensor.rate, *load_gpu("a100").tensor.rate);
  EXPECT_THAT(options.not_honoured(), testing::ElementsAre("-trace_opcode_latency_initiation_spec_op_5"));
}

TEST(Options, AnUnknownNameIsToldApartWithTheNearest) {
  const auto described = [](std::string_view name) {
    Options options = options_of(fmt::format("{} 4", name));
    gpu_from_options(options);
    return describe_not_honoured(options, "");
  };
  for (const auto& [slip, meant] :
       {std::pair("-gpgpu_n_clustres", "-gpgpu_n_clusters"), std::pair("-gpgpu_L1_latency", "-gpgpu_l1_latency"),
        std::pair("-gpgpu_cache_dl2", "-gpgpu_cache:dl2"), std::pair("-gpgpu_num_reg_bank", "-gpgpu_num_reg_banks"),
        std::pair("-warpglass_thread", "-warpglass_threads")}) {
    EXPECT_THAT(described(slip), testing::AllOf(HasSubstr(fmt::format("did you mean '{}'?", meant)),
                                                testing::Not(HasSubstr("not modelled"))));
  }
  EXPECT_THAT(described("-gpgpu_num_mem_units"),
              testing::AllOf(HasSubstr("not modelled"), testing::Not(HasSubstr("warning"))));
  EXPECT_THAT(described("-a_fork_has_this"), testing::EndsWith("not a known option of Accel-Sim, and has no effect\n"));
}

TEST(Options, FilesHaveCommentsQuotesAndFilesOfTheirOwn) {
  const TemporaryFolder folder;
  write_file(folder.path() / "inner.config", "-b\r\n2 -c 3#-c 4\r\n");
  write_file(folder.path() / "outer.config", "\xef\xbb\xbf-a \"x: # note\n   y\" -b 1\n-config inner.config\n");
  Options options({"-c", "0", "-config", folder.path() / "outer.config", "-b", "5"});
  EXPECT_EQ(options.take("-a")->value, "x: y");
  EXPECT_EQ(options.take("-b")->value, "5");
  EXPECT_EQ(options.take("-c")->value, "3");
}

TEST(Options, ABadValueIsRefusedWithItsPlace) {
  const TemporaryFolder folder;
  const Path file = folder.path() / "gpu.config";
  const auto refusal = [&](const std::string& text) {
    write_file(file, text);
    return input_error_of([&] { gpu_of("-config " + file.string()); });
  };
  EXPECT_THAT(refusal("\n-gpgpu_n_clusters many"), HasSubstr("gpu.config:2: -gpgpu_n_clusters must be a whole number"));
  EXPECT_THAT(refusal("-gpgpu_n_clusters 0"), HasSubstr("gpu.config:1: -gpgpu_n_clusters 0: chip.sms must be"));
  EXPECT_THAT(refusal("-gpgpu_cache:dl2 S:64:128"), HasSubstr("-gpgpu_cache:dl2 must be 'none' or a cache"));
  EXPECT_THAT(refusal("-gpgpu_clock_domains 1000:1000"), HasSubstr("at least 4 numbers"));
  EXPECT_THAT(refusal("-gpgpu_dram_timing_opt nbk=16:XYZ=3"), HasSubstr("DRAM timings"));
  EXPECT_THAT(refusal("-a 1 2"), HasSubstr("expected an option"));
  EXPECT_THAT(refusal("-a \"open"), HasSubstr("never closed"));
  EXPECT_THAT(refusal("-config gpu.config"), HasSubstr("without end"));
}

}  // namespace
}  // namespace warpglass::accelsim
