#include "launch/line_table.h"

#include <elfutils/libdw.h>
#include <libelf.h>

#include <memory>
#include <unordered_map>

#include "launch/byte_reader.h"
#include "launch/source_places.h"

namespace warpglass {
namespace {

// Until a cubin is loaded, each function's sequence of rows starts at address 0. libdw sorts the rows by address, so
// each sequence is given addresses of its own, with its number in the upper half.
constexpr int kSequenceShift = 32;

struct RelocatedImage {
  std::string bytes;
  std::map<uint64_t, uint64_t> starts;  // in the listing, by the number of each wanted sequence
};

RelocatedImage relocate(const ElfFile& elf, const ElfSection& table,
                        const std::map<uint32_t, uint32_t>& offset_of_section) {
  RelocatedImage image = {std::string(elf.image())};
  for (uint64_t sequence = 0; const ElfRelocation& relocation : elf.relocations_of(table)) {
    const uint64_t address = ByteReader(table.content, elf.source()).seek(relocation.offset).read<uint64_t>() +
                             (++sequence << kSequenceShift);
    std::memcpy(&image.bytes[table.content.data() - elf.image().data() + relocation.offset], &address, sizeof address);
    const ElfSymbol& symbol = elf.symbols()[relocation.symbol];
    if (const auto placed = offset_of_section.find(symbol.section); placed != offset_of_section.end())
      image.starts[sequence] = placed->second + symbol.value + relocation.addend;
  }
  return image;
}

// A library's inlined code counts for the nearest call in the user's own.
void add_rows(Dwarf_Lines* lines, size_t count, const RelocatedImage& image, std::map<uint32_t, SourceLine>& rows) {
  std::unordered_map<const Dwarf_Line*, size_t> position_of;
  for (size_t position = 0; position < count; ++position) position_of[dwarf_onesrcline(lines, position)] = position;
  std::unordered_map<const char*, bool> is_users_file = {{nullptr, false}};
  const auto is_users = [&](const char* file) {
    const auto [entry, is_new] = is_users_file.try_emplace(file);
    if (is_new) entry->second = !is_library_source(file);
    return entry->second;
  };
  std::map<uint64_t, std::vector<std::pair<const char*, int>>> places;  // that each sequence's rows count for
  for (size_t position = 0; position < count; ++position) {
    Dwarf_Line* const row = dwarf_onesrcline(lines, position);
    Dwarf_Addr address = 0;
    bool ends_sequence = false;
    std::pair place(dwarf_linesrc(row, nullptr, nullptr), 0);
    dwarf_lineaddr(row, &address);
    dwarf_lineendsequence(row, &ends_sequence);
    dwarf_lineno(row, &place.second);
    const auto start = image.starts.find(address >> kSequenceShift);
    if (ends_sequence || start == image.starts.end()) continue;
    // ptxas counts the row of the call within its sequence, and libdw takes that for a position in the whole table.
    const Dwarf_Line* const context = dwarf_linecontext(lines, row);
    const size_t call = context != nullptr ? position_of.at(context) : SIZE_MAX;
    auto& earlier = places[start->first];
    if (!is_users(place.first) && call < earlier.size() && is_users(earlier[call].first)) place = earlier[call];
    earlier.push_back(place);
    const auto offset = static_cast<uint32_t>(start->second + address);
    if (place.first != nullptr) rows[offset] = {offset, place.first, static_cast<uint32_t>(place.second)};
  }
}

std::map<uint32_t, SourceLine> read_rows(RelocatedImage image, const std::string& source) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.bytes.data(), image.bytes.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  std::map<uint32_t, SourceLine> rows;
  Dwarf_CU* unit = nullptr;
  for (Dwarf_Off next = 0;;) {
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    const int status = dwarf_next_lines(dwarf.get(), next, &next, &unit, nullptr, nullptr, &lines, &count);
    if (status > 0) return rows;
    if (status < 0) throw InputError("{} has a damaged table of source lines: {}", source, dwarf_errmsg(-1));
    add_rows(lines, count, image, rows);
  }
}

}  // namespace

std::vector<SourceLine> read_line_table(const ElfFile& elf, const std::map<uint32_t, uint32_t>& offset_of_section) {
  const ElfSection* const section = elf.find_section(".debug_line");
  std::vector<SourceLine> lines;
  if (section == nullptr || section->content.empty()) return lines;
  std::map<uint32_t, SourceLine> rows = read_rows(relocate(elf, *section, offset_of_section), elf.source());
  // A function without lines must not pass for the end of the one before.
  for (const auto& [index, offset] : offset_of_section) {
    if (!rows.empty() && offset > rows.begin()->first) rows.try_emplace(offset, SourceLine{offset});
  }
  for (auto& [offset, row] : rows) {
    if (lines.empty() || lines.back().line != row.line || lines.back().file != row.file)
      lines.push_back(std::move(row));
  }
  return lines;
}

}  // namespace warpglass
