if(NOT TARGET demo-program OR NOT TARGET capture_library)
  return()
endif()

add_subdirectory(features)
add_subdirectory(order)
add_subdirectory(routes)

# Needs a Hopper GPU, ncu, and a python3 with pytest, PyTorch, Triton, CuPy and transformers.
add_custom_target(
  gpu_tests
  COMMAND ${CMAKE_COMMAND} -E env WARPGLASS_BUILD_DIR=${PROJECT_BINARY_DIR} python3 -m pytest ${CMAKE_CURRENT_SOURCE_DIR}
  USES_TERMINAL)
add_dependencies(gpu_tests warpglass warpglass-companion capture_library graph_audit demo-program features order routes
                 routes-per-thread)
