// Sorts and scans with CUB, multiplies with cuSPARSE and transforms with cuFFT.
#include <cufft.h>
#include <cusparse.h>

#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <vector>

namespace {

void check(int status, const char* step) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with status %d\n", step, status);
  std::exit(1);
}

template <class T, class Make>
T* on_device(size_t count, Make make) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = make(i);
  T* copy = nullptr;
  check(cudaMalloc(&copy, count * sizeof(T)), "cudaMalloc");
  check(cudaMemcpy(copy, values.data(), count * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
  return copy;
}

uint32_t scrambled(size_t i) { return i * 2654435761u; }
float wave(size_t i) { return scrambled(i) % 1000 / 500.0f - 1; }

void sort_and_scan(void* scratch, size_t scratch_bytes) {
  constexpr int kCount = 50000;
  auto* const keys = on_device<uint32_t>(2 * kCount, scrambled);
  auto* const values = on_device<float>(2 * kCount, wave);
  check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, keys + kCount, values, values + kCount, kCount),
        "sort");
  check(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, keys + kCount, keys, kCount), "scan");
}

void multiply_sparse(void* scratch) {
  constexpr int kRows = 1024, kInRow = 8, kColumns = 16;
  auto* const starts = on_device<int>(kRows + 1, [](size_t i) { return i * kInRow; });
  auto* const columns = on_device<int>(kRows * kInRow, [](size_t i) { return i % kInRow * 128 + scrambled(i) % 127; });
  auto* const values = on_device<float>(kRows * kInRow, wave);
  auto* const in = on_device<float>(kRows * kColumns, wave);
  auto* const out = on_device<float>(kRows * kColumns, wave);
  cusparseHandle_t handle;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t b, c;
  check(cusparseCreate(&handle), "cusparseCreate");
  cusparseCreateCsr(&matrix, kRows, kRows, kRows * kInRow, starts, columns, values, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateDnVec(&x, kRows, in, CUDA_R_32F);
  cusparseCreateDnVec(&y, kRows, out, CUDA_R_32F);
  cusparseCreateDnMat(&b, kRows, kColumns, kColumns, in, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  cusparseCreateDnMat(&c, kRows, kColumns, kColumns, out, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  const float one = 1, zero = 0;
  constexpr auto kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  check(cusparseSpMV(handle, kPlain, &one, matrix, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch),
        "SpMV");
  check(cusparseSpMM(handle, kPlain, kPlain, &one, matrix, b, &zero, c, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, scratch),
        "SpMM");
}

void transform() {
  auto* const data = on_device<cufftComplex>(1 << 16, [](size_t i) { return cufftComplex{wave(i), wave(i + 7)}; });
  cufftHandle plan;
  for (const int length : {1024, 1000, 251}) {
    check(cufftPlan1d(&plan, length, CUFFT_C2C, 4), "cufftPlan1d");
    check(cufftExecC2C(plan, data, data, CUFFT_FORWARD), "cufftExecC2C");
  }
  check(cufftPlan2d(&plan, 64, 64, CUFFT_R2C), "cufftPlan2d");
  check(cufftExecR2C(plan, &data->x, data + (1 << 15)), "cufftExecR2C");
}

}  // namespace

int main() {
  constexpr size_t kScratchBytes = 2 << 20;
  void* const scratch = on_device<char>(kScratchBytes, [](size_t) { return 0; });
  sort_and_scan(scratch, kScratchBytes);
  multiply_sparse(scratch);
  transform();
  check(cudaDeviceSynchronize(), "a kernel");
}
