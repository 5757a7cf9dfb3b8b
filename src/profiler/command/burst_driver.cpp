#include "profiler/command/burst_driver.h"

#include <algorithm>
#include <thread>

#include "profiler/command/launch_log.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {

BurstDriver::BurstDriver(Path launches_folder, std::vector<GpuProbe*> probes)
    : folder_(std::move(launches_folder)), probes_(std::move(probes)) {
  for (const GpuProbe* probe : probes_) burst_ns_ = std::min(burst_ns_, probe->longest_burst_ns());
  warn(fmt::format("sampling in bursts of {:.0f} ms; launches wait while each is decoded", burst_ns_ / 1e6));
  create_folder(folder_);
  gate_.emplace(folder_ / kGateFile, LaunchGate::Role::keeper);
  ticker_.start(kMillisecond, [this](bool last) {
    try {
      if (!last && gate_->someone_waits()) take_burst();
    } catch (...) {
      gate_.reset();
      throw;
    }
  });
}

void BurstDriver::take_burst() {
  const std::chrono::nanoseconds half(burst_ns_ / 2);
  for (GpuProbe* probe : probes_) probe->begin_burst();
  const uint64_t start = wall_now();
  gate_->set_open(true);
  std::this_thread::sleep_for(half);
  gate_->set_open(false);
  std::this_thread::sleep_for(half);
  bursts_.push_back({start, wall_now()});
  for (GpuProbe* probe : probes_) probe->stop_sampling();
  for (GpuProbe* probe : probes_) probe->end_burst();
}

void BurstDriver::finish() {
  ticker_.stop();
  gate_.reset();
  std::filesystem::remove(folder_ / kGateFile);
  const std::vector<LoggedLaunch> launches = read_launch_logs(folder_).launches;
  const auto missed = std::count_if(launches.begin(), launches.end(), [&](const LoggedLaunch& launch) {
    const auto burst =
        std::partition_point(bursts_.begin(), bursts_.end(), [&](Burst b) { return b.end < launch.end; });
    return burst == bursts_.end() || burst->start > launch.start + kMillisecond;
  });
  if (missed == 0) return;
  warn(fmt::format("{} of {} kernels outlasted their burst; sample less often, or raise hw_buffer_size and max_samples",
                   missed, launches.size()));
}

}  // namespace warpglass::profiler
