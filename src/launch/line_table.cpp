#include "launch/line_table.h"

#include <optional>
#include <unordered_map>

#include "base/files.h"
#include "launch/byte_reader.h"
#include "launch/source_places.h"

namespace warpglass {
namespace {

// Runs the line programs of DWARF 2 and 3, which is what ptxas writes.
class LineTableReader {
 public:
  LineTableReader(const ElfFile& elf, const ElfSection& section, const std::map<uint32_t, uint32_t>& offset_of_section)
      : reader_(section.content, elf.source()) {
    for (const ElfRelocation& relocation : elf.relocations_of(section)) {
      const ElfSymbol& symbol = elf.symbols()[relocation.symbol];
      const auto placed = offset_of_section.find(symbol.section);
      if (placed != offset_of_section.end())
        starts_[relocation.offset] = placed->second + symbol.value + relocation.addend;
    }
  }

  std::map<uint32_t, SourceLine> read() {
    while (!reader_.at_end()) {
      const uint64_t length = reader_.read<uint32_t>();
      const uint64_t end = reader_.position() + length;
      if (length >= 2 && reader_.read<uint16_t>() <= 3) {
        read_header();
        while (reader_.position() < end) step(reader_.read<uint8_t>());
      }
      reader_.seek(end);
    }
    return std::move(rows_);
  }

 private:
  struct Row {
    bool wanted = false;
    uint64_t address = 0;
    uint64_t file = 1;
    uint32_t line = 1;
    uint64_t call_site = 0;  // of inlined code: the row of its call, counted from 1 in the sequence
  };

  struct File {
    std::string path;
    bool is_library = true;
  };

  struct Place {
    uint64_t file;
    uint32_t line;
  };

  void read_header() {
    const uint64_t length = reader_.read<uint32_t>();
    const uint64_t program = reader_.position() + length;
    address_unit_ = reader_.read<uint8_t>();
    reader_.take(1);
    line_base_ = reader_.read<uint8_t>();
    line_range_ = reader_.read<uint8_t>();
    argument_counts_ = reader_.take(reader_.read<uint8_t>() - 1);
    if (line_range_ == 0) reader_.fail();
    std::vector<Path> folders(1);
    for (std::string_view name = reader_.text(); !name.empty(); name = reader_.text()) folders.emplace_back(name);
    files_.assign(1, {});
    for (std::string_view name = reader_.text(); !name.empty(); name = reader_.text()) {
      const uint64_t folder = reader_.leb128();
      const Path path = folders[folder < folders.size() ? folder : 0] / name;
      files_.push_back({path, is_library_source(path)});
      reader_.leb128();  // time
      reader_.leb128();  // size
    }
    reader_.seek(program);
  }

  void step(uint8_t opcode) {
    const int first_special = argument_counts_.size() + 1;
    if (opcode >= first_special) {
      row_.address += (opcode - first_special) / line_range_ * address_unit_;
      row_.line += static_cast<int8_t>(line_base_) + (opcode - first_special) % line_range_;
      return add_row();
    }
    switch (opcode) {
      case 0:
        return extended_step();
      case 1:
        return add_row();
      case 2:
        row_.address += static_cast<uint64_t>(reader_.leb128()) * address_unit_;
        return;
      case 3:
        row_.line += reader_.leb128(true);
        return;
      case 4:
        row_.file = reader_.leb128();
        return;
      case 8:
        row_.address += (255 - first_special) / line_range_ * address_unit_;
        return;
      case 9:
        row_.address += reader_.read<uint16_t>();
        return;
      default:
        for (int argument = 0; argument < argument_counts_[opcode - 1]; ++argument) reader_.leb128();
    }
  }

  void extended_step() {
    constexpr uint8_t kEndSequence = 1, kSetAddress = 2, kNvidiaInlinedCall = 0x90;
    const uint64_t length = reader_.leb128();
    if (length == 0 || length > reader_.remaining()) reader_.fail();
    const uint64_t end = reader_.position() + length;
    const auto opcode = reader_.read<uint8_t>();
    if (opcode == kEndSequence) {
      row_ = {};
      places_.clear();
    }
    if (opcode == kNvidiaInlinedCall) row_.call_site = reader_.leb128();
    if (opcode == kSetAddress) {
      const auto start = starts_.find(reader_.position());
      row_.wanted = start != starts_.end();
      if (row_.wanted) row_.address = start->second + reader_.read<uint64_t>();
    }
    reader_.seek(end);
  }

  bool is_users(uint64_t file) const { return file < files_.size() && !files_[file].is_library; }

  // A library's inlined code counts for the nearest call in the user's own.
  void add_row() {
    if (!row_.wanted) return;
    Place place = {row_.file, row_.line};
    const uint64_t call = row_.call_site - 1;
    if (!is_users(place.file) && call < places_.size() && is_users(places_[call].file)) place = places_[call];
    places_.push_back(place);
    if (place.file < files_.size())
      rows_[row_.address] = {static_cast<uint32_t>(row_.address), files_[place.file].path, place.line};
  }

  ByteReader reader_;
  std::unordered_map<uint64_t, uint64_t> starts_;  // by the position of a sequence's address
  uint8_t address_unit_ = 1;
  uint8_t line_base_ = 0;
  uint8_t line_range_ = 1;
  std::string_view argument_counts_;
  std::vector<File> files_;
  std::vector<Place> places_;  // that the sequence's rows count for
  Row row_;
  std::map<uint32_t, SourceLine> rows_;
};

}  // namespace

std::vector<SourceLine> read_line_table(const ElfFile& elf, const std::map<uint32_t, uint32_t>& offset_of_section) {
  const ElfSection* const section = elf.find_section(".debug_line");
  std::vector<SourceLine> lines;
  if (section == nullptr) return lines;
  std::map<uint32_t, SourceLine> rows = LineTableReader(elf, *section, offset_of_section).read();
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
