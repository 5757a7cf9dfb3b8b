#pragma once

#include "workload/workload.h"

namespace warpglass {

uint64_t bytes_of(const std::vector<Transfer>& transfers);

// Where a row of the transfer lies on one of its sides. Rows are counted through all slices.
inline Address row_address(const Transfer& transfer, const Surface& side, uint64_t row) {
  return side.address + row / transfer.rows * side.slice_pitch + row % transfer.rows * side.row_pitch;
}

}  // namespace warpglass
