#include "report/timeline.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "report/run_energy.h"
#include "report/text_report.h"

namespace warpglass {
namespace {

constexpr size_t kMostSpans = 300000;

// Perfetto sorts tracks by these numbers, and shows a process as a group.
enum Process { kKernels = 1, kChosenSm = 2, kFirstSm = 10 };
enum Track { kLeftOut = 1, kTensorCores = 2, kFirstBlockSlot = 1000, kFirstCopyLane = 4000 };
constexpr int kTracksPerProcess = 200000;

std::string json_string(std::string_view text) { return std::string(trim(dump_json(Json(text), -1))); }

// Slices of one track must not overlap, so those that do go to further lanes.
class Lanes {
 public:
  // In order of their starts.
  int take(long long start, long long end) {
    const auto free = std::find_if(free_at_.begin(), free_at_.end(), [&](long long time) { return time <= start; });
    const int lane = free - free_at_.begin();
    if (free == free_at_.end()) free_at_.emplace_back();
    free_at_[lane] = end;
    return lane;
  }

 private:
  std::vector<long long> free_at_;
};

class TimelineWriter {
 public:
  TimelineWriter(AtomicFile& file, bool names_streams) : file_(file), names_streams_(names_streams) {
    file_.write(R"({"displayTimeUnit":"ns","otherData":{"timeline":1},"traceEvents":[)");
  }

  // In order of their starts.
  void add(const Placement& node) {
    node_ = node;
    const long long start = std::llround(node.start_ns);
    const long long end = std::llround(node.end_ns());
    const std::string labels =
        fmt::format(R"("layer":{},"operator":{})", json_string(node.tag()), json_string(node.torch_operator()));
    if (node.transfer != nullptr) {
      const Node& transfer = node.transfer->node;
      std::string name = fmt::format("{} {}", name_of(transfer.kind), direction_of(transfer));
      std::replace(name.begin(), name.end(), '_', ' ');
      return slice(on_stream(start, end), name, start, end, fmt::format(R"("bytes":{},{})", transfer.bytes(), labels));
    }
    const KernelTiming& timing = *node.kernel->timing;
    slice(on_stream(start, end), short_kernel_name(node.kernel->header.kernel), start, end,
          fmt::format(R"("cycles":{},"launch":{},{})", timing.cycles, node.kernel->index, labels));

    // A slice must come after those that enclose it.
    std::vector<Span> spans = timing.observation ? timing.observation->spans : std::vector<Span>();
    std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
      return std::tie(a.start, b.end, a.kind) < std::tie(b.start, a.end, b.kind);
    });
    for (const Span& span : spans) add(span);
  }

  void add(const PowerStep& step) {
    const long long time = std::llround(step.start_ns);
    event(fmt::format(R"({{"ph":"C","pid":{},"tid":0,"ts":{}.{:03},"name":"power","args":{{"W":{:.1f}}}}})",
                      static_cast<int>(kKernels), time / 1000, time % 1000, step.watts));
  }

  void close() { file_.write("\n]}\n"); }

 private:
  struct Place {
    int process;
    std::string process_name;
    int track;
    std::string track_name;
  };

  // A programmatic dependent overlaps the launch before it.
  Place on_stream(long long start, long long end) {
    const uint64_t stream = node_.stream();
    const int lane = lanes_by_stream_[stream].take(start, end);
    const int track = stream_tracks_.try_emplace({stream, lane}, stream_tracks_.size() + 1).first->second;
    const std::string name = names_streams_ ? fmt::format("stream {}", stream) : "kernel";
    return {kKernels, "Kernels", track, lane == 0 ? name : name + ", overlapping"};
  }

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
    const auto block = [&] { return "block " + to_string(node_.kernel->header.shape.grid.position_of(span.amount)); };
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
        const int lane = copy_lanes_.take(nanoseconds_at(span.start), nanoseconds_at(span.end));
        return slice(inside(kFirstCopyLane + lane, fmt::format("TMA {}", lane)), kCopies[span.variant], span,
                     fmt::format(R"(,"bytes":{},"slot":{},"warp":{})", span.amount, span.block_slot, span.warp));
      }
      case SpanKind::blocks_left_out:
        return slice(on_sm(kLeftOut, "left out"), fmt::format("{} more blocks", span.amount), span);
      case SpanKind::spans_left_out:
        return slice(inside(kLeftOut, "left out"), fmt::format("{} more spans", span.amount), span);
    }
  }

  std::string instruction_at(uint32_t offset) const {
    const std::vector<InstructionProfile>& code = node_.kernel->timing->observation->code;
    const auto found = std::partition_point(code.begin(), code.end(),
                                            [=](const InstructionProfile& each) { return each.offset < offset; });
    return R"(,"at":)" + json_string(fmt::format("{:04x} {}", offset, found->text));
  }

  // At the launch's mean clock.
  long long nanoseconds_at(uint64_t cycle) const {
    return std::llround(node_.start_ns + cycle * node_.nanoseconds /
                                             static_cast<double>(std::max<uint64_t>(node_.kernel->timing->cycles, 1)));
  }

  void slice(const Place& place, std::string_view name, const Span& span, const std::string& details = "") {
    slice(place, name, nanoseconds_at(span.start), nanoseconds_at(span.end),
          fmt::format(R"("cycles":{}{})", span.end - span.start, details));
  }

  void slice(const Place& place, std::string_view name, long long start, long long end, const std::string& arguments) {
    const int track = place.process * kTracksPerProcess + place.track;
    if (named_.insert(place.process).second) metadata("process_name", place.process, 0, place.process_name);
    if (named_.insert(track).second) metadata("thread_name", place.process, track, place.track_name);
    const long long length = end - start;
    event(fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"name":{},"args":{{{}}}}})",
                      place.process, track, start / 1000, start % 1000, length / 1000, length % 1000, json_string(name),
                      arguments));
  }

  void metadata(const char* kind, int process, int track, const std::string& name) {
    event(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":"{}"}}}})", process, track, kind,
                      name));
  }

  void event(const std::string& text) {
    file_.write(std::exchange(separator_, ",\n"));
    file_.write(text);
  }

  AtomicFile& file_;
  const bool names_streams_;
  Placement node_;
  const char* separator_ = "\n";
  std::set<int> named_;
  std::map<uint64_t, Lanes> lanes_by_stream_;
  std::map<std::pair<uint64_t, int>, int> stream_tracks_;
  Lanes copy_lanes_;
};

}  // namespace

size_t timeline_spans_for_each(size_t launches) { return kMostSpans / std::max<size_t>(launches, 1); }

void write_timeline(const RunResult& run, AtomicFile& file) {
  const std::vector<Placement> nodes = by_start(placements_of(run));
  // An input that holds only launches has no streams to name.
  TimelineWriter writer(file, std::any_of(nodes.begin(), nodes.end(), [](const Placement& node) {
                          return node.stream() != 0 || node.transfer != nullptr;
                        }));
  for (const Placement& node : nodes) writer.add(node);
  for (const PowerStep& step : power_curve(run)) writer.add(step);
  writer.close();
}

}  // namespace warpglass
