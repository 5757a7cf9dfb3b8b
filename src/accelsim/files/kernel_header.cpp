#include "accelsim/files/kernel_header.h"

#include "accelsim/files/fields.h"
#include "base/text.h"
#include "base/version.h"

namespace warpglass::accelsim {
namespace {

constexpr int kNewestTracerVersion = 6;

// Above every address that a process can map, and in the order that Accel-Sim takes for granted.
constexpr Address kExportedSharedBase = 0x800000000000;
constexpr Address kExportedLocalBase = 0x800100000000;

double parse_tracer_version(std::string_view text) {
  const std::optional<double> number = parse_real(text);
  if (!number || *number < 1 || *number > kNewestTracerVersion)
    throw LineError("cannot read tracer version '{}', only 1.2 to {}", excerpt(text), kNewestTracerVersion);
  return *number;
}

}  // namespace

bool KernelHeader::add_line(std::string_view line) {
  const std::string_view bare = trim(line);
  if (!bare.empty() && !bare.starts_with('-') && (!bare.starts_with('#') || bare == "#BEGIN_TB")) return false;
  text.append(line).push_back('\n');
  const auto [key, value] = split_assignment(bare);
  Fields fields(value);
  if (key == "-kernel name") name = value;
  if (key == "-grid dim") shape.grid = parse_dim3(value, "the grid's size");
  if (key == "-block dim") shape.block = parse_dim3(value, "the block's size");
  if (key == "-shmem") shape.static_shared_bytes = fields.count("the bytes of shared memory");
  if (key == "-nregs") shape.registers = fields.count("the number of registers");
  if (key == "-binary version") architecture = fields.count("the architecture", 999);
  if (key == "-cuda stream id") stream = fields.decimal("the stream");
  if (key == "-shmem base_addr") shared_base = fields.address("an address");
  if (key == "-local mem base_addr") local_base = fields.address("an address");
  if (key == "-accelsim tracer version") version = parse_tracer_version(value);
  if (key == "-enable lineinfo") has_line_numbers = fields.count("0 or 1", 1) != 0;
  return true;
}

void KernelHeader::validate(const std::string& source) const {
  const auto require = [&](bool present, const char* key) {
    if (!present) throw InputError("{}: the header of this Accel-Sim kernel file has no '-{} = ...'", source, key);
  };
  require(!name.empty(), "kernel name");
  require(shape.grid != Dim3{0, 0, 0}, "grid dim");
  require(shape.block != Dim3{0, 0, 0}, "block dim");
  require(architecture != 0, "binary version");
  shape.validate(source);
}

LaunchHeader KernelHeader::to_launch_header() const {
  return {.kernel = name, .arch = fmt::format("sm_{}", architecture), .shape = shape, .stream = stream};
}

KernelHeader make_kernel_header(const LaunchHeader& launch, uint64_t kernel_id) {
  const size_t digits = std::min(launch.arch.find_first_of("0123456789"), launch.arch.size());
  const LaunchShape& shape = launch.shape;
  const std::string text = fmt::format(
      "-kernel name = {}\n-kernel id = {}\n-grid dim = {}\n-block dim = {}\n-shmem = {}\n-nregs = {}\n"
      "-binary version = {}\n-cuda stream id = {}\n-shmem base_addr = 0x{:016x}\n-local mem base_addr = 0x{:016x}\n"
      "-nvbit version = warpglass-{}\n-accelsim tracer version = {}\n-enable lineinfo = 0\n\n"
      "#traces format = pc mask ndst [dst] opcode nsrc [src] [commit] width [addresses] imm1 imm2 values\n\n",
      printable(launch.kernel), kernel_id, to_string(shape.grid), to_string(shape.block), shape.shared_bytes(),
      shape.registers, std::atoi(launch.arch.c_str() + digits), launch.stream, kExportedSharedBase, kExportedLocalBase,
      version(), kNewestTracerVersion);
  KernelHeader header;
  for (std::string_view rest = text; !rest.empty();) header.add_line(take_line(rest));
  return header;
}

}  // namespace warpglass::accelsim
