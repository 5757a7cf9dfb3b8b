include(${PROJECT_SOURCE_DIR}/src/profiler/CudaHeaders.cmake)
if(NOT TARGET profiler_cuda_headers)
  return()
endif()
# It is loaded into other people's programs, so it takes only headers from the profiler, and no protobuf.
add_library(warpglass_launches MODULE launch_pacer.cpp launch_recorder.cpp)
target_include_directories(warpglass_launches PRIVATE ${PROJECT_BINARY_DIR}/modules/profiler)
target_link_libraries(warpglass_launches PRIVATE warpglass_base profiler_cuda_headers ${CMAKE_DL_LIBS})
target_link_options(warpglass_launches PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
