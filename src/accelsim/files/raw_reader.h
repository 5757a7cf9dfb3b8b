#pragma once

#include <functional>

#include "accelsim/files/block_feed.h"
#include "accelsim/files/kernel_header.h"
#include "accelsim/files/line_reader.h"
#include "accelsim/files/record.h"

namespace warpglass::accelsim {

// Sees every record of a raw file before the first is fed on.
using RecordPreview = std::function<void(const Record&)>;

// Reads the body of a .trace file, whose warps are interleaved, and feeds it on grouped. `preview` may be empty.
void read_raw_body(LineReader& lines, const KernelHeader& header, const RecordPreview& preview, BlockFeed& feed);

}  // namespace warpglass::accelsim
