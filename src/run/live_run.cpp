#include "run/live_run.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "run/lasting_device.h"
#include "trace/trace_reader.h"

namespace warpglass {
namespace {

constexpr size_t kBatchNodes = 2048;
constexpr uint64_t kBatchTraceBytes = 256 << 20;

LaunchInput input_of(const IssuedNode& launch) {
  return {.label = fmt::format("launch {}", launch.node.launch),
          .load_header =
              [&] { return launch.failed_header ? *launch.failed_header : TraceFile(launch.trace).info().header; },
          .provide_trace =
              [&](const Path&) {
                if (launch.failed_header) throw KernelError("{}", launch.error);
                return launch.trace;
              }};
}

}  // namespace

LiveRun::LiveRun(const GpuConfig& gpu, RunOptions options)
    : options_(std::move(options)), run_{.gpu = gpu, .cold = options_.cold, .launch_mode = options_.launch_mode} {
  options_.kernels.clear();
  options_.on_warning = [this, tell = options_.on_warning](const std::string& text) {
    if (tell && warnings_.insert(text).second) tell(text);
  };
}

LiveRun::~LiveRun() = default;

// Only where no overlap is lost. Sampling does best with all of the run at hand.
bool LiveRun::ends_batch(const Node& next) const {
  if (options_.reuse || (pending_.size() < kBatchNodes && pending_bytes_ < kBatchTraceBytes)) return false;
  if (next.replay != 0 && next.replay == pending_.back().node.replay) return false;
  return std::ranges::all_of(unawaited_, [&](size_t node) {
    return node < ends_.size() || std::ranges::any_of(next.after, [&](const Edge& edge) {
             return edge.from == node && edge.kind != EdgeKind::programmatic;
           });
  });
}

void LiveRun::add(IssuedNode issued) {
  if (ends_batch(issued.node)) time_pending();
  for (const Edge& edge : issued.node.after) unawaited_.erase(edge.from);
  unawaited_.insert(size());
  if (!issued.trace.empty()) pending_bytes_ += std::filesystem::file_size(issued.trace);
  pending_.push_back(std::move(issued));
}

double LiveRun::end_of(const std::vector<size_t>& nodes) {
  double end = 0;
  for (const size_t node : nodes) {
    if (node >= ends_.size()) time_pending();
    end = std::max(end, ends_.at(node));
  }
  return end;
}

void LiveRun::flush_l2() {
  time_pending();
  if (lasting_) lasting_->device.flush();
}

const RunResult& LiveRun::results(bool is_whole) {
  time_pending(is_whole);
  if (is_whole) adviser_.advise(run_, options_);
  return run_;
}

RunInput LiveRun::pending_input() const {
  RunInput input;
  input.workload.gpu = CapturedGpu{*run_.gpu.chip.name, static_cast<uint32_t>(*run_.gpu.chip.sms)};
  for (const IssuedNode& issued : pending_) {
    Node& node = input.workload.nodes.emplace_back(issued.node);
    std::erase_if(node.after, [&](const Edge& edge) { return edge.from < ends_.size(); });
    for (Edge& edge : node.after) edge.from -= ends_.size();
    if (node.kind != NodeKind::launch) continue;
    node.launch = input.launches.size();
    input.launches.push_back(input_of(issued));
  }
  return input;
}

void LiveRun::time_pending(bool is_whole) {
  if (pending_.empty()) return;
  if (!lasting_ && !is_whole) lasting_ = std::make_unique<LastingDevice>(run_.gpu, options_);
  try {
    take_batch(simulate_part(pending_input(), run_.gpu, options_, lasting_.get(), &adviser_));
  } catch (...) {
    lasting_.reset();  // it still holds the interrupted nodes
    throw;
  }
  for (const IssuedNode& issued : pending_) {
    if (!issued.trace.empty()) std::filesystem::remove(issued.trace);
  }
  pending_.clear();
  pending_bytes_ = 0;
}

// The batch counts time from the end of the one before, and launches from its own first.
void LiveRun::take_batch(RunResult batch) {
  const double origin = last_end_ + (options_.cold && !ends_.empty() ? *run_.gpu.launch.gap : 0);
  std::vector<size_t> indices;
  for (const IssuedNode& issued : pending_) {
    if (issued.node.kind == NodeKind::launch) indices.push_back(issued.node.launch);
  }
  auto kernel = batch.kernels.begin();
  auto transfer = batch.transfers.begin();
  for (const IssuedNode& issued : pending_) {
    double end = last_end_;
    if (issued.node.kind == NodeKind::launch) {
      KernelResult& result = run_.kernels.emplace_back(std::move(*kernel++));
      result.index = indices[result.index];
      if (result.reused_from) result.reused_from = indices[*result.reused_from];
      result.start_ns = origin + result.start_ns.value_or(0);
      if (result.timing) end = *result.start_ns + result.timing->nanoseconds;
    } else {
      TransferResult& result = run_.transfers.emplace_back(std::move(*transfer++));
      result.start_ns += origin;
      end = result.start_ns + result.nanoseconds;
    }
    ends_.push_back(end);
    last_end_ = std::max(last_end_, end);
  }
  for (const auto& [what, count] : batch.omissions) run_.omissions[what] += count;
  if (batch.sampling_error_ns)
    run_.sampling_error_ns = std::hypot(run_.sampling_error_ns.value_or(0), *batch.sampling_error_ns);
}

}  // namespace warpglass
