#include "profiler/gpu/metric_sets.h"

#include "base/error.h"

namespace warpglass::profiler {

std::vector<std::string> default_metrics() {
  return {"sm__cycles_elapsed.avg", "sm__cycles_active.avg",
          "sm__warps_active.avg",   "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
          "dram__sectors_read.sum", "dram__sectors_write.sum",
          "lts__t_sectors.sum",     "pcie__read_bytes.sum",
          "pcie__write_bytes.sum",  "nvlrx__bytes.sum",
          "nvltx__bytes.sum"};
}

std::vector<std::string> base_metrics() {
  return {"sm__cycles_elapsed.avg", "sm__inst_executed.sum", "sm__pipe_tensor_cycles_active_realtime.sum"};
}

std::vector<std::string> group_metrics(const std::string& group) {
  if (group == "gpc" || group == "fbp" || group == "hub") {
    const std::string share = "lts__average_t_sector_srcnode_" + group + "_aperture_device_op_";
    return {"lts__t_sectors.sum", share + "read.pct", share + "write.pct"};
  }
  std::vector<std::string> metrics = {"dram__sectors_read.sum", "dram__sectors_write.sum", "dram__sectors.sum"};
  if (group == "nvlink") {
    metrics.insert(metrics.end(), {"nvlrx__bytes.sum", "nvltx__bytes.sum"});
  } else if (group != "dram") {
    throw InputError("unknown metric group '{}'; the groups are gpc, fbp, hub, dram and nvlink", group);
  }
  return metrics;
}

}  // namespace warpglass::profiler
