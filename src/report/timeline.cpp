#include "report/timeline.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "report/text_report.h"

namespace warpglass {
namespace {

constexpr size_t kMostSpans = 300000;

// Perfetto sorts tracks by these numbers, and shows a process as a group.
enum Process { kKernels = 1, kChosenSm = 2, kFirstSm = 10 };
enum Track { kLeftOut = 1, kTensorCores = 2, kFirstBlockSlot = 1000, kFirstCopyLane = 4000 };
constexpr int kTracksPerProcess = 200000;

std::string json_string(std::string_view text) { return std::string(trim(dump_json(Json(text), -1))); }

class TimelineWriter {
 public:
  TimelineWriter(const GpuConfig& gpu, AtomicFile& file) : gpu_(gpu), file_(file) {
    file_.write(R"({"displayTimeUnit":"ns","otherData":{"timeline":1},"traceEvents":[)");
  }

  void add(const KernelResult& kernel) {
    kernel_ = &kernel;
    const KernelTiming& timing = *kernel.timing;
    const std::string details = fmt::format(R"(,"launch":{},"layer":{})", kernel.index, json_string(kernel.header.tag));
    const Span whole = {.end = static_cast<uint32_t>(timing.start_cycle + timing.cycles)};
    slice({kKernels, "Kernels", 1, "kernel"}, short_kernel_name(kernel.header.kernel), whole, details);

    // A slice must come after those that enclose it.
    std::vector<Span> spans = timing.observation ? timing.observation->spans : std::vector<Span>();
    std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
      return std::tie(a.start, b.end, a.kind) < std::tie(b.start, a.end, b.kind);
    });
    copy_lanes_.clear();
    uint32_t end = whole.end;
    for (const Span& span : spans) {
      add(span);
      end = std::max(end, span.end);
    }
    origin_ = std::max(nanoseconds_at(end), nanoseconds_at(whole.end) + std::llround(*gpu_.launch.gap));
  }

  void close() { file_.write("\n]}\n"); }

 private:
  struct Place {
    int process;
    std::string process_name;
    int track;
    std::string track_name;
  };

  void add(const Span& span) {
    constexpr const char* kCopies[] = {"TMA load", "TMA store", "TMA reduce", "TMA prefetch", "TMA to another SM"};
    const auto on_sm = [&](int track, std::string name) {
      return Place{kFirstSm + span.sm, fmt::format("SM {}", span.sm), track, std::move(name)};
    };
    const auto inside = [&](int track, std::string name) {
      return Place{kChosenSm, fmt::format("Inside SM {}", span.sm), track, std::move(name)};
    };
    const Place warp = inside(kFirstBlockSlot + kWarpLanes * span.block_slot + span.warp,
                              fmt::format("slot {} warp {}", span.block_slot, span.warp));
    const auto block = [&] { return "block " + to_string(kernel_->header.shape.grid.position_of(span.amount)); };
    switch (span.kind) {
      case SpanKind::block:
        return slice(on_sm(kFirstBlockSlot + span.block_slot, fmt::format("slot {}", span.block_slot)), block(), span);
      case SpanKind::warp:
        return slice(warp, block(), span);
      case SpanKind::wait:
        return slice(warp, stall_name(span.variant), span, instruction_at(span.amount));
      case SpanKind::mbarrier_wait:
        return slice(warp, "mbarrier", span, instruction_at(span.amount));
      case SpanKind::wgmma:
        return slice(inside(kTensorCores, "tensor cores"),
                     fmt::format("WGMMA slot {} group {}", span.block_slot, span.warp / 4), span,
                     instruction_at(span.amount));
      case SpanKind::bulk_copy: {
        const int lane = take_copy_lane(span);
        return slice(inside(kFirstCopyLane + lane, fmt::format("TMA {}", lane)), kCopies[span.variant], span,
                     fmt::format(R"(,"bytes":{},"slot":{},"warp":{})", span.amount, span.block_slot, span.warp));
      }
      case SpanKind::blocks_left_out:
        return slice(on_sm(kLeftOut, "left out"), fmt::format("{} more blocks", span.amount), span);
      case SpanKind::spans_left_out:
        return slice(inside(kLeftOut, "left out"), fmt::format("{} more spans", span.amount), span);
    }
  }

  // Copies overlap, which slices of one track must not.
  int take_copy_lane(const Span& span) {
    const auto free =
        std::find_if(copy_lanes_.begin(), copy_lanes_.end(), [&](uint32_t end) { return end <= span.start; });
    const int lane = free - copy_lanes_.begin();
    if (free == copy_lanes_.end()) copy_lanes_.emplace_back();
    copy_lanes_[lane] = span.end;
    return lane;
  }

  std::string instruction_at(uint32_t offset) const {
    const std::vector<InstructionProfile>& code = kernel_->timing->observation->code;
    const auto found = std::partition_point(code.begin(), code.end(),
                                            [=](const InstructionProfile& each) { return each.offset < offset; });
    return R"(,"at":)" + json_string(fmt::format("{:04x} {}", offset, found->text));
  }

  // At the launch's mean clock.
  long long nanoseconds_at(uint32_t cycle) const {
    const KernelTiming& timing = *kernel_->timing;
    return origin_ +
           std::llround(cycle * timing.nanoseconds / static_cast<double>(std::max<uint64_t>(timing.cycles, 1)));
  }

  void slice(const Place& place, std::string_view name, const Span& span, const std::string& details = "") {
    const int track = place.process * kTracksPerProcess + place.track;
    if (named_.insert(place.process).second) metadata("process_name", place.process, 0, place.process_name);
    if (named_.insert(track).second) metadata("thread_name", place.process, track, place.track_name);
    const long long start = nanoseconds_at(span.start);
    const long long length = nanoseconds_at(span.end) - start;
    event(
        fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"name":{},"args":{{"cycles":{}{}}}}})",
                    place.process, track, start / 1000, start % 1000, length / 1000, length % 1000, json_string(name),
                    span.end - span.start, details));
  }

  void metadata(const char* kind, int process, int track, const std::string& name) {
    event(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":"{}"}}}})", process, track, kind,
                      name));
  }

  void event(const std::string& text) {
    file_.write(std::exchange(separator_, ",\n"));
    file_.write(text);
  }

  const GpuConfig& gpu_;
  AtomicFile& file_;
  const KernelResult* kernel_ = nullptr;
  long long origin_ = 0;  // of the launch, in nanoseconds
  const char* separator_ = "\n";
  std::set<int> named_;
  std::vector<uint32_t> copy_lanes_;  // when each is free
};

}  // namespace

size_t timeline_spans_for_each(size_t launches) { return kMostSpans / launches; }

void write_timeline(const RunResult& run, AtomicFile& file) {
  TimelineWriter writer(run.gpu, file);
  for (const KernelResult& kernel : run.kernels) {
    if (kernel.timing) writer.add(kernel);
  }
  writer.close();
}

}  // namespace warpglass
