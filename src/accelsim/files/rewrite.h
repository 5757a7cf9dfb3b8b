#pragma once

#include <map>

#include "base/files.h"

namespace warpglass::accelsim {

enum class LonelyWaits { keep, drop };

// Writes a kernel file in the form that the suffix of `to` names. Every record is checked, and keeps its text.
//
// With LonelyWaits::drop, a raw file loses its try-waits on barriers that nothing in the kernel signals, on which
// Accel-Sim would hang. Returns how many were dropped, by barrier.
std::map<uint32_t, uint64_t> rewrite_kernel(const Path& from, const Path& to, LonelyWaits lonely_waits);

}  // namespace warpglass::accelsim
