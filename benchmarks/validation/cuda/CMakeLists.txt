include(${PROJECT_SOURCE_DIR}/cmake/CudaProgram.cmake)
warpglass_cuda_program(validation)
