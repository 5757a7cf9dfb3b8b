#include "live/command_link.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "base/environment.h"
#include "base/text.h"
#include "gpu/gpu_file.h"
#include "launch/capture_nodes.h"

namespace warpglass::live {
namespace {

// The folder is named by a descriptor, since the path of a socket must be short.
int open_socket(const Path& folder, bool listens) {
  const int place = open(folder.c_str(), O_PATH | O_CLOEXEC);
  sockaddr_un address = {AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", place);
  const auto* const name = reinterpret_cast<const sockaddr*>(&address);
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_open = listens ? bind(descriptor, name, sizeof address) == 0 && listen(descriptor, SOMAXCONN) == 0
                               : connect(descriptor, name, sizeof address) == 0;
  const int error = errno;
  close(place);
  if (is_open) return descriptor;
  close(descriptor);
  throw InputError("cannot open the socket of `warpglass run` in {}: {}", folder.string(), std::strerror(error));
}

class CommandTimekeeper : public Timekeeper {
 public:
  explicit CommandTimekeeper(const Path& folder) : folder_(folder), socket_(Socket::connected_to(folder)) {}

  Path next_trace_path() override { return folder_ / fmt::format("{}-{}", process_, traces_++); }
  void add(IssuedNode issued) override { tell({{"node", to_json(issued)}}); }
  double end_of(const std::vector<size_t>& nodes) override { return ask({{"end_of", nodes}}); }
  void flush_l2() override { tell({{"flush_l2", true}}); }
  void leave_out(const std::string& what) override { tell({{"leave_out", what}}); }
  std::string results() override { return ask({{"results", true}}); }
  void add_findings(size_t launch, check::LaunchFindings found) override {
    tell({{"checked", {launch, check::to_json(found)}}});
  }
  check::CheckSummary findings() override {
    const Json answer = ask({{"findings", true}});
    return {answer["json"], answer["text"]};
  }

  void tell(const Json& message) const {
    if (getpid() != process_) throw InputError("a process that was forked after the GPU's first use cannot use it");
    if (!socket_.send(message)) throw InputError("`warpglass run` has ended");
  }

  Json ask(const Json& question) const {
    tell(question);
    std::optional<Json> answer = socket_.receive();
    if (!answer) throw InputError("`warpglass run` has ended");
    return std::move(*answer);
  }

 private:
  const Path folder_;
  const Socket socket_;
  const pid_t process_ = getpid();
  size_t traces_ = 0;
};

}  // namespace

Socket::Socket(int descriptor) : stream_(fdopen(descriptor, "r"), std::fclose) {}
Socket Socket::listening_in(const Path& folder) { return Socket(open_socket(folder, true)); }
Socket Socket::connected_to(const Path& folder) { return Socket(open_socket(folder, false)); }

std::optional<Socket> Socket::accept() const {
  const int descriptor = TEMP_FAILURE_RETRY(accept4(fileno(stream_.get()), nullptr, nullptr, SOCK_CLOEXEC));
  return descriptor >= 0 ? std::optional(Socket(descriptor)) : std::nullopt;
}

bool Socket::send(const Json& message) const {
  const std::string line = std::string(trim(dump_json(message, -1))) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(fileno(stream_.get()), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<Json> Socket::receive() const {
  std::string line;
  for (int letter = 0; (letter = getc_unlocked(stream_.get())) != '\n';) {
    if (letter != EOF) {
      line += static_cast<char>(letter);
    } else if (std::feof(stream_.get()) != 0 || errno != EINTR) {
      return std::nullopt;
    }
  }
  return Json::parse(line);
}

void Socket::stop_reading() const { shutdown(fileno(stream_.get()), SHUT_RD); }

void Socket::hang_up() const { shutdown(fileno(stream_.get()), SHUT_RDWR); }

Json to_json(const LiveSettings& settings) {
  return {{"threads", settings.threads},
          {"times", settings.times},
          {"kernels", settings.kernels},
          {"first_launch", settings.first_launch},
          {"capture", settings.capture_folder.string()},
          {"checked_blocks", settings.checked_blocks},
          {"times_clock", settings.times_clock}};
}

Json to_json(const IssuedNode& issued) {
  Json json = node_to_json(issued.node);
  json["launch"] = issued.node.launch;
  json["trace"] = issued.trace.filename().string();
  json["error"] = issued.error;
  if (issued.failed_header) json["header"] = warpglass::to_json(*issued.failed_header);
  return json;
}

IssuedNode read_issued_node(const JsonFields& fields, const std::vector<Node>& earlier) {
  IssuedNode issued = {read_node(fields, earlier), fields.text("trace"), fields.text("error")};
  issued.node.launch = fields.count("launch", UINT64_MAX);
  if (fields.has("header")) issued.failed_header = read_launch_header({fields.at("header"), fields.source()});
  return issued;
}

bool is_under_run_command() { return !environment_value(kRunFolderVariable).empty(); }

std::unique_ptr<LiveGpu> connect_to_command() {
  if (!is_under_run_command()) throw InputError("this CUDA library works only under `warpglass run`");
  const Path folder = environment_value(kRunFolderVariable);
  auto timekeeper = std::make_unique<CommandTimekeeper>(folder);
  const Json answer = timekeeper->ask({{"settings", true}});
  const LiveSettings settings = {answer["threads"],
                                 answer["times"],
                                 answer["kernels"],
                                 answer["first_launch"],
                                 answer["capture"].get<std::string>(),
                                 answer["checked_blocks"],
                                 answer["times_clock"]};
  return std::make_unique<LiveGpu>(load_gpu(folder / "gpu.yaml"), settings, std::move(timekeeper));
}

bool report_to_command(const std::string& refusal) {
  try {
    return is_under_run_command() &&
           CommandTimekeeper(environment_value(kRunFolderVariable)).ask({{"refusal", refusal}});
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace warpglass::live
