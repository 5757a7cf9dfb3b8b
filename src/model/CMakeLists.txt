warpglass_module(model USES warpglass_trace warpglass_gpu warpglass_workload PRIVATE warpglass_energy EXCLUDE "/policies/")
# Without it a prefetch for writing only reads, and the write still waits for the other cores to give the line up.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(warpglass_model PRIVATE -mprfchw)
endif()

# A policy registers itself, and nothing names it, so a linker would drop it from an archive.
file(GLOB policies CONFIGURE_DEPENDS policies/*.cpp)
add_library(warpglass_policies OBJECT ${policies})
warpglass_unity(warpglass_policies)
target_include_directories(warpglass_policies PRIVATE $<TARGET_PROPERTY:warpglass_model,INCLUDE_DIRECTORIES>)
target_link_libraries(warpglass_policies PRIVATE warpglass_trace)
target_sources(warpglass_model INTERFACE $<TARGET_OBJECTS:warpglass_policies>)
add_dependencies(warpglass_model warpglass_policies)
