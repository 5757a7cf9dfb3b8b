#include "emu/tensor/sparse.h"

#include <vector>

namespace warpglass::emu {
namespace {

// The pattern treats a TF32 as two elements of 16 bits.
int sparse_element_bits(TensorType type) { return type <= TensorType::tf32 ? 16 : 8; }

void gather_rows(TensorWorkspace& work, uint64_t places, SparseB b) {
  const int bits = sparse_element_bits(b.type);
  const int per_word = 32 / bits;
  for (int kept = 0; kept < kDepthWords * per_word; ++kept) {
    const int k = kept / 2 * 4 + (places >> 2 * kept & 3);
    const uint32_t* const from =
        (k / per_word < kDepthWords ? work.packed : work.deeper).words[k / per_word % kDepthWords];
    uint32_t* const into = work.gathered.words[kept / per_word];
    for (int column = 0; column < b.columns; ++column) {
      const uint32_t element = from[column] >> k % per_word * bits & ((1U << bits) - 1);
      into[column] = (kept % per_word == 0 ? 0 : into[column]) | element << kept % per_word * bits;
    }
  }
}

}  // namespace

SparsePattern sparse_pattern(const Lanes& metadata, TensorType type, int pieces, int selector) {
  SparsePattern pattern = {};
  for (int row = 0; row < kTensorRows; ++row) {
    for (int piece = 0; piece < pieces; ++piece) {
      const uint32_t* const group = &metadata[row % 8 * 4];
      const int slot = selector * pieces + piece;
      pattern[row] |= sparse_element_bits(type) == 16 ? (group[slot & 3] >> row / 8 * 16 & 0xffff) << 16 * piece
                                                      : uint64_t{group[(2 * slot + row / 8) & 3]} << 32 * piece;
    }
  }
  return pattern;
}

// Each row has a dense product of its own, with the rows of B that it meets.
void multiply_sparse(TensorWorkspace& work, int first_row, const SparsePattern& pattern, SparseB b,
                     Accumulator accumulator, Registers& registers, const SourceRegisters* c, ResultRegisters d) {
  const int per_half = accumulator == Accumulator::f16 ? 1 : 2;
  const int count = b.columns / 4 * per_half;
  std::vector<Lanes> slots(2 * count);  // C, then the product
  for (int index = 0; index < count && c != nullptr; ++index) slots[index] = c->at(registers, index);
  Registers copies = {slots.data()};
  const SourceRegisters copy_of_c = {{0, ~uintptr_t{0}}};
  for (int row = 0; row < kTensorRows; ++row) {
    gather_rows(work, pattern[row], b);
    work.b.decode(work.gathered, b.columns, b.type, b.negated);
    multiply_accumulate(work.a, first_row, work.b, b.columns, accumulator, copies, &copy_of_c,
                        {static_cast<uint16_t>(count), 1});
    for (int index = 0; index < count; ++index) {
      if (index / per_half % 2 == row / 8) d.write(registers, index, slots[count + index], 0xfU << row % 8 * 4);
    }
  }
}

}  // namespace warpglass::emu
