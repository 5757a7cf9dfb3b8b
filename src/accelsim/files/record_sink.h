// Every reader feeds a RecordSink and every writer is one, so any form of kernel file converts to any other.
#pragma once

#include <string_view>

#include "base/units.h"

namespace warpglass::accelsim {

inline constexpr Dim3 kOrigin = {0, 0, 0};

struct BlockPlace {
  Dim3 block = kOrigin;
  Dim3 cluster = kOrigin;
  Dim3 in_cluster = kOrigin;
  uint32_t rank = 0;
};

// Receives each block once: all its warps in order, each as its records and then end_warp(). May throw LineError.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void begin_block(const BlockPlace& place) = 0;
  virtual void add(std::string_view record) = 0;
  virtual void end_warp() = 0;
  virtual void end_block() = 0;
};

}  // namespace warpglass::accelsim
