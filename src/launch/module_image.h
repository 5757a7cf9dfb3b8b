// From what a program gives the driver as a module to a cubin for Hopper.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace warpglass {

// The image holds nothing that Hopper can run.
class NoHopperCode : public InputError {
  using InputError::InputError;
};

class BadPtx : public InputError {
  using InputError::InputError;
};

// The driver is told only where an image starts. It is a cubin, a fat binary, nvcc's wrapper of one, or PTX.
std::string_view module_image_at(const void* start);

// PTX is compiled with ptxas, and the result is cached. Errors are InputErrors.
std::string hopper_cubin_of(std::string_view image, const std::string& source);

}  // namespace warpglass
