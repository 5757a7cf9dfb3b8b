# Our own CUDA runtime and driver, for `warpglass run`. Building it needs only the toolkit's headers.
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit 13 or later: `warpglass run` will run only Triton programs")
  return()
endif()
include(${CMAKE_CURRENT_SOURCE_DIR}/ApiLists.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuda_library MODULE ${sources})
set_target_properties(cuda_library PROPERTIES OUTPUT_NAME warpglass-cuda UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Its definitions would clash with the headers' declarations.
set_source_files_properties(missing_calls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(include_root ${PROJECT_BINARY_DIR}/modules/inject)
file(MAKE_DIRECTORY ${include_root})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/inject ${include_root}/inject SYMBOLIC)
target_include_directories(cuda_library PRIVATE ${include_root} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(cuda_library SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(cuda_library PRIVATE -O1 -Wno-deprecated-declarations)
target_link_libraries(cuda_library PRIVATE warpglass_live ${CMAKE_DL_LIBS})

# Programs ask for the runtime's symbols under the version that is its name.
set(runtime libcudart.so.${CUDAToolkit_VERSION_MAJOR})
file(CONFIGURE OUTPUT exports.map CONTENT "${runtime} { global: cu*; __cuda*; local: *; };\n")
target_link_options(cuda_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map
                    LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:--no-undefined)
