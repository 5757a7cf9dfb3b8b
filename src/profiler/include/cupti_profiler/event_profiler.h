#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "export.h"

namespace cupti_profiler {

struct EventProfilerConfig {
  uint64_t flushIntervalMs = 5000;
  std::string outputFile = "events.pb";
};

// Named regions and instants, from any thread. Those outside Start and Stop are not recorded.
class CUPTI_PROFILER_EXPORT EventTracker {
 public:
  enum class Domain { GENERIC, GPU };

  virtual ~EventTracker() = default;

  virtual size_t BeginRegion(const std::string& name) = 0;
  virtual void EndRegion(size_t id) = 0;
  virtual void MarkEvent(const std::string& name) = 0;
  // For the GPU tracker, before its first use: the cudaStream_t whose execution it times. Waits for that stream.
  virtual void SetStream(void* stream) = 0;
  virtual Domain GetDomain() const = 0;
};

class CUPTI_PROFILER_EXPORT EventProfiler {
 public:
  EventProfiler();
  EventProfiler(EventProfiler&&) noexcept;
  EventProfiler& operator=(EventProfiler&&) noexcept;
  ~EventProfiler();

  void Configure(const EventProfilerConfig& config);
  void Start();
  void SignalStop();  // returns at once
  void Stop();        // waits for the GPU to pass the last mark

  EventTracker& GetGenericTracker();
  EventTracker& GetGpuTracker();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupti_profiler
