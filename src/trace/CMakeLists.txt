warpglass_module(trace USES warpglass_isa)
# The emulator and the model count lanes in every instruction, and search their tables with short vectors.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(warpglass_trace PUBLIC $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-msse4.2>>)
endif()
