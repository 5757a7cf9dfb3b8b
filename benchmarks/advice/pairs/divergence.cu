#include <algorithm>

#include "pair.h"

namespace {

// The twin gives each warp the elements of one parity.
template <bool kByWarp>
__global__ void update(const float* in, float* out, int steps) {
  const int t = thread_index();
  const int i = kByWarp ? t / 64 * 64 + t % 32 * 2 + t / 32 % 2 : t;
  float x = in[i];
  if (i % 2 == 0) {  // fault: odd_and_even
    for (int step = 0; step < steps; ++step) x = 2.9F * x * (1 - x);
  } else {
    for (int step = 0; step < steps; ++step) x = 0.5F * x * x + 0.3F;
  }
  out[i] = x;
}

Job odd_and_even(bool mended) {
  constexpr int kBlocks = 4 * kSms;
  float *in = inputs(kBlocks * 256), *out = zeros(kBlocks * 256);
  const auto kernel = mended ? update<true> : update<false>;
  return {[=](cudaStream_t stream) { kernel<<<kBlocks, 256, 0, stream>>>(in, out, 192); }, out, kBlocks * 256};
}

__global__ void settle(const int* steps, float* out) {
  const int i = thread_index(), count = steps[i];
  float x = 0.1F, v = 0;
#pragma unroll 1
  for (int step = 0; step < count; ++step) {  // fault: uneven_loops
    v += 0.1F * (1 - x * x * x) - 0.05F * v;
    x += 0.1F * v;
  }
  out[i] = x;
}

// The twin sorts each block's items by their length.
Job uneven_loops(bool mended) {
  constexpr int kItems = 4 * kSms * 256;
  std::vector<int> steps;
  for (const float value : random_floats(kItems)) steps.push_back(4 + static_cast<int>(96 * value * value));
  for (int first = 0; mended && first < kItems; first += 256) std::sort(&steps[first], &steps[first] + 256);
  const int* in = upload(steps);
  float* out = zeros(kItems);
  return {[=](cudaStream_t stream) { settle<<<kItems / 256, 256, 0, stream>>>(in, out); }, out, kItems};
}

const bool added =
    add_pair({"odd_and_even", "divergence", odd_and_even}) && add_pair({"uneven_loops", "divergence", uneven_loops});

}  // namespace
