# What find_package(warpglass) sees: the simulator's libraries and headers, and the profiler's.
include(CMakePackageConfigHelpers)

set(libraries warpglass_policies)
foreach(module IN ITEMS base isa workload launch gpu trace emu lean model energy report check run accelsim capture)
  list(APPEND libraries warpglass_${module})
endforeach()

# Whatever is installed must keep working in every later release, so a new header is internal unless it is listed.
set(header_list ${CMAKE_CURRENT_LIST_DIR}/public_headers.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header_list})
file(STRINGS ${header_list} headers)
foreach(header IN LISTS headers)
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${PROJECT_SOURCE_DIR}/src/${header} DESTINATION include/warpglass/${folder})
endforeach()
if(TARGET cupti_profiler)
  list(APPEND libraries cupti_profiler)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/profiler/include/ DESTINATION include/warpglass)
endif()

foreach(library IN LISTS libraries)
  get_property(folders TARGET ${library} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set_property(TARGET ${library} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folders}>")
endforeach()
install(TARGETS ${libraries} EXPORT warpglass-targets INCLUDES DESTINATION include/warpglass
        ARCHIVE DESTINATION lib/warpglass/static OBJECTS DESTINATION lib/warpglass/static LIBRARY DESTINATION lib)
install(EXPORT warpglass-targets DESTINATION lib/cmake/warpglass)

get_target_property(accelsim_libraries warpglass_accelsim LINK_LIBRARIES)
configure_file(${CMAKE_CURRENT_LIST_DIR}/warpglass-config.cmake.in package/warpglass-config.cmake @ONLY)
write_basic_package_version_file(package/warpglass-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/warpglass)
