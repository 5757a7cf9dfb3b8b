#include "accelsim/files/input_files.h"

#include <sys/stat.h>

#include <optional>

#include "base/error.h"

namespace warpglass::accelsim {
namespace {

std::optional<std::pair<uint64_t, uint64_t>> device_and_inode(const Path& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

void InputFiles::add(const Path& file) {
  if (const auto identity = device_and_inode(file)) by_device_and_inode_.emplace(*identity, file);
}

void InputFiles::add(const KernelList& list) {
  for (const Path& file : list.read_from) add(file);
  for (const ListedKernel& kernel : list.kernels) add(kernel.path);
}

void InputFiles::require_spared(const Path& output) const {
  const auto identity = device_and_inode(output);
  const auto input = identity ? by_device_and_inode_.find(*identity) : by_device_and_inode_.end();
  if (input != by_device_and_inode_.end())
    throw InputError("writing {} would overwrite the input {}", output.string(), input->second.string());
}

}  // namespace warpglass::accelsim
