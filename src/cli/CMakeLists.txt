file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpglass ${sources})
target_include_directories(warpglass PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpglass PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
foreach(module IN ITEMS base isa launch gpu trace emu model report check run coverage accelsim capture live)
  target_link_libraries(warpglass PRIVATE warpglass_${module})
endforeach()
target_compile_options(warpglass PRIVATE -O1)
find_package(CUDAToolkit QUIET)
set_source_files_properties(program_environment.cpp PROPERTIES COMPILE_DEFINITIONS
                            WARPGLASS_CUDA_RUNTIME="libcudart.so.${CUDAToolkit_VERSION_MAJOR}")

file(GLOB_RECURSE demo CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/demo/*)
warpglass_embed(warpglass demo_files ${PROJECT_SOURCE_DIR}/demo ${demo})

# `warpglass profile` loads it at run time.
add_dependencies(warpglass cupti_profiler)
