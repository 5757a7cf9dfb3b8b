#include "base/kernel_names.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace warpglass {
namespace {

// Kernels that are a frame around the operation that a template argument names: PyTorch's, and CUTLASS's.
constexpr const char* kGenericKernels =
    "@(*elementwise_kernel*|reduce_kernel|multi_tensor_apply_kernel|Kernel|Kernel2|device_kernel)";
// Template arguments that name no operation: constants, types, and what only wraps or feeds a functor.
constexpr const char* kNoOperations =
    "@([0-9]*|true|false|void|bool|char|short|int|long|signed|unsigned|float|double|const|Half|BFloat16|Float8*|complex"
    "|array|gpu_kernel_impl*|gpu_index_kernel|?([AB])@(Unary|Binary)Functor|ReduceOp|func_wrapper_t|*TensorListMetadata"
    "|*TensorListScalarListMetadata|@(Unary|Binary|Pointwise)Op*Functor|__half|__nv_bfloat16)";

bool is_one_of(const char* pattern, const std::string& word) {
  return fnmatch(pattern, word.c_str(), FNM_EXTMATCH) == 0;
}

std::string outside_brackets(std::string_view text, std::string_view opening, std::string_view closing,
                             std::string_view in_their_place = "") {
  std::string outside;
  int depth = 0;
  for (const char letter : text) {
    if (opening.find(letter) != std::string_view::npos) ++depth;
    if (depth == 0) outside += letter;
    if (closing.find(letter) != std::string_view::npos && depth > 0 && --depth == 0) outside += in_their_place;
  }
  return outside;
}

// The first template argument, at any depth, that is neither a namespace nor one of kNoOperations.
std::string functor_of(const std::string& name) {
  const std::string text = outside_brackets(name, "(", ")", " ");
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  for (auto start = std::ranges::find(text, '<');
       (start = std::find_if(start, text.end(), is_in_word)) != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_in_word);
    std::string word(start, end);
    if (!std::string_view(end, text.end()).starts_with("::") && !is_one_of(kNoOperations, word)) return word;
    start = end;
  }
  return "";
}

}  // namespace

std::string plain_kernel_name(const std::string& mangled) {
  const std::string qualified(trim(outside_brackets(demangle(mangled), "<([", ">)]")));
  const std::string name = qualified.substr(qualified.find_last_of(": ") + 1);
  return name.empty() ? mangled : name;
}

std::string kernel_name_with_functor(const std::string& mangled) {
  const std::string plain = plain_kernel_name(mangled);
  const std::string functor = is_one_of(kGenericKernels, plain) ? functor_of(demangle(mangled)) : "";
  return functor.empty() ? plain : plain + '<' + functor + '>';
}

}  // namespace warpglass
