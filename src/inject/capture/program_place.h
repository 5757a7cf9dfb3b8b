// Where the program says that it is. All of this is usable before CUDA starts, and on any thread.
#pragma once

#include "capture/marks.h"

namespace warpglass::inject {

Marks& program_marks();

// PyTorch's operators and modules belong to the thread that is in them.
void push_torch_operator(std::string range);
void pop_torch_operator();
std::vector<Mark> torch_marks();

// Whether the NVTX ranges of operators are there because we asked for them, and so are not the program's.
bool operator_ranges_are_claimed();

// The program's marks, then this thread's.
Scope current_scope();

}  // namespace warpglass::inject
