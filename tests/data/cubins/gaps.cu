// The source of the fat binaries beside it:
//   nvcc -fatbin -arch=sm_90a -Xfatbin -compress-all --compress-mode=speed gaps.cu -o lz4.fatbin
//   nvcc -fatbin -arch=sm_90a -Xfatbin -compress-all --compress-mode=size gaps.cu -o zstd.fatbin
extern "C" __global__ void plain(float* data) {
  for (int i = 0; i < data[0]; ++i) data[i] *= 3;
}
extern "C" __global__ void textured(float* out, cudaTextureObject_t texture) { *out = tex1Dfetch<float>(texture, 3); }
extern "C" __global__ void allocating(void** out) { *out = malloc(16); }
