// The names under which kernels are shown. Each function takes a mangled name, or any tool's spelling of it.
#pragma once

#include <string>

namespace warpglass {

// Without return type, namespaces, template arguments and parameters: the part on which all tools agree.
std::string plain_kernel_name(const std::string& mangled);

// The plain name, and for a generic kernel what it applies: `vectorized_elementwise_kernel<silu_kernel>`.
std::string kernel_name_with_functor(const std::string& mangled);

}  // namespace warpglass
