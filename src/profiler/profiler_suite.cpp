#include "base/error.h"
#include "profiler/session.h"

namespace cupti_profiler {

struct ProfilerSuite::State : warpglass::profiler::Session {};

ProfilerSuite::ProfilerSuite() : state_(std::make_unique<State>()) {}
ProfilerSuite::ProfilerSuite(ProfilerSuite&&) noexcept = default;
ProfilerSuite& ProfilerSuite::operator=(ProfilerSuite&&) noexcept = default;
ProfilerSuite::~ProfilerSuite() = default;

void ProfilerSuite::LoadConfig(const std::string& pbtxtPath) {
  state_->load(warpglass::profiler::read_config(pbtxtPath));
}

void ProfilerSuite::LoadConfigFromBytes(const std::string& serializedProto) {
  warpglass::wire::ProfilerSuiteConfig config;
  if (!config.ParseFromString(serializedProto)) {
    throw warpglass::InputError("the bytes are not a serialized ProfilerSuiteConfig");
  }
  state_->load(std::move(config));
}

void ProfilerSuite::Configure() { state_->configure(); }
void ProfilerSuite::Start() { state_->start(); }
void ProfilerSuite::Stop() { state_->stop(); }

GpuProfiler& ProfilerSuite::GetGPUProfiler() { return state_->first_gpu(); }
SystemProfiler& ProfilerSuite::GetSystemProfiler() { return state_->system; }
DiskProfiler& ProfilerSuite::GetDiskProfiler() { return state_->disk; }
EventProfiler& ProfilerSuite::GetEventProfiler() { return state_->events; }

}  // namespace cupti_profiler
