if(TARGET yaml-cpp::yaml-cpp)
  set(yaml_library yaml-cpp::yaml-cpp)
else()
  set(yaml_library yaml-cpp)
endif()
warpglass_module(gpu COLD USES warpglass_base warpglass_plugin PRIVATE ${yaml_library})

file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gpus/*.yaml)
warpglass_embed(warpglass_gpu preset_files ${PROJECT_SOURCE_DIR}/gpus ${presets})
