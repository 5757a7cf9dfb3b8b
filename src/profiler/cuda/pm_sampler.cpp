#include <cupti_pmsampling.h>

#include <algorithm>
#include <future>
#include <span>
#include <thread>

#include "profiler/cuda/cupti_clock.h"
#include "profiler/cuda/cupti_params.h"
#include "profiler/cuda/device.h"
#include "profiler/cuda/libraries.h"
#include "profiler/cuda/metric_plan.h"
#include "profiler/support/clock.h"
#include "profiler/support/own_cost.h"

namespace warpglass::profiler {
namespace {

std::vector<uint8_t> read_counter_availability(size_t device) {
  auto query = CUPTI_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = device);
  require(CUPTI(cuptiPmSamplingGetCounterAvailability)(&query), "reach the GPU's counters");
  std::vector<uint8_t> image(query.counterAvailabilityImageSize);
  query.pCounterAvailabilityImage = image.data();
  require(CUPTI(cuptiPmSamplingGetCounterAvailability)(&query), "reach the GPU's counters");
  return image;
}

class PmSampler : public CounterSource {
 public:
  explicit PmSampler(const cupti_profiler::ProfilerConfig& config)
      : device_(config.deviceIndex),
        interval_ns_(kSecond / config.samplingFrequencyHz),
        buffer_bytes_(config.hwBufferSize) {
    facts = read_device_facts(config.deviceIndex);
    availability_ = read_counter_availability(device_);
    plan_ = plan_metrics(facts.chip, availability_, config.metrics);
    metrics = plan_.metrics;
    names_ = c_strings(metrics);
    acquire();
    // A decode discards what finds no slot in the image, and clearing a slot takes 10 us. So there is room for a late
    // decode, and no more.
    if (config.samplingFrequencyHz > kFastestContinuousHz) {
      // A sample is no larger in the hardware's buffer than in the image.
      slots_ = std::clamp<uint64_t>(buffer_bytes_ / (image_bytes(1000) / 1000), 1, config.maxSamples);
      decode_period_ns = slots_ * interval_ns_ * 7 / 8;
    } else {
      constexpr uint64_t kHeadroom = 8;
      const uint64_t asked_period = config.decodeIntervalMs * kMillisecond;
      slots_ = std::min(config.maxSamples, kHeadroom * asked_period / interval_ns_ + 64);
      decode_period_ns = std::clamp(slots_ * interval_ns_ / kHeadroom, kMillisecond, asked_period);
    }
    size_image();
  }

  void start() override {
    if (!sampler_) {
      acquire();
      size_image();
    }
    auto start = CUPTI_PARAMS(CUpti_PmSampling_Start_Params, .pPmSamplingObject = sampler_.get());
    require(CUPTI(cuptiPmSamplingStart)(&start), "start sampling");
    sampling_ = awaiting_first_ = true;
  }

  void stop() override {
    auto stop = CUPTI_PARAMS(CUpti_PmSampling_Stop_Params, .pPmSamplingObject = sampler_.get());
    if (std::exchange(sampling_, false)) require(CUPTI(cuptiPmSamplingStop)(&stop), "stop sampling");
  }

  void release() override { sampler_.reset(); }

  std::vector<CounterSample> decode() override {
    if (!sampler_) return {};
    auto decoded = CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler_.get(),
                                .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    const CUptiResult result = CUPTI(cuptiPmSamplingDecodeData)(&decoded);
    if (decoded.overflow != 0 || result == CUPTI_ERROR_OUT_OF_MEMORY) {
      // All that the hardware's buffer held is lost, and it delivers nothing until it is set up again.
      const bool resume = sampling_;
      stop();
      release();
      if (resume) start();
      return {};
    }
    require(result, "decode the GPU's samples");

    auto info = CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, .pCounterDataImage = image_.data(),
                             .counterDataImageSize = image_.size());
    require(CUPTI(cuptiPmSamplingGetCounterDataInfo)(&info), "decode the GPU's samples");
    std::vector<CounterSample> samples(info.numCompletedSamples);
    evaluate(samples);
    clear_image();
    // The first sample reaches back to long before the start, and so does one after an overrun.
    for (CounterSample& sample : samples) {
      const bool stretched = sample.end - sample.start > 64 * interval_ns_;
      if (sample.start != 0 && (std::exchange(awaiting_first_, false) || stretched)) sample.start = sample.end;
    }
    return samples;
  }

 private:
  void acquire() {
    auto enable = CUPTI_PARAMS(CUpti_PmSampling_Enable_Params, .deviceIndex = device_);
    auto* const disable = CUPTI(cuptiPmSamplingDisable);
    require(CUPTI(cuptiPmSamplingEnable)(&enable), "reserve the GPU's counters");
    sampler_.reset(enable.pPmSamplingObject, [disable](CUpti_PmSampling_Object* sampler) {
      auto which = CUPTI_PARAMS(CUpti_PmSampling_Disable_Params, .pPmSamplingObject = sampler);
      disable(&which);
    });
    // These chips count only cycles, of a clock near 1 GHz. Each sample has its own timestamps either way.
    const bool has_timer = !facts.chip.starts_with("TU") && facts.chip != "GA100";
    auto setup = CUPTI_PARAMS(CUpti_PmSampling_SetConfig_Params, .pPmSamplingObject = sampler_.get(),
                              .configSize = plan_.image.size(), .pConfig = plan_.image.data(),
                              .hardwareBufferSize = buffer_bytes_, .samplingInterval = interval_ns_,
                              .triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                                       : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
    require(CUPTI(cuptiPmSamplingSetConfig)(&setup), "set up sampling");
  }

  // CUPTI remembers the last number that it was asked about, and lays images out for it.
  size_t image_bytes(uint64_t slots) {
    auto size = CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, .pPmSamplingObject = sampler_.get(),
                             .pMetricNames = names_.data(), .numMetrics = names_.size(),
                             .maxSamples = static_cast<uint32_t>(slots));
    require(CUPTI(cuptiPmSamplingGetCounterDataSize)(&size), "set up sampling");
    return size.counterDataSize;
  }

  void size_image() {
    image_.resize(image_bytes(slots_));
    clear_image();
  }

  void clear_image() {
    auto clear = CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, .pPmSamplingObject = sampler_.get(),
                              .counterDataSize = image_.size(), .pCounterData = image_.data());
    require(CUPTI(cuptiPmSamplingCounterDataImageInitialize)(&clear), "set up sampling");
  }

  void evaluate(std::span<CounterSample> samples) {
    clock_.compare();
    for (size_t index = 0; index < samples.size(); ++index) {
      auto times =
          CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, .pPmSamplingObject = sampler_.get(),
                       .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size(), .sampleIndex = index);
      if (CUPTI(cuptiPmSamplingCounterDataGetSampleInfo)(&times) != CUPTI_SUCCESS) continue;
      samples[index].start = clock_.to_wall(times.startTimestamp);
      samples[index].end = clock_.to_wall(times.endTimestamp);
    }
    // Turning counters into metrics is the slow part, so a large batch is shared out.
    constexpr size_t kSamplesPerThread = 600;
    const size_t most_threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
    const size_t threads = std::min(samples.size() / kSamplesPerThread + 1, most_threads);
    while (hosts_.size() < threads) hosts_.push_back(open_metric_host(facts.chip, availability_));
    std::vector<std::future<void>> helpers;
    for (size_t share = 1; share < threads; ++share) {
      helpers.push_back(std::async(std::launch::async, [=, this] {
        const OwnThread accounted;
        evaluate_share(samples, share, threads);
      }));
    }
    evaluate_share(samples, 0, threads);
    for (std::future<void>& helper : helpers) helper.get();
  }

  void evaluate_share(std::span<CounterSample> samples, size_t share, size_t shares) {
    for (size_t index = samples.size() * share / shares; index < samples.size() * (share + 1) / shares; ++index) {
      CounterSample& sample = samples[index];
      if (sample.start == 0) continue;
      sample.values.resize(names_.size());
      auto request = CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = hosts_[share].get(),
                                  .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size(),
                                  .rangeIndex = index, .ppMetricNames = names_.data(), .numMetrics = names_.size(),
                                  .pMetricValues = sample.values.data());
      if (CUPTI(cuptiProfilerHostEvaluateToGpuValues)(&request) != CUPTI_SUCCESS) sample.start = 0;
    }
  }

  size_t device_;
  uint64_t interval_ns_;
  uint64_t buffer_bytes_;
  uint64_t slots_ = 0;
  std::vector<uint8_t> availability_;
  MetricPlan plan_;  // CUPTI keeps a pointer to its image
  std::vector<const char*> names_;
  std::vector<MetricHost> hosts_;
  std::vector<uint8_t> image_;
  CuptiClock clock_;
  bool sampling_ = false;
  bool awaiting_first_ = false;
  std::shared_ptr<CUpti_PmSampling_Object> sampler_;
};

}  // namespace

std::unique_ptr<CounterSource> open_counter_source(const cupti_profiler::ProfilerConfig& config) {
  return std::make_unique<PmSampler>(config);
}

}  // namespace warpglass::profiler
