// The native trace file; docs/formats.md describes it. Little-endian.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpglass {

inline constexpr std::string_view kTraceMagic = "WGTRACE\n";
inline constexpr uint64_t kTraceVersion = 1;
inline constexpr int kTraceCompressionLevel = -1;

// Where one zstd frame lies.
struct FrameExtent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// A block that ran nothing has no bytes. The directory follows the tails, and is absent if no warp filled a page.
struct BlockIndexEntry {
  uint64_t offset = 0;
  uint32_t tails_bytes = 0;      // each warp's word count, then each warp's last page
  uint32_t directory_bytes = 0;  // PageEntry, in the order written
};

struct PageEntry {
  uint64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t warp = 0;
};

struct TraceFooter {
  FrameExtent description;  // JSON
  FrameExtent block_index;  // BlockIndexEntry by linear block index
  char magic[8] = {};
};

}  // namespace warpglass
