#include "fuzz_target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "base/error.h"

namespace warpglass::fuzz {

bool Target::accepts(std::string_view input) const {
  try {
    read(input);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const KernelError&) {
    return false;
  }
}

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

const Path& scratch_folder() {
  static const TemporaryFolder folder;
  return folder.path();
}

Path scratch_file(const Path& name, std::string_view content) {
  Path path = scratch_folder() / name;
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string_view take_file(std::string_view& input) {
  const std::string_view file = input.substr(0, input.find(kNextFile));
  input.remove_prefix(std::min(input.size(), file.size() + kNextFile.size()));
  return file;
}

std::string join_files(const std::vector<std::string>& files) { return fmt::to_string(fmt::join(files, kNextFile)); }

}  // namespace warpglass::fuzz
