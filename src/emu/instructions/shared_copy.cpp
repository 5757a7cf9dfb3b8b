// LDSM, STSM and LDGSTS.
#include <cstring>

#include "emu/instructions/instruction_set.h"
#include "emu/instructions/lane_data.h"

namespace warpglass::emu {
namespace {

constexpr int kMatrixRows = 8;

// An 8 by 8 matrix of 16-bit elements is also one register of a warp: lane l holds elements 2 l and 2 l + 1.
struct Matrix {
  uint16_t elements[kMatrixRows][kMatrixRows];

  Matrix transposed() const {
    Matrix result;
    for (int row = 0; row < kMatrixRows; ++row) {
      for (int column = 0; column < kMatrixRows; ++column) result.elements[row][column] = elements[column][row];
    }
    return result;
  }
};

// Eight lanes supply the rows of each matrix.
struct MatrixShape {
  bool transposes;
  int count;

  explicit MatrixShape(Binder& binder)
      : transposes(binder.choose("M88 MT88") == 1), count(1 << binder.choose("1 2 4", 0)) {
    binder.choose("16");
    binder.facts().lane_local = false;
  }

  LaneMask row_lanes() const { return kAllLanes >> (kWarpLanes - count * kMatrixRows); }
};

void bind_matrix_load(Binder& binder) {
  MemoryOperand operand = take_access_modifiers(binder, true, false);
  const MatrixShape shape(binder);
  const ResultRegisters result = binder.result_registers(shape.count);
  operand.address = AddressOperand::take(binder, false);
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    LanePointers rows;
    locate_each(warp, op, operand, shape.row_lanes(), rows);
    for (int index = 0; index < shape.count && op.performs; ++index) {
      Matrix matrix;
      for (int row = 0; row < kMatrixRows; ++row)
        std::memcpy(matrix.elements[row], rows[index * kMatrixRows + row], sizeof matrix.elements[row]);
      result.write(warp, index, std::bit_cast<Lanes>(shape.transposes ? matrix.transposed() : matrix), lanes);
    }
  });
}

void bind_matrix_store(Binder& binder) {
  MemoryOperand operand = take_access_modifiers(binder, false, true);
  const MatrixShape shape(binder);
  operand.address = AddressOperand::take(binder, false);
  const SourceRegisters source = binder.source_registers(shape.count);
  binder.run_on_warp([=](Warp& warp, LaneMask, const Op& op) {
    LanePointers rows;
    locate_each(warp, op, operand, shape.row_lanes(), rows);
    for (int index = 0; index < shape.count && op.performs; ++index) {
      auto matrix = std::bit_cast<Matrix>(source.at(warp, index));
      if (shape.transposes) matrix = matrix.transposed();
      for (int row = 0; row < kMatrixRows; ++row)
        std::memcpy(rows[index * kMatrixRows + row], matrix.elements[row], sizeof matrix.elements[row]);
    }
  });
}

// A lane whose predicate operand is false writes zeros. With .ZFILL, so do as many last bytes as the source address is
// past its alignment.
void bind_async_copy(Binder& binder) {
  MemoryOperand source = take_access_modifiers(binder, true, false);
  binder.facts().memory = {.reads = MemoryUse::kGlobal, .writes = MemoryUse::kShared};
  binder.ignore("BYPASS");
  const uint8_t bytes = LaneData::take(binder).bytes;
  const MemoryOperand target = {AddressOperand::take(binder, false), Space::shared, bytes, false, false, true};
  source.drops_low_bits = binder.take("ZFILL");
  source.address = AddressOperand::take(binder, true);
  binder.set_steering(true);
  const Source<bool> reads = binder.is_predicate() ? binder.source<bool>() : Source<bool>{kTruePredicate, 0};
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    const LaneMask reading = lanes & reads.mask(warp);
    LanePointers from;
    LanePointers into;
    if (reading != 0) locate_each(warp, op, source, reading, from);
    locate_each(warp, op, target, lanes, into);
    if (!op.performs) return;
    for_each_bit(lanes, [&](int lane) {
      const size_t zeros = !has_lane(reading, lane) ? bytes
                           : source.drops_low_bits  ? source.address.wide_of_lane(warp, lane) % bytes
                                                    : 0;
      if (zeros != bytes) std::memcpy(into[lane], from[lane], bytes - zeros);
      if (zeros != 0) std::memset(into[lane] + bytes - zeros, 0, zeros);
    });
  });
}

}  // namespace

InstructionRows shared_copy_instructions() {
  return {{"LDSM", bind_matrix_load}, {"STSM", bind_matrix_store}, {"LDGSTS", bind_async_copy}};
}

}  // namespace warpglass::emu
