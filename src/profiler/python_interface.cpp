// The one C function behind python/cupti_profiler/_library.py, which is its only caller.

#include <map>

#include "base/error.h"
#include "profiler/gpu/backend.h"
#include "profiler/session.h"

namespace warpglass::profiler {
namespace {

using cupti_profiler::ProfilerSuite;

// An operation's arguments, which it overwrites with its results.
struct PythonCall {
  ProfilerSuite* suite;
  uint64_t number;
  std::string text;

  wire::ProfilerSuiteConfig config() const { return parse_config(text, "configuration", false); }
};

using PythonOperations = std::map<std::string, std::function<void(PythonCall&)>, std::less<>>;

template <class Probe, class MakeConfig>
void add_probe(PythonOperations& table, const std::string& name, Probe& (ProfilerSuite::*get)(),
               MakeConfig make_config) {
  table[name + ".configure"] = [=](PythonCall& call) { (call.suite->*get)().Configure(make_config(call.config())); };
  table[name + ".start"] = [=](PythonCall& call) { (call.suite->*get)().Start(); };
  table[name + ".stop"] = [=](PythonCall& call) { (call.suite->*get)().Stop(); };
  if constexpr (!std::is_same_v<Probe, cupti_profiler::GpuProfiler>) {
    table[name + ".signal_stop"] = [=](PythonCall& call) { (call.suite->*get)().SignalStop(); };
  }
}

void add_tracker(PythonOperations& table, const std::string& name,
                 cupti_profiler::EventTracker& (cupti_profiler::EventProfiler::*get)()) {
  const auto tracker = [get](PythonCall& call) { return &(call.suite->GetEventProfiler().*get)(); };
  table[name + ".begin_region"] = [=](PythonCall& call) { call.number = tracker(call)->BeginRegion(call.text); };
  table[name + ".end_region"] = [=](PythonCall& call) { tracker(call)->EndRegion(call.number); };
  table[name + ".mark_event"] = [=](PythonCall& call) { tracker(call)->MarkEvent(call.text); };
  table[name + ".set_stream"] = [=](PythonCall& call) {
    tracker(call)->SetStream(reinterpret_cast<void*>(call.number));
  };
}

PythonOperations make_python_operations() {
  PythonOperations table;
  table["create"] = [](PythonCall& call) { call.number = reinterpret_cast<uint64_t>(new ProfilerSuite); };
  table["destroy"] = [](PythonCall& call) { delete call.suite; };
  table["load_file"] = [](PythonCall& call) { call.suite->LoadConfig(call.text); };
  table["load_bytes"] = [](PythonCall& call) { call.suite->LoadConfigFromBytes(call.text); };
  table["load_text"] = [](PythonCall& call) { call.suite->LoadConfigFromBytes(call.config().SerializeAsString()); };
  table["configure"] = [](PythonCall& call) { call.suite->Configure(); };
  table["start"] = [](PythonCall& call) { call.suite->Start(); };
  table["stop"] = [](PythonCall& call) { call.suite->Stop(); };
  table["device_name"] = [](PythonCall& call) { call.text = call.suite->GetGPUProfiler().GetDeviceName(); };
  table["chip_name"] = [](PythonCall& call) { call.text = call.suite->GetGPUProfiler().GetChipName(); };
  table["peak_dram"] = [](PythonCall& call) {
    call.text = fmt::format("{}", call.suite->GetGPUProfiler().GetPeakDramBwGbps());
  };
  table["create_stream"] = [](PythonCall& call) { call.number = reinterpret_cast<uint64_t>(create_stream()); };
  table["destroy_stream"] = [](PythonCall& call) { destroy_stream(reinterpret_cast<void*>(call.number)); };
  add_probe(table, "gpu", &ProfilerSuite::GetGPUProfiler, [](const auto& suite) { return gpu_configs(suite).front(); });
  add_probe(table, "system", &ProfilerSuite::GetSystemProfiler, system_config);
  add_probe(table, "disk", &ProfilerSuite::GetDiskProfiler, disk_config);
  add_probe(table, "events", &ProfilerSuite::GetEventProfiler, events_config);
  add_tracker(table, "GENERIC", &cupti_profiler::EventProfiler::GetGenericTracker);
  add_tracker(table, "GPU", &cupti_profiler::EventProfiler::GetGpuTracker);
  return table;
}

}  // namespace

// Returns 0, 1 for bad input or 2 for another failure. `reply` is the text or the error, until this thread's next call.
extern "C" CUPTI_PROFILER_EXPORT int cupti_profiler_python_call(const char* operation, void* suite, const char* text,
                                                                size_t length, uint64_t* number, const char** reply) {
  static const auto* const operations = new PythonOperations(make_python_operations());
  thread_local std::string kept;
  int status = 0;
  try {
    PythonCall call = {static_cast<ProfilerSuite*>(suite), *number, std::string(text, length)};
    operations->at(operation)(call);
    *number = call.number;
    kept = std::move(call.text);
  } catch (const std::exception& error) {
    status = dynamic_cast<const InputError*>(&error) != nullptr ? 1 : 2;
    kept = error.what();
  }
  *reply = kept.c_str();
  return status;
}

}  // namespace warpglass::profiler
