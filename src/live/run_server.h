#pragma once

#include <list>
#include <thread>

#include "capture/summary.h"
#include "live/command_link.h"

namespace warpglass::live {

// The side of `warpglass run`: takes the work of each process that connects. Processes follow each other on one GPU.
class RunServer {
 public:
  // With a capture folder, each process gets a folder in it.
  RunServer(const GpuConfig& gpu, const RunOptions& options, LiveSettings settings, check::CheckReport report);
  RunServer(const RunServer&) = delete;
  RunServer& operator=(const RunServer&) = delete;
  ~RunServer() { close(); }

  const Path& folder() const { return folder_.path(); }

  // Takes what is still on its way. Throws what went wrong meanwhile. The rest is for afterwards.
  void finish();
  const RunResult& results() { return run_.results(true); }
  const check::CheckReport& findings() const { return report_; }

  struct Counts {
    size_t processes = 0;
    size_t launches = 0;  // that were chosen
    size_t failed_launches = 0;
    size_t transfers = 0;
  };
  const Counts& counts() const { return counts_; }
  bool has_refused() const { return !refusals_.empty(); }

 private:
  struct Process {
    Socket socket;
    std::thread reader;
    std::vector<Node> nodes;  // only their kinds
    std::vector<size_t> positions;
    std::map<uint64_t, uint64_t> replays;
    std::vector<Edge> earlier_work;
    Path capture_folder;
    CaptureSummary summary;
  };

  void serve(Process& process);
  std::optional<Json> answer(Process& process, const Json& message);
  Json greet(Process& process);
  void add(Process& process, IssuedNode issued);
  void close();

  const LiveSettings settings_;
  TemporaryFolder folder_;
  LiveRun run_;
  check::CheckReport report_;
  Counts counts_;
  size_t next_launch_ = 0;
  uint64_t replays_ = 0;
  std::set<std::string> refusals_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  Socket listener_;
  std::list<Process> processes_;
  std::thread acceptor_;
};

}  // namespace warpglass::live
