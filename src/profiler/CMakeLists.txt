find_package(Protobuf REQUIRED)
include(CudaHeaders.cmake)
include(Schemas.cmake)

if(TARGET profiler_cuda_headers)
  warpglass_module(profiler USES warpglass_base profiler_wire PRIVATE profiler_cuda_headers ${CMAKE_DL_LIBS}
                   EXCLUDE "/without_cuda\\.cpp$")
else()
  message(STATUS "CUPTI's PM sampling headers were not found: the profiler gets no GPU probe")
  warpglass_module(profiler USES warpglass_base profiler_wire EXCLUDE "/profiler/cuda/[a-z_]+\\.cpp$")
endif()
target_include_directories(warpglass_profiler PUBLIC include)
# Nearly every file needs protobuf's headers, which take longer to compile than the file itself.
set_target_properties(warpglass_profiler PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                                    VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(warpglass_profiler PRIVATE -O1)

add_library(cupti_profiler SHARED $<TARGET_OBJECTS:warpglass_profiler>)
target_include_directories(cupti_profiler INTERFACE include)
target_link_libraries(cupti_profiler PRIVATE warpglass_base profiler_wire ${CMAKE_DL_LIBS})
target_link_options(cupti_profiler PRIVATE LINKER:--no-undefined)
