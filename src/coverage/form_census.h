#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/instruction.h"

namespace warpglass {

// Groups machine instructions that differ only in their register numbers, immediates and schedule. A library has
// hundreds of millions of instructions but some ten thousand such forms, and only those need disassembling.
class FormCensus {
 public:
  using Encoding = std::array<uint64_t, 2>;

  // The numbers of the distinct forms in `code`. Safe to call from several threads.
  std::vector<uint32_t> add(std::string_view code);

  // One instruction of each form, by number.
  std::vector<Instruction> disassemble_examples() const;

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, uint32_t> number_of_form_;
  std::vector<Encoding> examples_;
};

}  // namespace warpglass
