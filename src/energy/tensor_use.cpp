#include "energy/tensor_use.h"

#include <algorithm>
#include <map>

#include "model/sm/instruction_costs.h"

namespace warpglass {

TensorUse tensor_use_of(const Program& program) {
  std::map<TensorUse, uint64_t> products = {{TensorUse(), 0}};
  for (const Instruction& instruction : program.instructions) {
    if (instruction.op_class != OpClass::mma && instruction.op_class != OpClass::wgmma) continue;
    const MatrixShape shape = matrix_shape_of(instruction);
    products[{shape.input_bits, instruction.op_class == OpClass::wgmma}] += uint64_t{shape.m} * shape.n * shape.k;
  }
  return std::ranges::max_element(products, {}, [](const auto& kind) { return kind.second; })->first;
}

}  // namespace warpglass
