#pragma once

#include <set>

#include "inject/capture/driver.h"
#include "workload/workload.h"

namespace warpglass::inject {

// What one call or graph node copies or sets, from any of the driver's ways to say it. Its context must be current.
class Transfers {
 public:
  // One side of a copy, and what the call says of its memory.
  struct Side {
    CUmemorytype type = CU_MEMORYTYPE_UNIFIED;
    Address address = 0;
    uint64_t row_pitch = 0;
    uint64_t slice_pitch = 0;
  };

  explicit Transfers(int gpu) : gpu_(gpu) {}

  void copy(const Side& from, const Side& to, uint64_t row_bytes, uint64_t rows = 1, uint64_t slices = 1);
  void copy(const CUDA_MEMCPY2D& box);
  void copy(const CUDA_MEMCPY3D& box);
  void copy(const CUDA_MEMCPY3D_PEER& box);
  void copy(const CUDA_MEMCPY3D_BATCH_OP& operation);
  void set(const Side& to, uint64_t row_bytes, uint64_t rows = 1);
  void read_node(CUgraphNode node, NodeKind kind);

  const std::vector<Transfer>& kept() const { return kept_; }
  // Phrases of capture/omitted.h for the rest.
  const std::set<const char*>& left_out() const { return left_out_; }
  bool empty() const { return kept_.empty() && left_out_.empty(); }

  // Whether the call returns only when the work is done. That follows from the memory more than from its name.
  bool blocks_host(bool is_async) const { return writes_pageable_ || (!is_async && touches_host_); }

 private:
  template <class Box>
  void copy_box(const Box& box);
  // Nothing for another GPU's memory.
  std::optional<Surface> surface_of(const Side& side, uint64_t rows, uint64_t slices);

  int gpu_;
  std::vector<Transfer> kept_;
  std::set<const char*> left_out_;
  bool touches_host_ = false;
  bool writes_pageable_ = false;
};

}  // namespace warpglass::inject
