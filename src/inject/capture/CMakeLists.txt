# The driver and CUPTI are opened at run time, so building needs only their headers.
find_package(CUDAToolkit 12.8 QUIET)
find_path(CUPTI_CALLBACKS_INCLUDE_DIR cupti.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(NOT CUDAToolkit_FOUND OR NOT CUPTI_CALLBACKS_INCLUDE_DIR)
  message(STATUS "No CUDA toolkit 12.8 or later with CUPTI: `warpglass capture` and `warpglass graph` will not work")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(capture_library MODULE ${sources})
set_target_properties(capture_library PROPERTIES OUTPUT_NAME warpglass-capture UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# As for a module, only its own headers and those of what it links are in reach.
set(include_root ${PROJECT_BINARY_DIR}/modules/inject)
file(MAKE_DIRECTORY ${include_root})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/inject ${include_root}/inject SYMBOLIC)
target_include_directories(capture_library PRIVATE ${include_root})
target_include_directories(capture_library SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_CALLBACKS_INCLUDE_DIR})
target_compile_definitions(capture_library PRIVATE WARPGLASS_CUDA_ROOT="${CUDAToolkit_BIN_DIR}/..")
target_link_libraries(capture_library PRIVATE warpglass_capture ${CMAKE_DL_LIBS})
target_link_options(capture_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete LINKER:--no-undefined)
