#include "launch/module_image.h"

#include <elf.h>

#include <cstring>

#include "base/subprocess.h"
#include "base/text.h"
#include "launch/cubin.h"
#include "launch/cuda_tools.h"
#include "launch/embedded_cubins.h"
#include "launch/tool_cache.h"

namespace warpglass {
namespace {

constexpr std::string_view kFatBinaryMagic = "\x50\xed\x55\xba";
constexpr std::string_view kWrapperMagic = "\xb1\x43\x62\x46";
constexpr uint32_t kHopperCapability = 90;

template <class T>
T field_at(const char* start, size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), start + offset, sizeof(T));
  return value;
}

std::string compile_ptx(const std::string& ptx, const std::string& source) {
  const Path tool = find_cuda_tool({"ptxas", "WARPGLASS_PTXAS", "compile PTX", "nvidia-cuda-nvcc"});
  return CachedOutput("cubins", ".wgcubin", tool, ptx).load_or([&] {
    const TemporaryFolder folder;
    const Path input = folder.path() / "module.ptx", output = folder.path() / "cubin", log = folder.path() / "log";
    write_file(input, ptx);
    const char* const target = ptx.find("sm_90a") != std::string::npos ? "-arch=sm_90a" : "-arch=sm_90";
    if (!run_to_files({tool, target, "-o", output, input}, "/dev/null", log))
      throw BadPtx("ptxas could not compile {}: {}", source, printable(trim(read_file(log))));
    return read_file(output);
  });
}

}  // namespace

std::string_view module_image_at(const void* start) {
  const auto* const first = static_cast<const char*>(start);
  const std::string_view magic(first, strnlen(first, 4));
  if (magic == kWrapperMagic) return module_image_at(field_at<const void*>(first, 8));
  if (magic == kFatBinaryMagic) return {first, field_at<uint16_t>(first, 6) + field_at<uint64_t>(first, 8)};
  if (!ElfFile::matches(magic)) return first;
  const auto header = field_at<Elf64_Ehdr>(first, 0);
  return {first, std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
}

std::string hopper_cubin_of(std::string_view image, const std::string& source) {
  // PTX ends at its first zero; padding may follow.
  const auto compile = [&](std::string_view ptx) {
    return compile_ptx(std::string(ptx.substr(0, ptx.find('\0'))), source);
  };
  if (!image.starts_with(kFatBinaryMagic) && !ElfFile::matches(image)) return compile(image);
  const EmbeddedCode code = find_embedded_code(image, source);
  if (!code.hopper.empty()) return code.hopper.back().unpack(source);
  const auto too_new = code.ptx.upper_bound(kHopperCapability);
  if (too_new != code.ptx.begin()) return compile(std::prev(too_new)->second.unpack(source));
  throw NoHopperCode("{} has neither code nor PTX that Hopper can run; compile it with -arch=sm_90a", source);
}

}  // namespace warpglass
