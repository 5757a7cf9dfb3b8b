# Not part of the default build: cmake --build --preset release --target full_system_example
find_program(NVCC nvcc HINTS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin)
if(NOT NVCC OR NOT TARGET cupti_profiler)
  return()
endif()
set(program ${PROJECT_BINARY_DIR}/full_system_profiling)
add_custom_command(
  OUTPUT ${program}
  COMMAND ${NVCC} -std=c++17 -O2 -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/full_system_profiling.cu -o ${program}
          -I${PROJECT_SOURCE_DIR}/src/profiler/include
          "-DDEFAULT_CONFIG=\"${PROJECT_SOURCE_DIR}/examples/configs/example.pbtxt\""
          -L${PROJECT_BINARY_DIR} -lcupti_profiler -lcublas -Xlinker -rpath=${PROJECT_BINARY_DIR}
  DEPENDS full_system_profiling.cu cupti_profiler
  VERBATIM)
add_custom_target(full_system_example DEPENDS ${program})
