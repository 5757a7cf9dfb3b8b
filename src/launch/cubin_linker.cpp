#include <algorithm>
#include <deque>

#include "base/text.h"
#include "launch/byte_reader.h"
#include "launch/cubin.h"
#include "launch/line_table.h"
#include "launch/system_calls.h"

namespace warpglass {
namespace {

constexpr uint64_t kMostOwnVariableBytes = uint64_t{1} << 32;
constexpr uint64_t kMostBankBytes = 1 << 16;
constexpr std::string_view kBankPrefix = ".nv.constant";
constexpr std::string_view kNop("\x18\x79\0\0\0\0\0\0\0\0\0\0\0\xc0\x0f\0", 16);

// Where a relocation puts which bits of an address.
struct AddressField {
  uint32_t relocation_type;
  int first_bit;
  int bits;
  int address_shift;
};

constexpr AddressField kAddressFields[] = {
    {0x01, 0, 32, 0},  {0x02, 0, 64, 0},  {0x03, 0, 32, 0},   {0x04, 0, 64, 0},  // data
    {0x37, 32, 32, 0}, {0x38, 32, 32, 0}, {0x39, 32, 32, 32},                    // an immediate, or half of one
    {0x3a, 34, 47, 2}, {0x4b, 16, 8, 2},  {0x4b, 34, 47, 10},                    // the target of a call
};

// Places each function and variable when it is first named, and fills in the addresses that it holds in turn.
class KernelLinker {
 public:
  KernelLinker(const ElfFile& elf, FindVariable find_variable, SectionAddresses sections = {})
      : elf_(elf), find_variable_(std::move(find_variable)), sections_(std::move(sections)) {}

  std::string link_variables(uint32_t section) {
    place_shared_functions();
    std::string image(elf_.sections()[section].content);
    relocate({section, {0, image.size()}, &image, 0});
    return image;
  }

  LinkedKernel link(const ElfSymbol& kernel) {
    place_code(kernel.section);
    place_shared_functions();
    for (uint32_t index = 0; index < elf_.sections().size(); ++index) add_if_bank(index, kernel.name);
    for (; !unrelocated_.empty(); unrelocated_.pop_front()) relocate(unrelocated_.front());
    if (own_bytes_ != 0) {
      linked_.own_variables = Region{{kOwnVariablesAddress, own_bytes_}, false, Buffer(own_bytes_)};
      for (const auto& [offset, value] : initial_values_)
        value.copy(linked_.own_variables->content.data() + offset, value.size());
    }
    linked_.source_lines = read_line_table(elf_, code_offsets_);
    return std::move(linked_);
  }

 private:
  // Bytes of a section that were copied to `offset` of `image`.
  struct Piece {
    uint32_t section;
    AddressRange range;
    std::string* image;
    uint64_t offset;
  };

  uint32_t place_code(uint32_t section) {
    const auto [placed, is_new] = code_offsets_.emplace(section, linked_.code.size());
    if (is_new) {
      const std::string_view code = elf_.sections()[section].content;
      if (code.empty() || code.size() % 16 != 0) fail();
      linked_.code += code;
      unrelocated_.push_back({section, {0, code.size()}, &linked_.code, placed->second});
    }
    return placed->second;
  }

  // A function that a variable points to, as a virtual one, must lie at the same offset in each kernel of the module.
  void place_shared_functions() {
    std::vector<uint32_t> functions;
    for (const auto& placed : sections_) {
      for (const ElfRelocation& relocation : elf_.relocations_of(elf_.sections()[placed.first])) {
        const uint32_t target = elf_.symbols()[relocation.symbol].section;
        if (is_code(elf_.sections()[target])) functions.push_back(target);
      }
    }
    if (functions.empty()) return;
    uint64_t longest = 0;
    for (const ElfSection& section : elf_.sections())
      longest = std::max(longest, is_code(section) ? section.content.size() : 0);
    while (linked_.code.size() < longest) linked_.code += kNop;
    for (const uint32_t function : functions) place_code(function);
  }

  static bool is_code(const ElfSection& section) { return section.name.starts_with(".text."); }

  // A bank is named .nv.constantN if the whole module shares it, and .nv.constantN.KERNEL otherwise.
  void add_if_bank(uint32_t index, std::string_view kernel) {
    const ElfSection& section = elf_.sections()[index];
    if (!section.name.starts_with(kBankPrefix)) return;
    const std::string_view rest = section.name.substr(kBankPrefix.size());
    const size_t dot = rest.find('.');
    const int64_t bank = parse_integer(rest.substr(0, dot)).value_or(0);
    if (bank <= 0 || bank > 31 || (dot != std::string_view::npos && rest.substr(dot + 1) != kernel)) return;
    if (section.content.size() > kMostBankBytes || linked_.constant_banks.contains(bank)) fail();
    std::string& image = linked_.constant_banks[bank] = section.content;
    unrelocated_.push_back({index, {0, image.size()}, &image, 0});
    for (const ElfSymbol& symbol : elf_.symbols()) {
      if (symbol.section != index || symbol.is_section || symbol.bytes == 0) continue;
      if (symbol.value > image.size() || symbol.bytes > image.size() - symbol.value) fail();
      linked_.constant_variables.push_back({std::string(symbol.name), static_cast<int>(bank),
                                            static_cast<uint32_t>(symbol.value), static_cast<uint32_t>(symbol.bytes)});
    }
  }

  Address address_of(uint32_t index) {
    const ElfSymbol& symbol = elf_.symbols()[index];
    if (symbol.section == 0) return system_call_address(symbol.name);
    if (is_code(elf_.sections()[symbol.section])) return place_code(symbol.section) + symbol.value;
    if (const auto loaded = sections_.find(symbol.section); loaded != sections_.end())
      return loaded->second + symbol.value;
    const auto [placed, is_new] = variable_addresses_.emplace(index, 0);
    if (is_new) placed->second = place_variable(symbol);
    return placed->second;
  }

  Address place_variable(const ElfSymbol& symbol) {
    const ElfSection& section = elf_.sections()[symbol.section];
    const uint64_t bytes = symbol.is_section ? section.bytes : symbol.bytes;
    if (const auto live =
            find_variable_ && !symbol.is_section ? find_variable_(std::string(symbol.name)) : std::nullopt) {
      linked_.live_variables.push_back({*live, bytes});
      return *live;
    }
    const uint64_t alignment = std::clamp<uint64_t>(section.alignment, 16, 4096);
    const uint64_t offset = round_up<uint64_t>(own_bytes_, alignment);
    if (bytes > kMostOwnVariableBytes || offset + bytes > kMostOwnVariableBytes)
      throw InputError("{}: the __device__ variables take more than 4 GiB", elf_.source());
    own_bytes_ = offset + std::max<uint64_t>(bytes, 1);
    if (!section.content.empty()) {
      initial_values_[offset] = ByteReader(section.content, elf_.source()).seek(symbol.value).take(bytes);
      unrelocated_.push_back({symbol.section, {symbol.value, bytes}, &initial_values_[offset], 0});
    }
    return kOwnVariablesAddress + offset;
  }

  void relocate(const Piece& piece) {
    for (const ElfRelocation& relocation : elf_.relocations_of(elf_.sections()[piece.section])) {
      if (relocation.offset < piece.range.address || relocation.offset >= piece.range.end()) continue;
      const uint64_t at = piece.offset + relocation.offset - piece.range.address;
      const Address address = address_of(relocation.symbol) + relocation.addend;
      // Relocations of other types name textures, surfaces and kernels to launch, whose use the emulator refuses.
      for (const AddressField& field : kAddressFields) {
        if (field.relocation_type == relocation.type)
          fill(*piece.image, at, field, address, relocation.addend_in_place);
      }
    }
  }

  void fill(std::string& image, uint64_t at, const AddressField& field, Address address, bool add_to_old) const {
    const uint64_t bytes = divide_up(field.first_bit + field.bits, 8);
    if (at + bytes > image.size()) fail();
    __uint128_t word = 0;
    std::memcpy(&word, &image[at], bytes);
    const __uint128_t mask = ((__uint128_t{1} << field.bits) - 1) << field.first_bit;
    const __uint128_t old = add_to_old ? word & mask : 0;
    word = (word & ~mask) | ((old + (__uint128_t{address >> field.address_shift} << field.first_bit)) & mask);
    std::memcpy(&image[at], &word, bytes);
  }

  [[noreturn]] void fail() const { ByteReader("", elf_.source()).fail(); }

  const ElfFile& elf_;
  FindVariable find_variable_;
  SectionAddresses sections_;
  LinkedKernel linked_;
  uint64_t own_bytes_ = 0;
  std::map<uint64_t, std::string> initial_values_;  // of the own variables, by offset
  std::map<uint32_t, uint32_t> code_offsets_;       // by section
  std::map<uint32_t, Address> variable_addresses_;  // by symbol
  std::deque<Piece> unrelocated_;
};

}  // namespace

LinkedKernel Cubin::link(std::string_view kernel, const FindVariable& find_variable) const {
  if (architecture() != 90) {
    throw InputError("{} holds sm_{} code, and only Hopper's can be run; compile with -arch=sm_90a", elf_.source(),
                     architecture());
  }
  return KernelLinker(elf_, find_variable).link(elf_.symbols()[symbol_of(kernel)]);
}

std::string Cubin::link_variables(uint32_t section, const SectionAddresses& sections) const {
  return KernelLinker(elf_, {}, sections).link_variables(section);
}

LinkedKernel Cubin::link_in(const SectionAddresses& sections, std::string_view kernel) const {
  return KernelLinker(elf_, {}, sections).link(elf_.symbols()[symbol_of(kernel)]);
}

}  // namespace warpglass
