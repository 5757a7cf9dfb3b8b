#pragma once

#include <string>
#include <vector>

#include "run/inputs.h"

namespace warpglass {

// The value of --kernels: items between commas, of which a launch must match one.
//   3  2-5  7-     its index, from 0
//   tag:PATTERN    its layer, or one that it lies within
//   PATTERN        part of its name, mangled or not; with * ? or [, the whole name
// Empty text takes every launch. Gives their indices, or throws InputError if there are none.
std::vector<size_t> choose_launches(const std::vector<LaunchInput>& inputs, const std::string& text);

}  // namespace warpglass
