# The published schemas have no package, and protobuf aborts a program that registers a name twice. So the library
# compiles them as one file in a package of its own, and a program may still link its own copy of them.
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/cupti_profiler/proto/*.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schemas})
set(joined "syntax = \"proto3\";\npackage warpglass.wire;\n")
foreach(schema IN LISTS schemas)
  file(READ ${schema} text)
  string(REGEX REPLACE "\n(syntax|import) [^\n]*" "" text "\n${text}")
  string(APPEND joined "${text}")
endforeach()
set(wire_folder ${PROJECT_BINARY_DIR}/generated/profiler)
file(CONFIGURE OUTPUT ${wire_folder}/profiler_wire.proto CONTENT "${joined}" @ONLY)

add_custom_command(
  OUTPUT ${wire_folder}/profiler_wire.pb.cc ${wire_folder}/profiler_wire.pb.h
  COMMAND protobuf::protoc --cpp_out=. profiler_wire.proto
  WORKING_DIRECTORY ${wire_folder}
  DEPENDS ${wire_folder}/profiler_wire.proto)
add_custom_target(profiler_wire_sources DEPENDS ${wire_folder}/profiler_wire.pb.h)
add_dependencies(generated_sources profiler_wire_sources)

add_library(profiler_wire STATIC ${wire_folder}/profiler_wire.pb.cc)
add_dependencies(profiler_wire profiler_wire_sources)
target_include_directories(profiler_wire SYSTEM PUBLIC ${wire_folder})
target_link_libraries(profiler_wire PUBLIC protobuf::libprotobuf)
target_compile_options(profiler_wire PRIVATE -O1)
set_target_properties(profiler_wire PROPERTIES UNITY_BUILD OFF)

# The Python modules are committed, so that the package reads profiles without a build. Run this after changing a schema.
add_custom_target(python_messages
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/python --python_out=. --pyi_out=. ${schemas}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python)
