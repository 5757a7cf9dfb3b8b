#pragma once

#include "accelsim/files/block_feed.h"
#include "accelsim/files/line_reader.h"

namespace warpglass::accelsim {

// Reads the body of a .traceg file. A LineError is about the reader's current line.
void read_grouped_body(LineReader& lines, BlockFeed& feed);

}  // namespace warpglass::accelsim
