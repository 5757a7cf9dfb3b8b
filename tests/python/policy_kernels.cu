// A kernel for each example of a policy. The loads are volatile only to the compiler, which so keeps them as written.
__device__ float load(const float* address) {
  float value;
  asm volatile("ld.global.ca.f32 %0, [%1];" : "=f"(value) : "l"(address));
  return value;
}

// One warp reads a table twice, and then `scanned` lines that it never reads again.
extern "C" __global__ void table_and_scan(const float* data, float* out, int table_lines, int scanned, int rounds) {
  const float* scan = data + table_lines * 32 + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll 1
    for (int line = 0; line < 2 * table_lines; ++line) sum += load(data + line % table_lines * 32 + threadIdx.x);
#pragma unroll 1
    for (int line = 0; line < scanned; ++line, scan += 32) sum += load(scan);
  }
  out[threadIdx.x] = sum;
}

// One warp waits for each line before it goes on. With `is_regular`, the lines are three apart.
extern "C" __global__ void walk(const float* data, float* out, int is_regular, int steps) {
  float sum = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step)
    sum += load(data + (is_regular ? 3 * step : step * step % 1021) * 32 + threadIdx.x);
  out[threadIdx.x] = sum;
}

// Each warp reads its own 32 lines again and again. L1 holds those of only a few warps.
extern "C" __global__ void own_rows(const float* data, float* out, int rounds) {
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const float* column = data + threadIdx.x / 32 * 1024 + (threadIdx.x + round) % 32;
    for (int line = 0; line < 32; ++line) sum += load(column + line * 32);
  }
  out[threadIdx.x] = sum;
}

// Four blocks in a row read the same tile.
extern "C" __global__ void shared_tiles(const float* data, float* out, int tile_words) {
  float sum = 0;
  for (int word = threadIdx.x; word < tile_words; word += blockDim.x)
    sum += load(data + blockIdx.x / 4 * tile_words + word);
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
