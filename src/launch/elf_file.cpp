#include "launch/elf_file.h"

#include <elf.h>

#include <algorithm>

#include "launch/byte_reader.h"

namespace warpglass {
namespace {

// Before linking, NVIDIA's tools give zero-filled global, local and shared data types of their own.
bool takes_no_room(uint32_t type) {
  return type == SHT_NULL || type == SHT_NOBITS || type == SHT_LOPROC + 7 || type == SHT_LOPROC + 9 ||
         type == SHT_LOPROC + 10;
}

}  // namespace

ElfFile::ElfFile(std::string_view image, std::string source) : image_(image), source_(std::move(source)) {
  if (!matches(image)) throw InputError("{} is not an ELF file", source_);
  ByteReader reader(image, source_);
  const auto header = reader.read<Elf64_Ehdr>();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    throw InputError("{} is not a 64-bit little-endian ELF file", source_);
  machine_ = header.e_machine;
  flags_ = header.e_flags;
  abi_version_ = header.e_ident[EI_ABIVERSION];
  if (header.e_shoff == 0) return;

  // Counts that do not fit in the file's header are kept in section 0.
  const auto first = reader.seek(header.e_shoff).read<Elf64_Shdr>();
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const uint32_t names = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  if (count > reader.seek(header.e_shoff).remaining() / sizeof(Elf64_Shdr) || names >= count) reader.fail();
  std::vector<uint32_t> name_offsets;
  for (uint64_t index = 0; index < count; ++index) {
    const auto entry = reader.read<Elf64_Shdr>();
    const std::string_view content =
        takes_no_room(entry.sh_type) ? "" : ByteReader(image, source_).seek(entry.sh_offset).take(entry.sh_size);
    sections_.push_back({"", content, entry.sh_size, std::max<uint64_t>(entry.sh_addralign, 1), entry.sh_type,
                         entry.sh_link, entry.sh_info});
    name_offsets.push_back(entry.sh_name);
  }
  for (uint32_t index = 0; index < count; ++index) {
    ElfSection& section = sections_[index];
    section.name = ByteReader(sections_[names].content, source_).seek(name_offsets[index]).text();
    section_by_name_.emplace(section.name, index);
    if ((section.type == SHT_REL || section.type == SHT_RELA) && section.info < count)
      sections_[section.info].relocation_sections.push_back(index);
  }
  if (const ElfSection* table = find_section(".symtab")) read_symbols(*table);
}

void ElfFile::read_symbols(const ElfSection& table) {
  ByteReader reader(table.content, source_);
  if (table.link >= sections_.size()) reader.fail();
  ByteReader names(sections_[table.link].content, source_);
  const auto wide = std::find_if(sections_.begin(), sections_.end(),
                                 [](const ElfSection& section) { return section.type == SHT_SYMTAB_SHNDX; });
  ByteReader wide_indices(wide == sections_.end() ? "" : wide->content, source_);
  while (!reader.at_end()) {
    const auto entry = reader.read<Elf64_Sym>();
    uint32_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
    if (entry.st_shndx == SHN_XINDEX) section = wide_indices.seek(symbols_.size() * 4).read<uint32_t>();
    if (section >= sections_.size()) reader.fail();
    const int type = ELF64_ST_TYPE(entry.st_info);
    symbols_.push_back({names.seek(entry.st_name).text(), section, entry.st_value, entry.st_size, type == STT_FUNC,
                        type == STT_SECTION, entry.st_other});
  }
}

const ElfSection* ElfFile::find_section(std::string_view name) const {
  const auto found = section_by_name_.find(name);
  return found == section_by_name_.end() ? nullptr : &sections_[found->second];
}

std::vector<ElfRelocation> ElfFile::relocations_of(const ElfSection& section) const {
  std::vector<ElfRelocation> relocations;
  for (const uint32_t index : section.relocation_sections) {
    const bool in_place = sections_[index].type == SHT_REL;
    for (ByteReader reader(sections_[index].content, source_); !reader.at_end();) {
      const auto entry = reader.read<Elf64_Rel>();
      const uint32_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= symbols_.size() || entry.r_offset >= section.bytes) reader.fail();
      relocations.push_back({entry.r_offset, static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)), symbol,
                             in_place ? 0 : reader.read<int64_t>(), in_place});
    }
  }
  return relocations;
}

}  // namespace warpglass
