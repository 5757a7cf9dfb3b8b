include(${PROJECT_SOURCE_DIR}/cmake/CudaProgram.cmake)
warpglass_cuda_program(demo-program -lineinfo -lcuda)
