// The .tracez container, little-endian and packed:
//   header text, a zero byte, u32 dictionary bytes, u32 nominal records of a chunk, the zstd dictionary
//   for each warp: u32 records, u32 chunks, and for each chunk u32 bytes and a zstd frame of records joined by "\n"
//   the index: u32 blocks, and for each its BlockPlace, u32 warps, and for each a TracezWarp and u32 records by chunk
//   u64 offset of the index
#pragma once

#include "accelsim/files/kernel_reader.h"
#include "accelsim/files/kernel_writer.h"

namespace warpglass::accelsim {

struct TracezWarp {
  uint32_t records = 0;
  uint32_t chunks = 0;
  uint64_t offset = 0;
};

static_assert(sizeof(BlockPlace) == 10 * sizeof(uint32_t) && sizeof(TracezWarp) == 16);

std::unique_ptr<KernelReader> open_tracez(const Path& path);

// The variable TRACEZ_SUBCHUNK_INSTS sets the records of a chunk; 0 keeps each warp whole.
std::unique_ptr<KernelWriter> create_tracez(const Path& path, const KernelHeader& header);

}  // namespace warpglass::accelsim
