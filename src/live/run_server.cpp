#include "live/run_server.h"

#include "base/text.h"
#include "gpu/gpu_file.h"
#include "gpu/policy_catalogue.h"
#include "report/json_report.h"

namespace warpglass::live {

RunServer::RunServer(const GpuConfig& gpu, const RunOptions& options, LiveSettings settings, check::CheckReport report)
    : settings_(std::move(settings)),
      run_(gpu, options),
      report_(std::move(report)),
      listener_(Socket::listening_in(folder_.path())) {
  write_file(folder() / "gpu.yaml", to_yaml(without_policy_parameters(gpu)));
  acceptor_ = std::thread([this] {
    while (std::optional<Socket> socket = listener_.accept()) {
      Process& process = processes_.emplace_back(Process{std::move(*socket)});
      process.reader = std::thread(&RunServer::serve, this, std::ref(process));
    }
  });
}

void RunServer::close() {
  if (!acceptor_.joinable()) return;
  listener_.stop_reading();
  acceptor_.join();
  for (Process& process : processes_) process.socket.stop_reading();
  for (Process& process : processes_) process.reader.join();
}

void RunServer::finish() {
  close();
  if (failure_) std::rethrow_exception(failure_);
}

void RunServer::serve(Process& process) {
  try {
    while (const std::optional<Json> message = process.socket.receive()) {
      const std::lock_guard lock(mutex_);
      if (const std::optional<Json> reply = answer(process, *message)) process.socket.send(*reply);
    }
    if (!process.capture_folder.empty()) write_summary(process.capture_folder, process.summary);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
  process.socket.hang_up();
}

std::optional<Json> RunServer::answer(Process& process, const Json& message) {
  const std::string& kind = message.begin().key();
  const Json& content = message.front();
  if (kind == "settings") return greet(process);
  if (kind == "results") return results_json(run_.results());
  if (kind == "findings") {
    const check::CheckSummary summary = report_.summary();
    return Json{{"json", summary.json}, {"text", summary.text}};
  }
  if (kind == "end_of") {
    std::vector<size_t> nodes;
    for (const Edge& edge : process.earlier_work) nodes.push_back(edge.from);
    for (const size_t node : content) nodes.push_back(process.positions.at(node));
    return run_.end_of(nodes);
  }
  if (kind == "refusal") {
    if (refusals_.insert(content).second) fmt::print(stderr, "warpglass: {}\n", printable(content.get<std::string>()));
    return true;
  }
  if (kind == "node") add(process, read_issued_node({content, "a process's message"}, process.nodes));
  if (kind == "checked") report_.add(content[0], check::read_launch_findings(content[1]));
  if (kind == "flush_l2") run_.flush_l2();
  if (kind == "leave_out") {
    run_.leave_out(content);
    ++process.summary.omitted[content];
  }
  return std::nullopt;
}

Json RunServer::greet(Process& process) {
  LiveSettings own = settings_;
  own.first_launch = next_launch_;
  ++counts_.processes;
  process.summary.processes = 1;
  if (!own.capture_folder.empty()) {
    process.capture_folder = own.capture_folder / fmt::format("{}{}", kProcessFolderPrefix, counts_.processes);
    own.capture_folder = process.capture_folder / "gpu-0";
    create_folder(process.capture_folder);
  }
  for (const size_t node : run_.last_nodes()) process.earlier_work.push_back({node, EdgeKind::host});
  return to_json(own);
}

void RunServer::add(Process& process, IssuedNode issued) {
  Node& node = issued.node;
  process.nodes.push_back({node.kind});
  if (node.kind == NodeKind::launch) {
    ++counts_.launches;
    counts_.failed_launches += issued.failed_header ? 1 : 0;
    next_launch_ = std::max(next_launch_, node.launch + 1);
    ++process.summary.seen;
    ++process.summary.checks[kMadeWithoutGpu];
  } else {
    ++counts_.transfers;
    ++(node.kind == NodeKind::copy ? process.summary.copies : process.summary.memsets);
  }
  if (!settings_.times) return;
  for (Edge& edge : node.after) edge.from = process.positions[edge.from];
  if (node.after.empty()) node.after = process.earlier_work;
  if (node.replay != 0) {
    const auto [replay, is_new] = process.replays.try_emplace(node.replay, replays_ + 1);
    replays_ += is_new ? 1 : 0;
    node.replay = replay->second;
  }
  if (!issued.trace.empty()) issued.trace = folder() / issued.trace;
  process.positions.push_back(run_.size());
  run_.add(std::move(issued));
}

}  // namespace warpglass::live
