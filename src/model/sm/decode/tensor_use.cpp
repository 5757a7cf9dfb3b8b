#include "model/sm/decode/tensor_use.h"

#include <algorithm>
#include <map>

#include "model/sm/decode/instruction_costs.h"

namespace warpglass {

TensorUse tensor_use_of(const Program& program) {
  std::map<std::pair<uint32_t, bool>, uint64_t> products = {{{0, false}, 0}};
  for (const Instruction& instruction : program.instructions) {
    if (instruction.op_class != OpClass::mma && instruction.op_class != OpClass::wgmma) continue;
    const MatrixShape shape = matrix_shape_of(instruction);
    products[{shape.input_bits, instruction.op_class == OpClass::wgmma}] += uint64_t{shape.m} * shape.n * shape.k;
  }
  const auto [input_bits, is_wgmma] =
      std::ranges::max_element(products, {}, [](const auto& kind) { return kind.second; })->first;
  return {input_bits, is_wgmma};
}

}  // namespace warpglass
