#include "pair.h"

namespace {

template <int kInFlight>
__global__ void sum_squares(const float* in, float* out, int turns) {
  const int i = thread_index(), n = thread_count();
  float sum = 0;
#pragma unroll kInFlight
  for (int turn = 0; turn < turns; ++turn) {
    const float x = in[turn * n + i];  // fault: rolled_sum
    sum += x * x;
  }
  out[i] = sum;
}

Job rolled_sum(bool mended) {
  constexpr int kThreads = 6 * kSms * 256, kTurns = 80;
  float *in = inputs(kThreads * kTurns), *out = zeros(kThreads);
  const auto kernel = mended ? sum_squares<8> : sum_squares<1>;
  return {[=](cudaStream_t stream) { kernel<<<kThreads / 256, 256, 0, stream>>>(in, out, kTurns); }, out, kThreads};
}

// The store may change the input, for all that the compiler knows, so no load moves ahead of it.
__global__ void smooth(const float* in, float* out, int rows) {
  const int column = thread_index(), width = thread_count();
  float level = 0;
  for (int row = 0; row < rows; ++row) {
    level = 0.9F * level + in[row * width + column];  // fault: running_average
    out[row * width + column] = level;
  }
}

__global__ void smooth_in_batches(const float* in, float* out, int rows) {
  const int column = thread_index(), width = thread_count();
  float level = 0;
  for (int row = 0; row < rows; row += 8) {
    float batch[8];
    for (int k = 0; k < 8; ++k) batch[k] = in[(row + k) * width + column];
    for (int k = 0; k < 8; ++k) out[(row + k) * width + column] = level = 0.9F * level + batch[k];
  }
}

Job running_average(bool mended) {
  constexpr int kWidth = kSms * 256, kRows = 64;
  float *in = inputs(kWidth * kRows), *out = zeros(kWidth * kRows);
  const auto kernel = mended ? smooth_in_batches : smooth;
  return {[=](cudaStream_t stream) { kernel<<<kSms, 256, 0, stream>>>(in, out, kRows); }, out, kWidth * kRows};
}

const bool added = add_pair({"rolled_sum", "exposed_latency", rolled_sum}) &&
                   add_pair({"running_average", "exposed_latency", running_average});

}  // namespace
