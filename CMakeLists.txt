cmake_minimum_required(VERSION 3.22)
project(warpglass VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The emulator is bit-exact only if the compiler fuses no multiply with an add.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-restrict;-ffp-contract=off>")

# g++ spends a twentieth of its time collecting garbage, unless it may hold a gigabyte first.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>")

# See src/base/distinct.h.
add_compile_definitions(WARPGLASS_DISTINCT_TYPES)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_package(GTest)

option(WARPGLASS_UNITY "Compile each library as one unit: faster from scratch, slower after a small edit" ON)
include(cmake/Modules.cmake)
include(cmake/Embed.cmake)

# Code generators attach here, so that the linter can make their headers without building everything.
add_custom_target(generated_sources)

warpglass_add_folders(src)
warpglass_add_folders(benchmarks)
warpglass_add_folders(examples)
include(cmake/Install.cmake)

if(GTest_FOUND)
  enable_testing()
  add_custom_target(tests)
  warpglass_add_folders(tests EXCLUDE_FROM_ALL)
endif()
