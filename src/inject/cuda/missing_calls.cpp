// Every call of CUDA's headers, so that any program loads. Those that we define elsewhere take the place of these.
#include "inject/cuda/missing_calls.h"

#define WARPGLASS_CALL(name)                                        \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int name() { \
    return warpglass::cuda::report_missing_call(#name);             \
  }
#include "all_calls.def"
