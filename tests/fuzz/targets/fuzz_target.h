// A parser under test, with the code that then uses what it read. docs/robustness.md says how to run one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  void (*read)(std::string_view input);
  Seeds (*seeds)();  // reads tests/data, from the repository's root

  // False if the input was refused, by an InputError or a KernelError. Any other exception is a fault.
  bool accepts(std::string_view input) const;
};

std::map<std::string, Target>& targets();

struct Registration {
  Registration(const char* name, Target target) { targets().emplace(name, target); }
};

const Path& scratch_folder();
// Writes a file there.
Path scratch_file(const Path& name, std::string_view content);

// An input that stands for several files has them one after another.
inline constexpr std::string_view kNextFile = "\n-- next file --\n";
std::string_view take_file(std::string_view& input);
std::string join_files(const std::vector<std::string>& files);

}  // namespace warpglass::fuzz
