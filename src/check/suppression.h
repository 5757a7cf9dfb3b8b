#pragma once

#include "base/files.h"
#include "check/finding.h"

namespace warpglass::check {

// KERNEL, KERNEL@PLACE or @PLACE. The kernel is part of a name or a pattern, as for --kernels. The place, of either
// access, is FILE:LINE, LINE or an instruction's offset such as 0x1a0.
class Suppression {
 public:
  // Throws InputError.
  explicit Suppression(std::string_view text);
  bool covers(const Finding& finding) const;

 private:
  bool is_at(const FoundAccess& access) const;

  std::string kernel_;
  std::string file_;
  std::optional<int64_t> line_, offset_;
};

// One a line; "#" starts a comment.
std::vector<Suppression> read_suppressions(const Path& file);

}  // namespace warpglass::check
