// Bounds on what an input may ask for, far above real use. docs/robustness.md lists them.
#pragma once

#include <cstdint>
#include <string>

namespace warpglass {

// Of anything that is held whole: a text file, a listing, a cubin, one frame of a trace.
inline constexpr uint64_t kMostPieceBytes = uint64_t{512} << 20;
inline constexpr int kDeepestNesting = 64;
inline constexpr uint64_t kMostGridBlocks = uint64_t{1} << 28;
// A GPU would need a tenth of a second for that, and the model hours for a grid of such warps.
inline constexpr uint64_t kMostWarpInstructions = 100'000'000;
inline constexpr uint64_t kMostBulkCopyBytes = 1 << 24;

// Both throw an InputError that starts with `source`.
void require_piece(uint64_t bytes, const std::string& source);
// For a launch's memory, which is bounded only by this machine's and by the process's cap.
void require_memory(uint64_t bytes, const std::string& source);

}  // namespace warpglass
