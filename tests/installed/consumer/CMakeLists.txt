# A project of its own, which scripts/test-wheel.sh builds against an installed Warpglass.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(warpglass 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE warpglass::warpglass)
add_executable(model_parts model_parts.cpp)
target_link_libraries(model_parts PRIVATE warpglass::warpglass)
