#pragma once

#include "model/device.h"
#include "run/run.h"

namespace warpglass {

// A device that runs one workload after another. Each follows the node that ended last, and counts time from its end.
struct LastingDevice {
  LastingDevice(const GpuConfig& gpu, const RunOptions& options) : device(gpu, options.threads, options.simulation) {}

  struct End {
    NodeId node;
    double nanoseconds;  // on the device's clock
  };

  TimedDevice device;
  std::optional<End> last_end;
};

}  // namespace warpglass
