#include "capture/session.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/capture_progress.h"
#include "capture/interruption.h"
#include "capture/lean_recording.h"
#include "capture/omitted.h"
#include "gpu/gpu_file.h"

namespace warpglass {
namespace {

constexpr size_t kMostSummaryLines = 20;
constexpr int kHopper = 90;
constexpr uint32_t kSmsInGpc = 16;

Path claim_process_folder(const Path& capture_folder) {
  create_folder(capture_folder);
  for (int number = 1;; ++number) {
    Path folder = capture_folder / fmt::format("{}{}", kProcessFolderPrefix, number);
    std::error_code error;
    if (std::filesystem::create_directory(folder, error)) return folder;
    if (error && error != std::errc::file_exists)
      throw InputError("cannot create the folder {}: {}", folder.string(), error.message());
  }
}

// It waits for other GPUs, which may in turn be waiting for this process.
bool is_collective(const std::string& kernel) {
  const std::string name = plain_kernel_name(kernel);
  // ncclSym covers ncclSymDevKernel and ncclSymkDevKernel.
  return name.starts_with("ncclDevKernel") || name.starts_with("ncclKernel") || name.starts_with("ncclSym");
}

std::string not_hopper(const DeviceInfo& device) {
  return fmt::format("{} is sm_{}, and only Hopper (sm_90) can be captured", device.name, device.architecture);
}

}  // namespace

CaptureSession::CaptureSession(CaptureSettings settings)
    : settings_(std::move(settings)),
      selection_(settings_),
      folder_(claim_process_folder(settings_.folder)),
      progress_(std::make_shared<CaptureProgress>(settings_)),
      lean_(settings_.is_lean ? std::make_shared<LeanRecorder>(settings_.limits) : nullptr) {
  summary_.processes = 1;
  summary_.unfinished_processes = 1;
  publish();
}

const char* CaptureSession::why_full() const {
  if (is_interrupted()) return kInterruptedReason;
  return summary_.saved() >= settings_.most_launches ? "past the limit on launches" : out_of_room_;
}

std::optional<CaptureSession::Choice> CaptureSession::consider(const std::string& kernel, const Scope& scope) {
  const char* reason = selection_.consider(kernel, scope);
  summary_.seen = selection_.launches_seen();
  if (reason == nullptr) reason = why_full();
  if (reason == nullptr && is_collective(kernel)) reason = "NCCL kernels talk to other GPUs";
  if (reason == nullptr) return Choice{summary_.seen, kernel, scope.tag(), scope.torch_operator()};
  count(summary_.skipped[reason]);
  return std::nullopt;
}

const GpuConfig& CaptureSession::gpu_like(const DeviceInfo& device, uint32_t share) {
  std::unique_ptr<GpuConfig>& gpu = gpus_[{device.ordinal, share}];
  if (gpu) return *gpu;
  const char* const preset = device.name.find("H200") != std::string::npos ? "h200" : "h100";
  const int sms = share != 0 ? static_cast<int>(share) : device.sms;
  std::vector<std::string> changes;
  if (load_gpu(preset).chip.sms != sms) changes = {fmt::format("chip.sms={}", sms), "chip.gpc_sms=[]"};
  // Spread over every GPC, a small share would have no room for a cluster.
  if (share != 0) changes.push_back(fmt::format("chip.gpcs={}", std::max(share / kSmsInGpc, 1U)));
  gpu = std::make_unique<GpuConfig>(load_gpu(preset, changes));
  return *gpu;
}

bool CaptureSession::Started::needs_result() const { return !lean || lean->is_checked(); }

void CaptureSession::expect(uint64_t launches) { progress_->expect(summary_.saved() + launches); }

void CaptureSession::show_progress(double fraction_of_launch) {
  using Seconds = std::chrono::duration<double>;
  const CaptureProgress::State state = {Seconds(busy_ + (Clock::now() - busy_since_)).count(), summary_.saved(),
                                        summary_.stored_bytes};
  std::fputs(progress_->lines(state, Seconds(busy_).count(), fraction_of_launch).c_str(), stderr);
}

std::optional<CaptureSession::Started> CaptureSession::start(const Choice& choice, Device& device,
                                                             const std::function<Snapshot()>& prepare,
                                                             const std::function<void()>& catch_up) {
  // A graph's launches are all chosen before the first is saved.
  if (const char* const reason = why_full()) {
    ++summary_.skipped[reason];
    return std::nullopt;
  }
  busy_since_ = Clock::now();
  show_progress(0);
  std::optional<Started> started;
  try {
    const InterruptionWatch watch;
    if (device.info().architecture != kHopper) throw InputError("{}", not_hopper(device.info()));
    Snapshot launch = prepare();
    const GpuConfig& gpu = gpu_like(device.info(), launch.header.sms);
    launch.header.kernel = choice.kernel;
    launch.header.tag = choice.tag;
    launch.header.torch_operator = choice.torch_operator;
    const ProgressCallback progress = [this](double fraction) {
      throw_if_interrupted();
      show_progress(fraction);
    };
    if (lean_) {
      started = Started{choice, &device, nullptr, lean_->start(launch, device, gpu, catch_up, progress)};
    } else {
      catch_up();
      started = Started{choice, &device,
                        std::make_unique<Recording>(std::move(launch), device, gpu, settings_.limits, progress)};
    }
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  busy_ += Clock::now() - busy_since_;
  return started;
}

bool CaptureSession::finish_at(const Node* place, Started started, const std::function<void()>& wait) {
  busy_since_ = Clock::now();
  bool saved = false;
  try {
    const InterruptionWatch watch;
    wait();
    saved = save(started, place);
  } catch (const std::exception& error) {
    // Where the GPU faults, it seldom says at which instruction.
    const std::string cause = started.lean ? started.lean->note.detail : started.recording->failure().value_or("");
    give_up(cause.empty() ? error.what()
                          : fmt::format("{}; in the emulator, launch {} failed too: {}", error.what(),
                                        started.choice.number - 1, cause.substr(0, cause.find('\n'))));
  }
  busy_ += Clock::now() - busy_since_;
  if (started.needs_result() || Clock::now() - last_published_ > std::chrono::seconds(1)) publish();
  return saved;
}

bool CaptureSession::write(const DeviceInfo& device,
                           const std::function<std::optional<uint64_t>(CaptureWriter&, uint64_t)>& add) {
  try {
    std::unique_ptr<CaptureWriter>& writer = writers_[device.ordinal];
    if (!writer) {
      writer = std::make_unique<CaptureWriter>(folder_ / fmt::format("gpu-{}", device.ordinal),
                                               CapturedGpu{device.name, static_cast<uint32_t>(device.sms)},
                                               settings_.is_lean);
    }
    if (const std::optional<uint64_t> bytes = add(*writer, settings_.most_bytes - summary_.stored_bytes)) {
      summary_.stored_bytes += *bytes;
      return true;
    }
    out_of_room_ = "past the size budget (--max-size)";
  } catch (const std::exception& error) {
    out_of_room_ = "the capture could not be written";
    ++summary_.failed;
    report_problem(fmt::format("{}; the program carries on uncaptured", error.what()));
  }
  return false;
}

bool CaptureSession::save(const Started& started, const Node* place) {
  const int threads = static_cast<int>(settings_.limits.threads);
  RecordedLaunch recorded;
  if (started.lean) {
    lean_->finish(*started.lean);
    summary_.lean = lean_->counts();
    recorded = {.note = started.lean->note, .touches_peer = started.lean->touches_peer};
  } else {
    recorded = started.recording->finish();
  }
  CaptureNote& note = recorded.note;
  note.number = started.choice.number;
  const bool written = write(started.device->info(), [&](CaptureWriter& writer, uint64_t room) {
    return started.lean ? writer.add(note, started.lean->lean, room, threads, place)
                        : writer.add(note, recorded.snapshot, recorded.result, room, threads, place);
  });
  if (!written) {
    ++summary_.skipped[out_of_room_];
    return false;
  }
  if (recorded.touches_peer) omit(omitted::kPeerLaunches);
  summary_.touched_bytes += started.lean ? started.lean->lean.work.bytes : recorded.snapshot.memory_bytes();
  ++summary_.checks[note.check];
  if (is_fault(note.check) && summary_.faults.size() < kMostSummaryLines) {
    summary_.faults.push_back(fmt::format("launch {} of its process, {}, is {}: {}", note.number - 1,
                                          plain_kernel_name(started.choice.kernel), note.check,
                                          note.detail.substr(0, note.detail.find('\n'))));
  }
  return true;
}

bool CaptureSession::consider_transfer(NodeKind kind, const Scope& scope) {
  const char* const reason = selection_.consider_other_work(scope);
  if (reason != nullptr) skip_transfer(kind, reason);
  return reason == nullptr;
}

bool CaptureSession::save_transfer(const DeviceInfo& device, const Node& node) {
  const auto add = [&](CaptureWriter& writer, uint64_t room) { return writer.add(node, room); };
  if (device.architecture != kHopper) {
    skip_transfer(node.kind, not_hopper(device));
  } else if (why_full() != nullptr || !write(device, add)) {
    skip_transfer(node.kind, why_full());
  } else {
    count(node.kind == NodeKind::copy ? summary_.copies : summary_.memsets);
    return true;
  }
  return false;
}

void CaptureSession::skip_transfer(NodeKind kind, std::string_view reason) {
  omit(fmt::format("{} skipped: {}", kind == NodeKind::copy ? "copies" : "memsets", reason));
}

void CaptureSession::omit(const std::string& what) { count(summary_.omitted[what]); }

void CaptureSession::omit_if_wanted(const std::string& what, const Scope& scope) {
  if (selection_.consider_other_work(scope) == nullptr && why_full() == nullptr) omit(what);
}

void CaptureSession::count(uint64_t& counter) {
  if (++counter == 1 || Clock::now() - last_published_ > std::chrono::seconds(1)) publish();
}

void CaptureSession::give_up(const std::string& reason, uint64_t launches) {
  summary_.failed += launches;
  const bool has_room = summary_.skipped.size() < kMostSummaryLines || summary_.skipped.contains(reason);
  summary_.skipped[has_room ? reason : "other failures"] += launches;
  publish();
}

void CaptureSession::report_problem(const std::string& text) {
  std::vector<std::string>& problems = summary_.problems;
  if (problems.size() >= kMostSummaryLines || std::find(problems.begin(), problems.end(), text) != problems.end())
    return;
  problems.push_back(text);
  std::fprintf(stderr, "warpglass: %s\n", printable(text).c_str());
  publish();
}

void CaptureSession::add_hint(const std::string& text) {
  if (std::count(summary_.hints.begin(), summary_.hints.end(), text) == 0) summary_.hints.push_back(text);
}

void CaptureSession::save_graph(std::string_view dot) {
  write_file(graph_file(folder_, graphs_ + 1), dot);
  ++graphs_;
}

bool CaptureSession::should_stop() const {
  return settings_.stops && !is_interrupted() && (why_full() != nullptr || selection_.exhausted());
}

void CaptureSession::publish() {
  if (is_interrupted()) report_problem("interrupted; the launches saved so far are whole, and no more are captured");
  last_published_ = Clock::now();
  summary_.milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(busy_).count();
  try {
    write_summary(folder_, summary_);
  } catch (const std::exception& error) {
    report_problem(error.what());  // which returns at once when the same happens to its own update
  }
}

void CaptureSession::close() {
  summary_.unfinished_processes = 0;
  for (const std::string& hint : selection_.hints()) add_hint(hint);
  publish();
  if (settings_.prints_summary) std::fputs(describe_capture(summary_, folder_).c_str(), stderr);
}

}  // namespace warpglass
