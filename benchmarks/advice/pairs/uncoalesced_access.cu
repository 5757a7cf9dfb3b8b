#include "pair.h"

namespace {

template <bool kLanesAlongRows>
__global__ void add(const float* a, const float* b, float* sum, int n) {
  const int row = blockIdx.y * 32 + (kLanesAlongRows ? threadIdx.y : threadIdx.x);
  const int column = blockIdx.x * 32 + (kLanesAlongRows ? threadIdx.x : threadIdx.y);
  sum[row * n + column] = a[row * n + column] + b[row * n + column];  // fault: swapped_indices
}

Job swapped_indices(bool mended) {
  constexpr int kN = 1024;
  float *a = inputs(kN * kN), *b = inputs(kN * kN), *sum = zeros(kN * kN);
  const auto kernel = mended ? add<true> : add<false>;
  return {[=](cudaStream_t stream) { kernel<<<dim3(kN / 32, kN / 32), dim3(32, 32), 0, stream>>>(a, b, sum, kN); }, sum,
          kN * kN};
}

// Reads one field of each record.
template <int kFields>
__global__ void weigh(const float* __restrict__ records, float* __restrict__ weights) {
  const int first = blockIdx.x * 1024 + threadIdx.x;
  float masses[4];
  for (int k = 0; k < 4; ++k) masses[k] = records[(first + 256 * k) * kFields];  // fault: array_of_structures
  for (int k = 0; k < 4; ++k) weights[first + 256 * k] = 9.81F * masses[k];
}

Job array_of_structures(bool mended) {
  constexpr int kRecords = 1 << 20, kFields = 16;
  const std::vector<float> masses = random_floats(kRecords);
  std::vector<float> records(kRecords * kFields);
  for (int i = 0; i < kRecords; ++i) records[i * kFields] = masses[i];
  float *in = upload(mended ? masses : records), *out = zeros(kRecords);
  const auto kernel = mended ? weigh<1> : weigh<kFields>;
  return {[=](cudaStream_t stream) { kernel<<<kRecords / 1024, 256, 0, stream>>>(in, out); }, out, kRecords};
}

__global__ void powers(const float* in, float* out, int point_stride, int power_stride) {
  const int i = thread_index();
  const float x = in[i];
  float power = 1;
  for (int k = 0; k < 8; ++k) {
    power *= x;
    out[i * point_stride + k * power_stride] = power;  // fault: interleaved_store
  }
}

Job interleaved_store(bool mended) {
  constexpr int kPoints = 1 << 18;
  float *in = inputs(kPoints), *out = zeros(8 * kPoints);
  return {[=](cudaStream_t stream) {
            powers<<<kPoints / 256, 256, 0, stream>>>(in, out, mended ? 1 : 8, mended ? kPoints : 1);
          },
          out, 8 * kPoints};
}

const bool added = add_pair({"swapped_indices", "uncoalesced_access", swapped_indices}) &&
                   add_pair({"array_of_structures", "uncoalesced_access", array_of_structures}) &&
                   add_pair({"interleaved_store", "uncoalesced_access", interleaved_store});

}  // namespace
