warpglass_module(capture USES warpglass_launch warpglass_gpu PRIVATE warpglass_lean ${CMAKE_DL_LIBS})
