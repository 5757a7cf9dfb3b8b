#pragma once

#include <functional>

#include "base/files.h"

namespace warpglass {

// Files that belong together, and appear in a folder only once all are whole. Its other files stay.
class StagedFolder {
 public:
  explicit StagedFolder(Path folder);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  // Where to write them.
  const Path& path() const { return stage_; }

  // Also removes the earlier files that `is_superseded` picks by name, which would pass for part of the new set.
  void commit(const std::function<bool(const std::string&)>& is_superseded = nullptr);

 private:
  Path folder_;
  Path stage_;
};

// Throws InputError if a commit into this folder is under way, or was cut short.
void require_whole_folder(const Path& folder);

}  // namespace warpglass
