warpglass_module(base USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads PRIVATE ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WARPGLASS_VERSION="${PROJECT_VERSION}"
                                                   SKIP_UNITY_BUILD_INCLUSION ON)
