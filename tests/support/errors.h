#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "base/error.h"

namespace warpglass {

// The message of the error that `action` throws, or a note that it threw none.
std::string input_error_of(const std::function<void()>& action);
std::string kernel_error_of(const std::function<void()>& action);

using testing::HasSubstr;

}  // namespace warpglass
