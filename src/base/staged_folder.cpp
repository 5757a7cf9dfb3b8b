#include "base/staged_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "base/leftovers.h"
#include "base/write_error.h"

namespace warpglass {
namespace {

// Is there while a folder holds some old files and some new ones.
constexpr const char* kMixedMark = ".warpglass-unfinished";

std::set<std::string> names_in(const Path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

}  // namespace

StagedFolder::StagedFolder(Path folder) : folder_(std::move(folder)) {
  create_folder(folder_);
  std::string name = folder_ / ".warpglass-XXXXXX";
  Leftovers leftovers;
  if (mkdtemp(name.data()) == nullptr) throw WriteError(folder_);
  stage_ = name;
  leftovers.add(stage_);
}

StagedFolder::~StagedFolder() { Leftovers().remove(stage_); }

void StagedFolder::commit(const std::function<bool(const std::string&)>& is_superseded) {
  const Leftovers keeps_signals_waiting;
  const std::set<std::string> fresh = names_in(stage_);
  const Path mark = folder_ / kMixedMark;
  const int descriptor = open(mark.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor < 0) throw WriteError(folder_);
  close(descriptor);
  for (const std::string& name : fresh) {
    const Path file = folder_ / name;
    if (std::rename((stage_ / name).c_str(), file.c_str()) != 0) throw WriteError(file);
  }
  for (const std::string& name : names_in(folder_)) {
    if (is_superseded && is_superseded(name) && !fresh.contains(name)) std::filesystem::remove(folder_ / name);
  }
  std::filesystem::remove(mark);
}

void require_whole_folder(const Path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder / kMixedMark, ignored))
    throw InputError("the command that wrote {} did not finish, and left {} there; run it again",
                     (folder.empty() ? "." : folder).string(), kMixedMark);
}

}  // namespace warpglass
