// warpglass-fuzz --target=NAME FOLDER [libFuzzer's options]. An empty folder is given the target's seeds first.
#include <fmt/format.h>

#include "edge_numbers.h"
#include "fuzz_target.h"

namespace {
const warpglass::fuzz::Target* chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace warpglass;
  for (const auto& [name, target] : fuzz::targets()) {
    if (*count > 2 && (*arguments)[1] == "--target=" + name) chosen = &target;
  }
  if (chosen == nullptr) {
    for (const auto& [name, target] : fuzz::targets()) fmt::print("usage: warpglass-fuzz --target={} FOLDER\n", name);
    std::exit(2);
  }
  if (const Path folder = (*arguments)[2]; is_directory(folder) && is_empty(folder)) {
    int number = 0;
    for (const std::string& seed : chosen->seeds()) write_file(folder / fmt::format("seed-{}", number++), seed);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  return warpglass::fuzz::with_edge_number({data, size}, random).copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen->accepts({data, size});
  return 0;
}
