// With the capture library's NVTX and PyTorch entry points, lets a test ask how a launch would be named.
#include "inject/capture/program_place.h"

extern "C" const char* labels_of_a_launch() {
  thread_local std::string text;
  const warpglass::Scope scope = warpglass::inject::current_scope();
  text = scope.tag() + "|" + scope.torch_operator();
  return text.c_str();
}
