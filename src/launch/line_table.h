#pragma once

#include <map>
#include <vector>

#include "base/launch_header.h"
#include "launch/elf_file.h"

namespace warpglass {

// The source lines of the given text sections, each placed at its offset in the listing. Empty without -lineinfo.
std::vector<SourceLine> read_line_table(const ElfFile& elf, const std::map<uint32_t, uint32_t>& offset_of_section);

}  // namespace warpglass
