#include "launch/nvdisasm.h"

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "launch/cuda_tools.h"

namespace warpglass {

Path find_nvdisasm() {
  return find_cuda_tool({"nvdisasm", "WARPGLASS_NVDISASM", "read machine code", "nvidia-cuda-nvdisasm"});
}

std::string disassemble(std::string_view code) {
  const Path tool = find_nvdisasm();
  const TemporaryFolder folder;
  const Path input = folder.path() / "code";
  const Path output = folder.path() / "listing";
  const Path messages = folder.path() / "messages";
  write_file(input, code);
  const bool succeeded = run_to_files({tool, "-b", "SM90a", "-hex", input}, output, messages);
  std::string listing = read_file(output);
  if (!succeeded || listing.empty())
    throw InputError("{} could not read the code: {}", tool.string(), printable(trim(read_file(messages))));
  return listing;
}

}  // namespace warpglass
