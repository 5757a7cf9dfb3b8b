warpglass_module(energy USES warpglass_gpu)
# It needs only the model's list of counters, and the model's governor needs it.
target_include_directories(warpglass_energy PUBLIC ${PROJECT_BINARY_DIR}/modules/model)
