warpglass_module(emu USES warpglass_launch warpglass_trace warpglass_gpu)
# Handlers are plain loops over 32 lanes, which the compiler must be free to turn into vector code.
target_compile_options(warpglass_emu PRIVATE -ftree-vectorize -fpeel-loops -fno-trapping-math -fno-math-errno)
