// Products whose A keeps two of every four elements along K, and so meets a B twice as deep.
#pragma once

#include "emu/tensor/workspace.h"

namespace warpglass::emu {

// For each row, two bits for each element that it keeps: the element's place in its group of four.
using SparsePattern = std::array<uint64_t, kTensorRows>;

// `pieces` is the length of a stored row of A, in units of 16 bytes. The selector picks the lanes that count.
SparsePattern sparse_pattern(const Lanes& metadata, TensorType type, int pieces, int selector);

struct SparseB {
  TensorType type;
  int columns;
  bool negated;
};

// As multiply_accumulate, with A in work.a, and the two halves of B's depth in work.packed and work.deeper.
void multiply_sparse(TensorWorkspace& work, int first_row, const SparsePattern& pattern, SparseB b,
                     Accumulator accumulator, Registers& registers, const SourceRegisters* c, ResultRegisters d);

}  // namespace warpglass::emu
