#pragma once

#include <cupti_profiler/gpu_profiler.h>

#include <optional>

// All that the profiler needs from CUDA. cuda/ supplies it, or without_cuda.cpp. The functions throw Unavailable if the
// machine is at fault, and InputError if the request is.
namespace warpglass::profiler {

struct DeviceFacts {
  std::string name;
  std::string chip;
  std::string uuid;
  uint32_t sm_count = 0;
  double dram_gigabytes_per_second = 0;
  double pcie_bytes_per_second = 0;  // one direction, as is the next; 0 if unknown
  double nvlink_bytes_per_second = 0;
};

struct CounterSample {
  uint64_t start = 0;  // on the wall clock
  uint64_t end = 0;
  std::vector<double> values;
};

// Decoding one sample takes CUPTI up to 50 us. Samples that come faster are taken in bursts, and decoded in between.
inline constexpr uint64_t kFastestContinuousHz = 20'000;

// One device's sampling hardware. Calls must not overlap.
class CounterSource {
 public:
  virtual ~CounterSource() = default;

  virtual void start() = 0;
  virtual void stop() = 0;
  // The samples since the last call. One that is only a point in time marks where sampling began or began again.
  virtual std::vector<CounterSample> decode() = 0;
  // Lets other tools have the hardware, until the next start.
  virtual void release() = 0;

  DeviceFacts facts;
  std::vector<std::string> metrics;
  uint64_t decode_period_ns = 0;  // with bursts, the longest that one may last
};

// `config` has its defaults filled in.
std::unique_ptr<CounterSource> open_counter_source(const cupti_profiler::ProfilerConfig& config);

int count_gpus();
std::string chip_of(int device);

struct MetricDescription {
  std::string name;
  std::string meaning;
  std::vector<std::string> suffixes;
};

// These two need CUPTI, but no GPU.
std::vector<MetricDescription> describe_metrics(const std::string& chip);
void check_metrics(const std::string& chip, const std::vector<std::string>& metrics);

// A point in a stream's work.
class StreamMark {
 public:
  virtual ~StreamMark() = default;
  // When the GPU passed it, on the host's steady clock; absent if it has not yet.
  virtual std::optional<uint64_t> time(bool wait) = 0;
};

class StreamTimer {
 public:
  virtual ~StreamTimer() = default;
  // `since` is an earlier mark from which the distance should be exact, or null.
  virtual std::shared_ptr<StreamMark> mark(const StreamMark* since) = 0;
  // To be called now and then, so that times stay precise in a long run.
  virtual void renew_anchor() = 0;
};

std::shared_ptr<StreamTimer> open_stream_timer(void* stream);

void* create_stream();
void destroy_stream(void* stream);

}  // namespace warpglass::profiler
