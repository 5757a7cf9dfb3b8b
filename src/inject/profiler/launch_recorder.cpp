// Loaded by CUDA into each process of `warpglass profile`: writes when each kernel ran, graph replays included.
// The counters are sampled from outside.

#include <cupti_activity.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>

#include "launch_pacer.h"
#include "profiler/command/launch_log.h"
#include "profiler/cuda/libraries.h"

namespace warpglass::profiler {
namespace {

class LaunchWriter {
 public:
  explicit LaunchWriter(const Path& folder) {
    create_folder(folder);
    // A process that replaces itself keeps its number, so never reuse a name.
    for (int serial = 0; file_ == nullptr; ++serial) {
      const Path path = folder / fmt::format("{}-{}.launches", getpid(), serial);
      file_ = std::fopen(path.c_str(), "wxe");
      if (file_ == nullptr && errno != EEXIST) throw Unavailable("cannot write " + path.string());
    }
    std::setvbuf(file_, nullptr, _IONBF, 0);  // so that a forked child has nothing to write again
    write(std::string(kLaunchLogHeader) + "\n");
  }

  void add_records(uint8_t* buffer, size_t bytes) {
    const std::lock_guard lock(mutex_);
    std::string text;
    for (CUpti_Activity* record = nullptr;
         CUPTI(cuptiActivityGetNextRecord)(buffer, bytes, &record) == CUPTI_SUCCESS;) {
      if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        const auto& device = *reinterpret_cast<const CUpti_ActivityDevice5*>(record);
        devices_[device.id] = uuid_text(device.uuid);
      } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        // Later versions of the record only add fields.
        add_launch(*reinterpret_cast<const CUpti_ActivityKernel9*>(record), text);
      }
    }
    write(text);
  }

  // CUPTI counts from 0 again after each answer.
  void add_dropped_records(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped) != CUPTI_SUCCESS || dropped == 0) return;
    const std::lock_guard lock(mutex_);
    write(fmt::format("{}\t{}\n", kDroppedRecordsMark, dropped));
  }

  const pid_t owner = getpid();
  std::mutex flush_mutex;
  bool exiting = false;

 private:
  void add_launch(const CUpti_ActivityKernel9& launch, std::string& text) {
    if (launch.start == 0 || launch.end < launch.start) return warn_of_missing_times();
    const std::string kernel = fmt::format("{}\t{},{},{}\t{},{},{}\t{}", devices_[+launch.deviceId], +launch.gridX,
                                           +launch.gridY, +launch.gridZ, +launch.blockX, +launch.blockY, +launch.blockZ,
                                           launch.name != nullptr ? launch.name : "?");
    const auto [entry, is_new] = kernels_.try_emplace(kernel, kernels_.size());
    if (is_new) text += fmt::format("#kernel\t{}\t{}\n", entry->second, kernel);
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", +launch.start, +launch.end, entry->second, +launch.streamId,
                        +launch.graphId, +launch.correlationId);
  }

  void warn_of_missing_times() {
    if (std::exchange(lacked_times_, true)) return;
    std::fputs(
        "warpglass: some launches are left out: they had not finished, or CUPTI had no GPU memory to time them\n",
        stderr);
  }

  void write(const std::string& text) {
    if (failed_ || std::fwrite(text.data(), 1, text.size(), file_) == text.size()) return;
    failed_ = true;
    std::fputs("warpglass: cannot write the kernel launches; the later ones are left out\n", stderr);
  }

  std::FILE* file_ = nullptr;
  bool failed_ = false;
  bool lacked_times_ = false;
  std::mutex mutex_;
  std::map<uint32_t, std::string> devices_;
  std::unordered_map<std::string, size_t> kernels_;
};

LaunchWriter* writer = nullptr;  // never destroyed: CUPTI calls back during exit

void lend_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *bytes = size_t{1} << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t, size_t used_bytes) {
  try {
    writer->add_records(buffer, used_bytes);
    writer->add_dropped_records(context, stream);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpglass: some kernel launches are left out: %s\n", error.what());
  }
  std::free(buffer);
}

void flush_records(bool exiting) {
  if (writer->owner != getpid()) return;
  const std::lock_guard lock(writer->flush_mutex);
  if (writer->exiting) return;
  writer->exiting = exiting;
  CUPTI(cuptiActivityFlushAll)(exiting ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  writer->add_dropped_records(nullptr, 0);  // there may have been no buffer to report them with
}

void flush_every_second() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  for (;;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    flush_records(false);
  }
}

void start_recording(const char* folder) {
  writer = new LaunchWriter(folder);
  require(CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, take_buffer), "attach to CUPTI");
  require(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_DEVICE), "attach to CUPTI");
  require(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "attach to CUPTI");
  std::atexit([] { flush_records(true); });
  std::thread(flush_every_second).detach();
  pace_launches(folder);
}

}  // namespace
}  // namespace warpglass::profiler

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic<bool> started = false;
  const char* const folder = std::getenv(warpglass::profiler::kLaunchesVariable);
  try {
    if (folder != nullptr && !started.exchange(true)) warpglass::profiler::start_recording(folder);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpglass: kernel launches are not recorded: %s\n", error.what());
  }
  return 1;
}
