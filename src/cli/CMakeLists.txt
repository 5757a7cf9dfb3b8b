# Two executables share this folder's sources, and each has a folder of subcommands. The companion has those that the
# demo does not need, and `warpglass` passes them on to it.
file(GLOB shared CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_cli OBJECT ${shared})
target_include_directories(warpglass_cli PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpglass_cli PUBLIC warpglass_run PRIVATE CLI11::CLI11)
# The commands leave their heavy work to the libraries, and -Og compiles faster than -O1.
target_compile_options(warpglass_cli PUBLIC -Og)
warpglass_unity(warpglass_cli)

function(warpglass_executable name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE warpglass_cli ${ARGN})
  warpglass_unity(${name})
endfunction()

warpglass_executable(warpglass commands warpglass_accelsim)
file(GLOB_RECURSE demo CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/demo/*)
warpglass_embed(warpglass demo_files ${PROJECT_SOURCE_DIR}/demo ${demo})
add_dependencies(warpglass python_calls)

warpglass_executable(warpglass-companion companion warpglass_coverage warpglass_live)
find_package(CUDAToolkit QUIET)
target_compile_definitions(warpglass-companion PRIVATE
                           WARPGLASS_CUDA_RUNTIME="libcudart.so.${CUDAToolkit_VERSION_MAJOR}")
