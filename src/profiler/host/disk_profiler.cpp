#include <cupti_profiler/disk_profiler.h>
#include <profiler_wire.pb.h>
#include <unistd.h>

#include <set>

#include "profiler/host/host_probe.h"
#include "profiler/host/process_set.h"
#include "profiler/support/own_cost.h"

namespace warpglass::profiler {

class DiskSampler {
 public:
  explicit DiskSampler(const cupti_profiler::DiskProfilerConfig& config)
      : processes_(config.Processes, config.discovery), disks_(read_disk_io()) {
    for (const std::string& device : config.devices) {
      devices_.insert(valid_utf8(device.starts_with("/dev/") ? device.substr(5) : device));
    }
    reported_ = read_processes();
  }

  void sample(wire::DiskMetricsTrace& trace, wire::DiskMetricsTrace& header) {
    // Bytes before membership: a child that is in its parent's bytes must be known to have gone.
    const std::map<uint32_t, IoBytes> totals = read_processes();
    const uint64_t now = steady_now();
    for (const ProcessSet::Process& gone : processes_.refresh(now)) hand_to_parent(gone);
    processes_.describe(header);
    if (header.tracked_devices().empty()) header.mutable_tracked_devices()->Add(devices_.begin(), devices_.end());

    const double seconds = static_cast<double>(std::max<uint64_t>(now - previous_time_, 1)) / kSecond;
    const auto report = [&](auto& sample, IoBytes& before, IoBytes after) {
      sample.set_timestamp_ns(now);
      sample.set_read_bytes_per_sec(growth(before.read, after.read) / seconds);
      sample.set_write_bytes_per_sec(growth(before.written, after.written) / seconds);
      before = {std::max(before.read, after.read), std::max(before.written, after.written)};
    };
    for (const auto& [name, bytes] : read_disk_io()) {
      if (!devices_.contains(name)) continue;
      wire::DiskDeviceSample& sample = *trace.add_device_samples();
      report(sample, disks_.try_emplace(name, bytes).first->second, bytes);
      const QueueDepth depth = read_queue_depth(name);
      sample.set_device_name(name);
      sample.set_read_queue_depth(depth.reads);
      sample.set_write_queue_depth(depth.writes);
    }
    for (const ProcessSet::Process& process : processes_.alive()) {
      const auto total = totals.find(process.pid);
      if (total == totals.end()) continue;
      wire::DiskProcessSample& sample = *trace.add_process_samples();
      report(sample, reported_[process.pid], total->second);
      sample.set_pid(process.pid);
    }
    previous_time_ = now;
  }

 private:
  std::map<uint32_t, IoBytes> read_processes() {
    std::map<uint32_t, IoBytes> totals;
    for (const ProcessSet::Process& process : processes_.alive()) {
      if (const std::optional<IoBytes> bytes = read_workload_io(process.pid)) {
        totals[process.pid] = *bytes;
      } else if (process.generation == 0 && !reported_.contains(process.pid) && refused_.insert(process.pid).second) {
        warn(fmt::format("cannot read /proc/{}/io, so that process's disk traffic is left out", process.pid));
      }
    }
    return totals;
  }

  static std::optional<IoBytes> read_workload_io(uint32_t pid) {
    if (pid != static_cast<uint32_t>(getpid())) return read_process_io(std::to_string(pid));
    const std::lock_guard lock(own_writes().mutex);
    std::optional<IoBytes> bytes = read_process_io("self");
    if (bytes) bytes->written = growth(own_writes().bytes, bytes->written);
    return bytes;
  }

  // Linux adds a child's bytes to the parent that waits for it. What was reported for the child must not count again.
  void hand_to_parent(const ProcessSet::Process& child) {
    const IoBytes bytes = reported_[child.pid];
    reported_.erase(child.pid);
    const auto parent = reported_.find(child.status.parent);
    if (parent == reported_.end()) return;
    parent->second.read += bytes.read;
    parent->second.written += bytes.written;
  }

  ProcessSet processes_;
  std::set<std::string> devices_;
  std::map<std::string, IoBytes> disks_;
  std::map<uint32_t, IoBytes> reported_;
  std::set<uint32_t> refused_;
  uint64_t previous_time_ = steady_now();
};

}  // namespace warpglass::profiler

namespace cupti_profiler {

struct DiskProfiler::State : warpglass::profiler::HostProbe<DiskProfilerConfig, warpglass::wire::DiskMetricsTrace,
                                                            warpglass::profiler::DiskSampler> {};

DiskProfiler::DiskProfiler() : state_(std::make_unique<State>()) {}
DiskProfiler::DiskProfiler(DiskProfiler&&) noexcept = default;
DiskProfiler& DiskProfiler::operator=(DiskProfiler&&) noexcept = default;
DiskProfiler::~DiskProfiler() = default;

void DiskProfiler::Configure(const DiskProfilerConfig& config) { state_->configure(config); }
void DiskProfiler::Start() { state_->start(); }
void DiskProfiler::SignalStop() { state_->signal_stop(); }
void DiskProfiler::Stop() { state_->stop(); }

}  // namespace cupti_profiler
