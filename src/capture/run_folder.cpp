#include "capture/run_folder.h"

#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "capture/summary.h"

namespace warpglass {
namespace {

void move_processes(const Path& from, const Path& to) {
  for (const Path& process : process_folders(from)) std::filesystem::rename(process, to / process.filename());
}

}  // namespace

RunFolder::RunFolder(Path folder, bool replace) : folder_(std::move(folder)), aside_(folder_ / ".earlier-run") {
  create_folder(folder_);
  if (access(folder_.c_str(), W_OK) != 0)
    throw InputError("cannot write {}: {}", folder_.string(), std::strerror(errno));
  const bool was_killed = std::filesystem::exists(aside_);
  if (!was_killed && process_folders(folder_).empty()) return;
  if (!replace) throw InputError("{} holds an earlier run; choose another folder, or add --replace", folder_.string());
  // After a kill, what is aside is the last whole run.
  create_folder(aside_);
  if (!was_killed) move_processes(folder_, aside_);
  for (const Path& process : process_folders(folder_)) std::filesystem::remove_all(process);
}

RunFolder::~RunFolder() {
  try {
    if (!std::filesystem::exists(aside_)) return;
    for (const Path& process : process_folders(folder_)) std::filesystem::remove_all(process);
    move_processes(aside_, folder_);
    std::filesystem::remove(aside_);
    std::fprintf(stderr, "%s keeps the earlier run.\n", folder_.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "The earlier run is in %s: %s\n", aside_.c_str(), error.what());
  }
}

void RunFolder::drop_earlier_run() { std::filesystem::remove_all(aside_); }

}  // namespace warpglass
