// The socket between `warpglass run`, which times and reports, and each process of its program, which emulates. A
// message is one line of JSON.
#pragma once

#include <cstdio>
#include <memory>

#include "base/json.h"
#include "live/live_gpu.h"

namespace warpglass::live {

// Names the folder of the socket and of the traces.
inline constexpr const char* kRunFolderVariable = "WARPGLASS_RUN";

class Socket {
 public:
  // Errors are InputErrors.
  static Socket listening_in(const Path& folder);
  static Socket connected_to(const Path& folder);

  // Nothing after stop_reading().
  std::optional<Socket> accept() const;
  // False if the other side has gone.
  bool send(const Json& message) const;
  // Nothing at the end.
  std::optional<Json> receive() const;
  // What has arrived can still be read.
  void stop_reading() const;
  void hang_up() const;

 private:
  explicit Socket(int descriptor);

  std::shared_ptr<std::FILE> stream_;
};

Json to_json(const LiveSettings& settings);
Json to_json(const IssuedNode& issued);
// `earlier` are the nodes of the same process.
IssuedNode read_issued_node(const JsonFields& fields, const std::vector<Node>& earlier);

bool is_under_run_command();
// The GPU that the command asks for. Throws InputError if the command cannot be reached.
std::unique_ptr<LiveGpu> connect_to_command();
// Has the command print this once, and end with the status for bad input. False if it cannot be reached.
bool report_to_command(const std::string& refusal);

}  // namespace warpglass::live
