#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "accelsim/options/mapper.h"
#include "accelsim/options/packed_values.h"
#include "base/units.h"
#include "gpu/occupancy.h"

namespace warpglass::accelsim {
namespace {

void map_chip(const Mapper& m) {
  const double per_group = m.number_or("-gpgpu_n_cores_per_cluster", 1);
  if (const Option* groups = m.options.take("-gpgpu_n_clusters")) {
    const double sms_per_gpc = static_cast<double>(m.gpu.chip.sms) / m.gpu.chip.gpcs;
    m.set(*groups, "chip.sms", groups->count() * per_group);
    m.set(*groups, "chip.gpcs", std::max(1.0, std::round(m.gpu.chip.sms / sms_per_gpc)));
    m.set(*groups, "chip.gpc_sms", "[]");
    m.set(*groups, "chip.unclustered_sms", 0);
  } else {
    m.accept("-gpgpu_n_cores_per_cluster", "1");
  }
  if (const Option* option = m.options.take("-gpgpu_clock_domains")) {
    const std::vector<double> clocks = option->numbers(':', 4, 4, 1);
    m.set(*option, "chip.sm_clock", clocks[0]);
    m.set(*option, "chip.tensor_clock_drop", 0);
    m.set(*option, "chip.tensor_load_clock_drop", 0);
    m.set(*option, "l2.clock", clocks[2]);
    m.set(*option, "dram.clock", clocks[3]);
  }
  // Accel-Sim counts this in each kernel's cycles, and puts nothing else between kernels.
  if (const Option* option = m.options.take("-gpgpu_kernel_launch_latency")) {
    m.set(*option, "launch.profiler_overhead", option->count());
    m.set(*option, "launch.gap", option->count() * 1000 / m.gpu.chip.sm_clock);
  }
  m.accept("-gpgpu_TB_launch_latency", "0");
}

void map_sm(const Mapper& m) {
  if (const Option* option = m.options.take("-gpgpu_shader_core_pipeline")) {
    const std::vector<double> threads = option->numbers(':', 2, 2);
    if (threads[1] != kWarpLanes) option->reject("THREADS:32");
    m.set(*option, "sm.warps", threads[0] / kWarpLanes);
  }
  m.copy("-gpgpu_shader_cta", "sm.blocks");
  m.copy("-gpgpu_shader_registers", "sm.registers");
  if (Option* option = m.options.take("-gpgpu_scheduler")) {
    option->honoured = option->value == "lrr" || option->value == "gto";
    if (option->honoured) m.set(*option, "sm.warp_scheduler", option->value == "lrr" ? "round_robin" : "greedy_oldest");
  }
  m.accept("-gpgpu_num_sched_per_core", "4");
  m.accept("-gpgpu_sub_core_model", "1");
  m.accept("-gpgpu_max_insn_issue_per_warp", "1");
}

struct UnitTiming {
  double latency;
  double interval;
};

// A unit takes at most one instruction a cycle, so an interval of 0 acts as 1.
UnitTiming unit_timing(const Option& option) {
  const std::vector<double> cycles = option.counts(2, 2);
  return {cycles[0], std::max(1.0, cycles[1])};
}

struct PipeOptions {
  const char* timing;  // after "-trace_opcode_latency_initiation_"
  const char* units;
  const char* latency_key;
  std::vector<const char*> interval_keys;
};

// Integer and FP32 results share one latency here; the later row sets it.
void map_pipes(const Mapper& m) {
  const PipeOptions pipes[] = {
      {"int", "-gpgpu_num_int_units", "pipe.arithmetic_latency", {"pipe.alu_interval", "pipe.multiply_interval"}},
      {"sp", "-gpgpu_num_sp_units", "pipe.arithmetic_latency", {"pipe.fp32_interval", "pipe.half_interval"}},
      {"dp", "-gpgpu_num_dp_units", "pipe.fp64_latency", {"pipe.fp64_interval"}},
      {"sfu", "-gpgpu_num_sfu_units", "pipe.special_latency", {"pipe.special_interval"}},
      {"spec_op_1", "", "sm.branch_latency", {"pipe.branch_interval"}},
      {"spec_op_2", "", "pipe.texture_latency", {}},
      {"spec_op_4", "", nullptr, {"pipe.uniform_interval"}},
  };
  for (const PipeOptions& pipe : pipes) {
    if (const Option* option = m.options.take(std::string("-trace_opcode_latency_initiation_") + pipe.timing)) {
      const auto [latency, interval] = unit_timing(*option);
      if (pipe.latency_key != nullptr) m.set_cycles(*option, pipe.latency_key, latency);
      for (const char* key : pipe.interval_keys) m.set_cycles(*option, key, interval);
    }
    Option* const units = m.options.take(pipe.units);
    if (units == nullptr || !(units->honoured = units->integer() != 0)) continue;
    for (const char* key : pipe.interval_keys)
      m.set_cycles(*units, key, std::stod(m.gpu.at(key).text()) * kSubCores / units->count());
  }
}

// Accel-Sim gives every HMMA one cost. We take it for the usual one of the generation, and scale the others by size.
// Returns the option that gave the cost, if any did.
Option* map_mma(const Mapper& m) {
  Option* timing = m.options.take("-trace_opcode_latency_initiation_spec_op_3");
  if (timing == nullptr) timing = m.options.take("-trace_opcode_latency_initiation_tensor");
  if (timing != nullptr) {
    const auto [latency, interval] = unit_timing(*timing);
    const int architecture = m.gpu.chip.architecture;
    const double multiply_adds = architecture >= 80 ? 16 * 8 * 16 : architecture >= 75 ? 16 * 8 * 8 : 256;
    m.set(*timing, "tensor.rate", kSubCores * multiply_adds / interval);
    m.set(*timing, "tensor.mma_efficiency", 1);
    m.set_cycles(*timing, "tensor.mma_latency", latency - interval);
  }
  Option* const units = m.options.take("-gpgpu_num_tensor_core_units");
  if (units != nullptr && (units->honoured = units->integer() != 0))
    m.set(*units, "tensor.rate", m.gpu.tensor.rate * units->count() / kSubCores);
  return timing;
}

// "enabled,units,longest latency,input width,output width,name"
void map_gmma_units(const Mapper& m) {
  Option* const option = m.options.take("-specialized_unit_5");
  if (option == nullptr) return;
  const std::vector<double> fields = option->numbers(',', 2, 2);
  option->honoured = fields[0] != 0 && fields[1] != 0;
  if (option->honoured) m.set(*option, "tensor.rate", m.gpu.tensor.rate * fields[1] / kSubCores);
}

// The stock 128,32 are the cycles of the widest HGMMA, 64x256x16, and of a quarter of it.
void map_gmma(const Mapper& m, Option* mma_timing) {
  constexpr double kLeastMmaEfficiency = 0.05;
  const Option* const timing = m.options.take("-trace_opcode_latency_initiation_spec_op_5");
  if (timing == nullptr) return;
  const double mma_rate = m.gpu.tensor.rate * m.gpu.tensor.mma_efficiency;
  const auto [latency, interval] = unit_timing(*timing);
  m.set(*timing, "tensor.rate", 64 * 64 * 16 / interval);
  m.set_cycles(*timing, "tensor.wgmma_latency", latency - 4 * interval);
  map_gmma_units(m);
  // HMMA runs on the same cores here, and keeps its own rate as far as a share of theirs can give it.
  const double share = mma_rate / m.gpu.tensor.rate;
  const double possible = std::clamp(share, kLeastMmaEfficiency, 1.0);
  m.set(*timing, "tensor.mma_efficiency", possible);
  if (mma_timing != nullptr) mma_timing->honoured = possible == share;
}

void map_tensor_cores(const Mapper& m) {
  Option* const mma_timing = map_mma(m);
  if (m.gpu.chip.architecture >= 90) map_gmma(m, mma_timing);
}

void map_fetch(const Mapper& m) {
  m.copy_flag("-gpgpu_perfect_inst_const_cache", "fetch.perfect");
  for (const auto& [name, key] : {std::pair("-gpgpu_cache:il1", "fetch.instruction_cache"),
                                  std::pair("-gpgpu_const_cache:l1", "fetch.constant_cache")}) {
    Option* const option = m.options.take(name);
    if (option == nullptr) continue;
    const std::optional<CacheString> cache = parse_cache_string(*option);
    option->honoured = cache.has_value();
    if (cache) m.set(*option, key, std::ceil(cache->kibibytes));
  }
}

}  // namespace

void map_cores(const Mapper& mapper) {
  map_chip(mapper);
  map_sm(mapper);
  map_pipes(mapper);
  map_tensor_cores(mapper);
  map_fetch(mapper);
}

}  // namespace warpglass::accelsim
