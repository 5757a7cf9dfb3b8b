#pragma once

#include <memory>

#include "emu/tensor/tensor_core.h"

namespace warpglass::emu {

// Room for the operands of one instruction; too large for the stack of every thread.
struct TensorWorkspace {
  PackedMatrix packed;
  PackedMatrix deeper;  // this and the next serve sparse products
  PackedMatrix gathered;
  TensorOperand a;
  TensorOperand b;

  static TensorWorkspace& of_this_thread() {
    thread_local const auto workspace = std::make_unique<TensorWorkspace>();
    return *workspace;
  }
};

}  // namespace warpglass::emu
