// Cubins and fat binaries, as far as the linked kernel.
#include "fuzz_target.h"
#include "launch/cubin.h"
#include "launch/embedded_cubins.h"

namespace warpglass::fuzz {
namespace {

void link_kernels(std::string image) {
  const Cubin cubin(std::move(image), "the cubin");
  for (const std::string& kernel : cubin.kernel_names()) {
    cubin.info(kernel);
    cubin.code_sections(kernel);
    cubin.external_functions(kernel);
    cubin.link(kernel);
    cubin.link(kernel, [](const std::string&) { return 0x1000; });
  }
}

void read_device_code(std::string_view input) {
  if (Cubin::matches(input)) return link_kernels(std::string(input));
  for (const EmbeddedCubin& cubin : find_embedded_code(input, "the file").hopper)
    link_kernels(cubin.unpack("the file"));
}

Seeds cubin_seeds() {
  Seeds seeds;
  for (const char* name : {"whole.cubin", "linked.cubin", "lz4.fatbin", "zstd.fatbin"})
    seeds.push_back(read_file(Path("tests/data/cubins") / name));
  seeds.push_back("inside a library " + seeds[1]);
  return seeds;
}

const Registration kCubin("cubin", {read_device_code, cubin_seeds});

}  // namespace
}  // namespace warpglass::fuzz
