// Gives the fake driver every function that the capture library asks for; fake_driver.cpp overrides some.
#include "inject/capture/driver.h"

extern "C" CUresult unsupported_call() { return CUDA_ERROR_NOT_SUPPORTED; }

#define ALIAS(name) asm(".weak " #name "\n.type " #name ", @function\n.set " #name ", unsupported_call");
#define ALIAS_OF_CURRENT_VERSION(name) ALIAS(name)
WARPGLASS_DRIVER_FUNCTIONS(ALIAS_OF_CURRENT_VERSION)
