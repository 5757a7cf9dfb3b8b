#include "launch/cubin.h"

#include <algorithm>

#include "base/text.h"
#include "launch/byte_reader.h"
#include "launch/nvdisasm.h"

namespace warpglass {
namespace {

constexpr uint16_t kCudaMachine = 190;
constexpr uint8_t kEntryPointFlag = 0x10;
constexpr uint32_t kReservedSharedSection = 1024;
constexpr uint32_t kDriverStackBytes = 1024;  // what a kernel gets whose depth of calls is not known
constexpr uint32_t kMostParameterBytes = 1 << 15;

enum class Attribute : uint8_t {
  most_threads = 0x05,
  externals = 0x0f,
  required_block = 0x10,
  frame_size = 0x11,
  stack_size = 0x12,
  parameter = 0x17,
  parameter_bytes = 0x19,
  registers = 0x2f,
  cluster = 0x3d,
  large_parameter = 0x45,
};

// An entry of .nv.info is a format, an attribute, and two bytes that are its value or the length of its value.
template <class Visit>
void for_each_attribute(const ElfFile& elf, const std::string& section_name, const Visit& visit) {
  constexpr uint8_t kSizedValue = 4;
  const ElfSection* const section = elf.find_section(section_name);
  for (ByteReader reader(section == nullptr ? "" : section->content, elf.source()); !reader.at_end();) {
    const auto format = reader.read<uint8_t>();
    const auto attribute = reader.read<Attribute>();
    visit(attribute, ByteReader(reader.take(format == kSizedValue ? reader.read<uint16_t>() : 2), elf.source()));
  }
}

Dim3 read_dimensions(ByteReader& value) {
  return {value.read<uint32_t>(), value.read<uint32_t>(), value.read<uint32_t>()};
}

void add_parameter(Attribute attribute, ByteReader value, KernelInfo& info) {
  const auto ordinal = value.seek(4).read<uint16_t>();
  const auto offset = value.read<uint16_t>();
  const auto packed = value.read<uint32_t>();
  if (ordinal >= info.parameters.size()) info.parameters.resize(ordinal + 1);
  info.parameters[ordinal] = {offset, attribute == Attribute::parameter ? packed >> 18 : packed & 0xffff};
}

}  // namespace

bool Cubin::matches(std::string_view image) {
  return ElfFile::matches(image) && image.size() >= 20 && static_cast<uint8_t>(image[18]) == kCudaMachine;
}

Cubin::Cubin(std::string image, std::string source) : image_(std::move(image)), elf_(image_, std::move(source)) {
  if (elf_.machine() != kCudaMachine) throw InputError("{} is not a cubin; make one with `nvcc -cubin`", elf_.source());
  for (uint32_t index = 0; index < elf_.symbols().size(); ++index) {
    const ElfSymbol& symbol = elf_.symbols()[index];
    if (symbol.is_function && symbol.section != 0 && (symbol.other & kEntryPointFlag) != 0)
      kernels_.emplace(symbol.name, index);
  }
}

std::vector<std::string> Cubin::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(kernels_.size());
  for (const auto& kernel : kernels_) names.emplace_back(kernel.first);
  return names;
}

uint32_t Cubin::symbol_of(std::string_view kernel) const {
  const auto found = kernels_.find(kernel);
  if (found != kernels_.end()) return found->second;
  throw InputError("{} has no kernel '{}'{}", elf_.source(), printable(kernel),
                   printable(suggestion(kernel, kernel_names())));
}

KernelInfo Cubin::info(std::string_view kernel) const {
  const uint32_t symbol = symbol_of(kernel);
  KernelInfo info = {std::string(kernel)};
  for_each_attribute(elf_, ".nv.info", [&](Attribute attribute, ByteReader value) {
    if (value.remaining() != 8 || value.read<uint32_t>() != symbol) return;
    const auto number = value.read<uint32_t>();
    if (attribute == Attribute::registers) info.registers = number;
    if (attribute == Attribute::frame_size || attribute == Attribute::stack_size)
      info.local_bytes = std::max(info.local_bytes, number == UINT32_MAX ? kDriverStackBytes : number);
  });
  for_each_attribute(elf_, ".nv.info." + info.name, [&](Attribute attribute, ByteReader value) {
    if (attribute == Attribute::parameter || attribute == Attribute::large_parameter)
      add_parameter(attribute, value, info);
    if (attribute == Attribute::parameter_bytes) info.parameter_bytes = value.read<uint16_t>();
    if (attribute == Attribute::most_threads) info.most_threads = read_dimensions(value).count();
    if (attribute == Attribute::required_block) info.required_block = read_dimensions(value);
    if (attribute == Attribute::cluster) info.required_cluster = read_dimensions(value);
  });
  for (const KernelParameter& parameter : info.parameters)
    info.parameter_bytes = std::max(info.parameter_bytes, parameter.offset + parameter.bytes);
  if (info.parameter_bytes > kMostParameterBytes) ByteReader("", elf_.source()).fail();
  if (const ElfSection* shared = elf_.find_section(".nv.shared." + info.name))
    info.static_shared_bytes = shared->bytes - (shared->bytes >= kReservedSharedSection ? kReservedSharedSection : 0);
  return info;
}

std::vector<uint32_t> Cubin::code_sections(std::string_view kernel) const {
  std::vector<uint32_t> sections = {elf_.symbols()[symbol_of(kernel)].section};
  for (size_t next = 0; next < sections.size(); ++next) {
    for (const ElfRelocation& relocation : elf_.relocations_of(elf_.sections()[sections[next]])) {
      const ElfSymbol& target = elf_.symbols()[relocation.symbol];
      if (target.is_function && target.section != 0 &&
          std::count(sections.begin(), sections.end(), target.section) == 0)
        sections.push_back(target.section);
    }
  }
  return sections;
}

std::vector<std::string> Cubin::external_functions(std::string_view kernel) const {
  std::vector<std::string> names;
  for_each_attribute(elf_, ".nv.info." + std::string(kernel), [&](Attribute attribute, ByteReader value) {
    while (attribute == Attribute::externals && !value.at_end()) {
      const auto index = value.read<uint32_t>();
      if (index >= elf_.symbols().size()) value.fail();
      const ElfSymbol& symbol = elf_.symbols()[index];
      if (symbol.is_function && symbol.section == 0) names.emplace_back(symbol.name);
    }
  });
  return names;
}

int Cubin::virtual_architecture() const {
  constexpr size_t kPlaceInNote = 26;
  const ElfSection* const note = elf_.find_section(".note.nv.cuinfo");
  if (note != nullptr) return ByteReader(note->content, elf_.source()).seek(kPlaceInNote).read<uint16_t>();
  return elf_.abi_version() >= 8 ? architecture() : static_cast<int>(elf_.flags() >> 16 & 0xff);
}

std::vector<uint32_t> Cubin::variable_sections() const {
  std::vector<uint32_t> sections;
  for (uint32_t index = 0; index < elf_.sections().size(); ++index) {
    const ElfSection& section = elf_.sections()[index];
    if (section.bytes != 0 && (section.name.starts_with(".nv.global") || section.name == ".nv.constant3"))
      sections.push_back(index);
  }
  return sections;
}

void drop_unused_banks(std::map<int, std::string>& constant_banks, std::string_view listing) {
  std::erase_if(constant_banks, [&](const auto& bank) {
    // That word of bank 0 holds the generic address of the __constant__ variables.
    if (bank.first == kConstantVariablesBank && listing.find("c[0x0][0xd0]") != std::string_view::npos) return false;
    return listing.find(fmt::format("c[{:#x}]", bank.first)) == std::string_view::npos;
  });
}

Snapshot snapshot_of(const Cubin& cubin, std::string_view kernel, const FindVariable& find_variable) {
  const KernelInfo info = cubin.info(kernel);
  LinkedKernel linked = cubin.link(kernel, find_variable);
  std::string listing = disassemble(linked.code);
  return snapshot_of(info, std::move(linked), std::move(listing));
}

Snapshot snapshot_of(const KernelInfo& info, LinkedKernel linked, std::string listing) {
  Snapshot snapshot;
  snapshot.header.kernel = info.name;
  snapshot.header.source_lines = std::move(linked.source_lines);
  LaunchShape& shape = snapshot.header.shape;
  shape.block = info.required_block.value_or(Dim3{});
  shape.cluster = info.required_cluster;
  shape.registers = info.registers;
  shape.local_bytes = info.local_bytes;
  shape.static_shared_bytes = info.static_shared_bytes;
  snapshot.listing = std::move(listing);
  snapshot.parameters.resize(info.parameter_bytes);
  snapshot.constant_banks = std::move(linked.constant_banks);
  drop_unused_banks(snapshot.constant_banks, snapshot.listing);
  if (linked.own_variables) snapshot.regions.push_back(std::move(*linked.own_variables));
  return snapshot;
}

}  // namespace warpglass
