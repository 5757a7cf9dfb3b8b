// A Kineto child profiler that takes its events from Python. Kineto has no stable ABI, so library.py compiles this
// against the installed PyTorch; it uses nothing else of Warpglass.
#include <kineto/libkineto.h>
#include <kineto/output_base.h>

namespace {

namespace kineto = libkineto;

enum Phase : int { kStart, kStop, kCollect };
// Told of each phase, and whether PyTorch asked for the kernels of a device.
using Notify = void (*)(int phase, int traces_device);

// In the order of device.Kind.
constexpr kineto::ActivityType kTypes[] = {kineto::ActivityType::PRIVATEUSE1_RUNTIME,
                                           kineto::ActivityType::CONCURRENT_KERNEL, kineto::ActivityType::GPU_MEMCPY,
                                           kineto::ActivityType::GPU_MEMSET, kineto::ActivityType::GPU_USER_ANNOTATION};
constexpr int kLaunch = 0;
constexpr int kNote = 4;

// The operators and record_function ranges that are open on this thread.
thread_local std::vector<uint64_t> open_operators;

// Where events go while Python is asked for them.
struct Collection {
  kineto::ActivityLogger& logger;
  const kineto::getLinkedActivityCallback& find_operator;
  kineto::CpuTraceBuffer& buffer;
  int64_t start_ns;
};
thread_local Collection* collection = nullptr;

class Session : public kineto::IActivityProfilerSession {
 public:
  Session(Notify notify, bool traces_device) : notify_(notify), traces_device_(traces_device) {}

  void start() override {
    open_operators.clear();
    notify_(kStart, traces_device_);
  }
  void stop() override { notify_(kStop, traces_device_); }

  void processTrace(kineto::ActivityLogger& logger) override { processTrace(logger, nullptr, 0, 0); }
  void processTrace(kineto::ActivityLogger& logger, kineto::getLinkedActivityCallback find_operator, int64_t start_ns,
                    int64_t) override {
    Collection current = {logger, find_operator, *buffer_, start_ns};
    collection = &current;
    notify_(kCollect, traces_device_);
    collection = nullptr;
  }

  // Tracks are named through the logger: a DeviceInfo from here would cost the real GPUs their labels.
  std::unique_ptr<kineto::DeviceInfo> getDeviceInfo() override { return nullptr; }
  std::vector<kineto::ResourceInfo> getResourceInfos() override { return {}; }
  std::unique_ptr<kineto::CpuTraceBuffer> getTraceBuffer() override { return std::move(buffer_); }
  std::vector<std::string> errors() override { return {}; }

  void pushCorrelationId(uint64_t id) override { open_operators.push_back(id); }
  void popCorrelationId() override {
    if (!open_operators.empty()) open_operators.pop_back();
  }
  void pushUserCorrelationId(uint64_t id) override { pushCorrelationId(id); }
  void popUserCorrelationId() override { popCorrelationId(); }

 private:
  Notify notify_;
  bool traces_device_;
  std::unique_ptr<kineto::CpuTraceBuffer> buffer_ = std::make_unique<kineto::CpuTraceBuffer>();
};

class Profiler : public kineto::IActivityProfiler {
 public:
  using Types = std::set<kineto::ActivityType>;

  explicit Profiler(Notify notify) : notify_(notify) {}

  const std::string& name() const override { return name_; }
  const Types& availableActivities() const override { return types_; }

  std::unique_ptr<kineto::IActivityProfilerSession> configure(const Types& wanted, const kineto::Config&) override {
    return std::make_unique<Session>(notify_, wanted.contains(kineto::ActivityType::CONCURRENT_KERNEL));
  }
  std::unique_ptr<kineto::IActivityProfilerSession> configure(int64_t, int64_t, const Types& wanted,
                                                              const kineto::Config& config) override {
    return configure(wanted, config);
  }

 private:
  Notify notify_;
  std::string name_ = "warpglass";
  Types types_ = {std::begin(kTypes), std::end(kTypes)};
};

}  // namespace

extern "C" {

// library.py looks for this text in the file before it loads it.
extern const char warpglass_stamp[];
const char warpglass_stamp[] = WARPGLASS_STAMP;

void warpglass_register(Notify notify) {
  kineto::api().registerProfilerFactory([=] { return std::make_unique<Profiler>(notify); });
}

uint64_t warpglass_current_operator() { return open_operators.empty() ? 0 : open_operators.back(); }

// The rest may be called only during kCollect.

int64_t warpglass_start_ns() { return collection->start_ns; }

void warpglass_name_device(int32_t device, const char* name) {
  collection->logger.handleDeviceInfo({device, device, name, name}, collection->start_ns);
}

void warpglass_name_stream(int32_t device, int32_t stream, const char* name) {
  // The order of these fields changed in PyTorch 2.13, and their names did not.
  kineto::ResourceInfo info = {0, 0, 0, name};
  info.deviceId = device;
  info.id = info.sortIndex = stream;
  collection->logger.handleResourceInfo(info, collection->start_ns);
}

// `details` holds a key and a JSON value, again and again.
void warpglass_add_event(int kind, const char* name, int64_t start_ns, int64_t end_ns, int32_t device, int32_t stream,
                         uint32_t flow, uint64_t operator_id, const char* const* details, size_t detail_words) {
  static const kineto::TraceSpan span(0, 0, "warpglass");
  collection->buffer.emplace_activity(span, kTypes[kind], name);
  kineto::GenericTraceActivity& activity = *collection->buffer.activities.back();
  activity.startTime = start_ns;
  activity.endTime = end_ns;
  activity.device = device;
  activity.resource = activity.threadId = stream;
  if (flow != 0) {
    activity.id = activity.flow.id = flow;
    activity.flow.type = kineto::kLinkAsyncCpuGpu;
    activity.flow.start = kind == kLaunch;
  }
  if (operator_id != 0 && collection->find_operator) activity.linked = collection->find_operator(operator_id);
  for (size_t at = 0; at + 1 < detail_words; at += 2) activity.addMetadata(details[at], details[at + 1]);
  // PyTorch then leaves it out of events() and key_averages().
  if (kind == kNote) activity.addMetadata("hidden", 1);
  collection->logger.handleActivity(activity);
}
}
