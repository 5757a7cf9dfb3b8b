# Defines the target profiler_cuda_headers if CUPTI has PM sampling.
include_guard(GLOBAL)
option(WARPGLASS_GPU_PROBE "Build the profiler's GPU probe if CUPTI is found" ON)
find_path(CUPTI_INCLUDE_DIR cupti_pmsampling.h HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda
          PATH_SUFFIXES include extras/CUPTI/include)
find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda PATH_SUFFIXES include)
if(WARPGLASS_GPU_PROBE AND CUPTI_INCLUDE_DIR AND CUDA_DRIVER_INCLUDE_DIR)
  # Only headers: the libraries are loaded at run time, so that the result also runs without them.
  add_library(profiler_cuda_headers INTERFACE)
  target_include_directories(profiler_cuda_headers SYSTEM INTERFACE ${CUPTI_INCLUDE_DIR} ${CUDA_DRIVER_INCLUDE_DIR})
  get_filename_component(cupti_root ${CUPTI_INCLUDE_DIR} DIRECTORY)
  target_compile_definitions(profiler_cuda_headers INTERFACE WARPGLASS_CUPTI_ROOT="${cupti_root}")
endif()
