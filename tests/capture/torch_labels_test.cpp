#include "capture/torch_labels.h"

#include <gtest/gtest.h>

namespace warpglass {
namespace {

TEST(OperatorRange, GivesTheNameAndTheShapesOfTensors) {
  EXPECT_EQ(
      operator_of_range("aten::mm, seq = 3, op_id = 17, sizes = [[64, 1024], [1024, 1024]], input_op_ids = [(5,0)]"),
      "aten::mm([64, 1024], [1024, 1024])");
  EXPECT_EQ(operator_of_range("aten::cat, op_id = 4, sizes = [[[2, 3], [4, 3]], []]"), "aten::cat([[2, 3], [4, 3]])");
  EXPECT_EQ(operator_of_range("aten::empty, op_id = 4"), "aten::empty()");
  EXPECT_EQ(operator_of_range("cut, op_id = 4, sizes = [[1], [2"), "cut([1])");
  EXPECT_FALSE(is_operator_range("forward"));
}

TEST(TorchLabels, TheInnermostOperatorNamesALaunch) {
  ForwardModules forward;
  TorchLabels labels;
  labels.push_operator("aten::linear, op_id = 1", forward);
  labels.push_operator("aten::addmm, op_id = 2", forward);
  EXPECT_EQ(Scope{labels.marks()}.torch_operator(), "aten::addmm()");
  labels.pop_operator();
  EXPECT_EQ(Scope{labels.marks()}.torch_operator(), "aten::linear()");
  labels.pop_operator();
  EXPECT_TRUE(labels.is_idle());
}

TEST(TorchLabels, ABackwardNodeOnAnotherThreadFindsTheModuleThatMadeIt) {
  ForwardModules forward;
  TorchLabels main_thread, backward_thread;
  main_thread.set_module("encoder");
  main_thread.push_operator("aten::mm, seq = 7, op_id = 1", forward);
  backward_thread.push_operator("autograd::engine::evaluate_function: MmBackward0, op_id = 2", forward);
  backward_thread.push_operator("MmBackward0, seq = 7, op_id = 3", forward);
  EXPECT_EQ(Scope{backward_thread.marks()}.tag(), "encoder.backward");
  backward_thread.pop_operator();
  backward_thread.push_operator("aten::add_, seq = 0, op_id = 4", forward);
  EXPECT_EQ(Scope{backward_thread.marks()}.tag(), "encoder.backward");
}

TEST(TorchLabels, TheProgramsOwnRangeIsTheTagEvenFurtherOut) {
  EXPECT_EQ((Scope{{{Mark::Kind::nvtx, "step"}, {Mark::Kind::torch_module, "encoder"}}}.tag()), "step");
}

}  // namespace
}  // namespace warpglass
