# The rules that the Python package shares with the commands. ctypes loads it, so it needs no Python to be built.
add_library(python_calls MODULE python_calls.cpp)
set_target_properties(python_calls PROPERTIES OUTPUT_NAME warpglass-python-calls)
target_link_libraries(python_calls PRIVATE warpglass_report)
target_compile_options(python_calls PRIVATE -O0)
target_link_options(python_calls PRIVATE LINKER:--no-undefined)
