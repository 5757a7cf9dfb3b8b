#include "support/errors.h"

namespace warpglass {
namespace {

template <class Error>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace

std::string input_error_of(const std::function<void()>& action) { return message_of<InputError>(action); }
std::string kernel_error_of(const std::function<void()>& action) { return message_of<KernelError>(action); }

}  // namespace warpglass
