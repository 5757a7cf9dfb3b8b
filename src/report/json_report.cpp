#include "report/json_report.h"

#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "gpu/policy_catalogue.h"
#include "report/advice_report.h"
#include "report/code_json.h"
#include "report/derived_counters.h"
#include "report/nsight.h"
#include "report/policy_report.h"
#include "report/run_energy.h"
#include "report/unit_kinds.h"

namespace warpglass {
namespace {

constexpr int kResultsFormat = 1;
constexpr size_t kUsualKernelKeys = 40;

void add_policy_counts(const Counters& counters, const GpuConfig& gpu, Json& json) {
  for (size_t index = 0; const Declared& counter : policy_counters(gpu))
    json[counter.name] = counters.of_policy(index++);
}

Json counters_json(const KernelTiming& timing, const GpuConfig& gpu) {
  // The names differ, and looking each up among those before it would take longer than a small launch does.
  Json::object_t counters;
  counters.reserve(derived_counters().size() + std::size(kCounterTable));
  for (const DerivedCounter& counter : derived_counters())
    counters.emplace_back(counter.name, counter.value(timing, gpu));
  const Counters profiled = profiled_counters(timing);
  for (const CounterInfo& info : kCounterTable) counters.emplace_back(info.name, profiled[info.counter]);
  Json json = std::move(counters);
  add_policy_counts(timing.counters, gpu, json);
  return json;
}

Json samples_json(const std::vector<CounterSample>& samples, double interval_ns, const GpuConfig& gpu) {
  Json series = Json::object();
  for (const CounterSample& sample : samples) series["gpc__cycles_elapsed.max"].push_back(sample.cycles);
  for (const CounterInfo& info : kCounterTable) {
    Json& values = series[std::string(info.name)];
    for (const CounterSample& sample : samples) values.push_back(sample.counters[info.counter]);
  }
  for (size_t index = 0; const Declared& counter : policy_counters(gpu)) {
    for (const CounterSample& sample : samples) series[counter.name].push_back(sample.counters.of_policy(index));
    ++index;
  }
  return {{"interval_ns", interval_ns}, {"counters", std::move(series)}};
}

Json power_json(double joules, double nanoseconds) {
  return {{"energy_j", joules}, {"power_w", watts(joules, nanoseconds)}};
}

Json components_json(const Energy& energy) {
  Json json;
  for (size_t index = 0; index < energy.joules.size(); ++index) json[kComponents[index].name] = energy.joules[index];
  return json;
}

Json kernel_energy_json(const Placement& node, const GpuConfig& gpu) {
  const Energy energy = board_energy(node, gpu);
  const Activity activity = activity_of(node);
  Json json = power_json(energy.total(), node.nanoseconds);
  json["energy"] = components_json(energy);
  json["operands"] = activity.operands ? to_json(*activity.operands) : Json();
  for_each_event(activity, gpu, [&](const Param<double>& cost, double events, Component) {
    if (events >= 0.5) json["energy_events"][cost.key()] = std::llround(events);
  });
  return json;
}

Json sustained_json(const RunResult& run) {
  if (!run.sustained) return {};
  const double mhz = run.gpu.chip.sm_clock;
  return {{"sm_clock_mhz", mhz}, {"is_capped", mhz < run.sustained->full_clock_mhz}};
}

Json place_json(const Placement& node) {
  return {{"start_ns", node.start_ns}, {"stream", node.stream()}, {"operator", node.torch_operator()}};
}

Json transfer_json(const Placement& placement, const GpuConfig& gpu) {
  const TransferResult& transfer = *placement.transfer;
  Json json = {{"kind", name_of(transfer.node.kind)},
               {"direction", direction_of(transfer.node)},
               {"bytes", transfer.node.bytes()},
               {"tag", transfer.node.tag},
               {"time_ns", transfer.nanoseconds}};
  json.update(place_json(placement));
  json.update(power_json(board_energy(placement, gpu).total(), placement.nanoseconds));
  for (const Counter counter : {Counter::l2_read_sectors, Counter::l2_write_sectors, Counter::dram_read_sectors,
                                Counter::dram_write_sectors, Counter::host_sectors, Counter::l2_useful_prefetches})
    json["counters"][std::string(kCounterTable[static_cast<size_t>(counter)].name)] = transfer.counters[counter];
  add_policy_counts(transfer.counters, gpu, json["counters"]);
  return json;
}

Json kernel_json(const Placement& placement, const RunResult& run) {
  const KernelResult& kernel = *placement.kernel;
  const KernelTiming& timing = *kernel.timing;
  const LaunchShape& shape = kernel.header.shape;
  Json json = {{"name", kernel.header.kernel},
               {"demangled_name", demangle(kernel.header.kernel)},
               {"index", kernel.index},
               {"tag", kernel.header.tag},
               {"cycles", profiled_cycles(timing, run.gpu)},
               {"time_ns", timing.nanoseconds},
               {"blocks", shape.grid.count()},
               {"warp_instructions", timing.warp_instructions},
               {"thread_instructions", timing.thread_instructions}};
  // An ordered object copies its members as it grows.
  json.get_ref<Json::object_t&>().reserve(kUsualKernelKeys);
  json.update(place_json(placement));
  json["launch_mode"] = name_of(kernel.launch_mode);
  json.update(to_json(shape));
  if (kernel.reused_from) json["reused_from"] = *kernel.reused_from;
  json["occupancy"] = {{"blocks_per_sm", timing.occupancy.blocks_per_sm},
                       {"limit", timing.occupancy.limit},
                       {"achieved", achieved_occupancy(timing, run.gpu)}};
  for (const Share& unit : unit_utilisation(timing, run.gpu)) json["utilisation"][unit.name] = unit.fraction;
  json.update(kernel_energy_json(placement, run.gpu));
  if (kernel.advice && run.advice) {
    json["advice"] = advice_json(kernel.advice->list, timing.nanoseconds);
    json["examined"] = kernel.advice->is_examined;
    if (!kernel.advice->untried.empty()) json["untried"] = kernel.advice->untried;
    if (!kernel.advice->near_limit.empty()) json["near_limit"] = kernel.advice->near_limit;
  }
  json["counters"] = counters_json(timing, run.gpu);
  if (!timing.samples.empty()) {
    json["samples"] = samples_json(timing.samples, timing.sample_interval_ns, run.gpu);
    json["samples"]["power_w"] = sampled_watts(kernel, run.gpu);
  }
  if (timing.observation) json["code"] = code_json(timing.observation->code, kernel.header.source_lines);
  return json;
}

Json total_json(const Total& total) {
  Json json = {{"kernels", total.kernels},
               {"cycles", total.cycles},
               {"kernel_time_ns", total.kernel_nanoseconds},
               {"time_ns", total.nanoseconds},
               {"transfers", total.transfers},
               {"transfer_time_ns", total.transfer_nanoseconds},
               {"failed", total.failed},
               {"unfinished", total.unfinished},
               {"complete", total.failed == 0 && total.unfinished == 0}};
  json.update(power_json(total.joules, total.nanoseconds));
  return json;
}

}  // namespace

std::string results_json(const RunResult& run) {
  Json json = {{"results", kResultsFormat},
               {"version", version()},
               {"gpu", *run.gpu.chip.name},
               {"cold", run.cold},
               {"partial", run.unfinished != 0},
               {"profiler_overhead", *run.gpu.launch.profiler_overhead},
               {"total", total_json(run_total(run))},
               {"launch_mode", run.launch_mode ? Json(name_of(*run.launch_mode)) : Json()},
               {"sustained", sustained_json(run)},
               {"left_out", run.omissions},
               {"notes", notes_on_total(run)},
               {"tags", Json::object()},
               {"operators", Json::object()},
               {"kernels", Json::array()},
               {"transfers", Json::array()},
               {"failures", Json::array()},
               {"wall_times", Json::array()}};
  json["total"]["energy"] = components_json(run_energy(run));
  for (const ComponentInfo& component : kComponents) json["energy_components"][component.name] = component.title;
  json["units"] = units_json(run.gpu);
  json["policies"] = policies_json(run.gpu);
  if (const std::optional<double> error = run.sampling_error_ns) {
    const double total = json["total"]["time_ns"];
    json["total"]["time_interval_ns"] = {total - *error, total + *error};
  }
  if (run.advice) {
    json["advice"] = advice_json(run.advice->list, json["total"]["time_ns"]);
    json["advice_notes"] = run.advice->notes;
  }
  for (const Total& total : totals_by_tag(run)) json["tags"][total.tag] = total_json(total);
  for (const Total& total : totals_by_operator(run)) json["operators"][total.tag] = total_json(total);
  for (const Placement& node : placements_of(run)) {
    if (node.kernel != nullptr) json["kernels"].push_back(kernel_json(node, run));
    if (node.transfer != nullptr) json["transfers"].push_back(transfer_json(node, run.gpu));
  }
  for (const KernelResult& kernel : run.kernels) {
    if (!kernel.timing)
      json["failures"].push_back({{"name", kernel.header.kernel}, {"index", kernel.index}, {"error", kernel.error}});
    json["wall_times"].push_back({{"index", kernel.index},
                                  {"reading_s", kernel.reading_seconds},
                                  {"emulation_s", kernel.emulation_seconds},
                                  {"model_s", kernel.model_seconds}});
  }
  for (const Parameter* parameter : run.gpu.parameters()) json["parameters"][parameter->key()] = parameter->text();
  return dump_json(json);
}

}  // namespace warpglass
