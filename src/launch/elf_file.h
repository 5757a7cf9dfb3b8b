#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpglass {

struct ElfSection {
  std::string_view name;
  std::string_view content;  // empty where the section takes no room in the file
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  uint32_t type = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  std::vector<uint32_t> relocation_sections;
};

struct ElfSymbol {
  std::string_view name;
  uint32_t section = 0;  // 0 if it is defined elsewhere
  uint64_t value = 0;
  uint64_t bytes = 0;
  bool is_function = false;
  bool is_section = false;
  uint8_t other = 0;
};

struct ElfRelocation {
  uint64_t offset = 0;
  uint32_t type = 0;
  uint32_t symbol = 0;
  int64_t addend = 0;
  bool addend_in_place = false;
};

// A view of a 64-bit little-endian ELF image, which must outlive it. Every offset and index has been checked;
// errors are InputErrors that start with `source`.
class ElfFile {
 public:
  ElfFile(std::string_view image, std::string source);

  static bool matches(std::string_view image) { return image.starts_with("\177ELF"); }

  const std::string& source() const { return source_; }
  std::string_view image() const { return image_; }
  uint16_t machine() const { return machine_; }
  uint32_t flags() const { return flags_; }
  uint8_t abi_version() const { return abi_version_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  const std::vector<ElfSymbol>& symbols() const { return symbols_; }
  const ElfSection* find_section(std::string_view name) const;
  std::vector<ElfRelocation> relocations_of(const ElfSection& section) const;

 private:
  void read_symbols(const ElfSection& table);

  std::string_view image_;
  std::string source_;
  uint16_t machine_ = 0;
  uint32_t flags_ = 0;
  uint8_t abi_version_ = 0;
  std::vector<ElfSection> sections_;
  std::vector<ElfSymbol> symbols_;
  std::unordered_map<std::string_view, uint32_t> section_by_name_;
};

}  // namespace warpglass
