#include <cuda.h>
#include <nvrtc.h>

#include <numeric>

#include "cases.cuh"

constexpr const char* kSource = R"(
__device__ int bias = 5;
extern "C" __global__ void add_bias(int* array, int factor) { array[threadIdx.x] = array[threadIdx.x] * factor + bias; }
)";

std::string compiled(bool to_ptx) {
  nvrtcProgram program;
  const char* const target = to_ptx ? "-arch=compute_80" : "-arch=sm_90a";
  OK(nvrtcCreateProgram(&program, kSource, "bias.cu", 0, nullptr, nullptr));
  OK(nvrtcCompileProgram(program, 1, &target));
  size_t bytes = 0;
  OK((to_ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &bytes));
  std::string image(bytes, '\0');
  OK((to_ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, image.data()));
  return image;
}

void modules() {
  CUcontext context;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  for (const bool is_ptx : {false, true}) {
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr bias;
    OK(cuModuleLoadData(&module, compiled(is_ptx).data()));
    EXPECT(cuModuleGetFunction(&kernel, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetFunction(&kernel, module, "add_bias"));
    OK(cuModuleGetGlobal(&bias, nullptr, module, "bias"));
    struct {
      CUdeviceptr array;
      int factor = 2;
    } packed;
    OK(cuMemAlloc(&packed.array, 128));
    OK(cuMemsetD32(packed.array, 1000, 32));
    void* arguments[] = {&packed.array, &packed.factor};
    OK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cuMemsetD16(bias, 1, 1));
    size_t bytes = 12;
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
    int last = 0;
    OK(cuMemcpyDtoH(&last, packed.array + 124, 4));
    EXPECT(last, 4011);
    OK(cuModuleUnload(module));
  }
  CUmodule module;
  EXPECT(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\nnonsense"), CUDA_ERROR_INVALID_PTX);
  char log[64] = "stale";
  CUjit_option options[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  CUlinkState link;
  std::string ptx = compiled(true);
  void* linked = nullptr;
  OK(cuLinkCreate(2, options, values, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size(), "ptx", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &linked, nullptr));
  EXPECT(std::string(log) == "stale", false);
  OK(cuModuleLoadData(&module, linked));
  OK(cuLinkDestroy(link));
  OK(cuCtxDestroy(context));
}

template <bool kIm2col>
__global__ void load_box(const __grid_constant__ CUtensorMap map, float* out) {
  __shared__ alignas(1024) float box[8 * 32];
  __shared__ uint64_t barrier;
  const auto into = static_cast<uint32_t>(__cvta_generic_to_shared(box));
  const auto done = static_cast<uint32_t>(__cvta_generic_to_shared(&barrier));
  asm volatile(
      "mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], "
      "1024;" ::"r"(done)
      : "memory");
  if (kIm2col) {
    asm volatile(
        "cp.async.bulk.tensor.4d.im2col.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, -1, 0, 0}], "
        "[%2], {1, 1};" ::"r"(into),
        "l"(&map), "r"(done)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {32, 2}], [%2];" ::"r"(
            into),
        "l"(&map), "r"(done)
        : "memory");
  }
  asm volatile("{.reg .pred p; W: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra W;}" ::"r"(done)
               : "memory");
  for (int at = 0; at < 8 * 32; ++at) out[at] = box[at];
}

void tensor_maps() {
  std::vector<float> numbers(4096);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  float* const source = zeros<float>(numbers.size());
  float* const out = zeros<float>(256);
  OK(cudaMemcpy(source, numbers.data(), numbers.size() * 4, cudaMemcpyHostToDevice));
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000,
                                      cudaEnableDefault));
  CUtensorMap map;
  const cuuint32_t box[] = {32, 8}, steps[] = {1, 1, 1, 1};
  const auto tiled = [&](cuuint64_t pitch) {
    const cuuint64_t sizes[] = {64, 8};
    return encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, source, sizes, &pitch, box, steps,
                  CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  EXPECT(tiled(260), CUDA_ERROR_INVALID_VALUE);
  OK(tiled(256));
  load_box<false><<<1, 1>>>(map, out);
  EXPECT(fetched(out + 1), 2 * 64 + 33);
  EXPECT(fetched(out + 32), 3 * 64 + 36);
  EXPECT(fetched(out + 6 * 32), 0);

  const cuuint64_t sizes[] = {32, 4, 4, 2}, strides[] = {128, 512, 2048};
  const int lower[] = {-1, -1}, upper[] = {-1, -1};
  OK(cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, source, sizes, strides, lower, upper, 32, 8,
                             steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  load_box<true><<<1, 1>>>(map, out);
  EXPECT(fetched(out + 3), 4 * 32 + 3);
  EXPECT(fetched(out + 5 * 32), 9 * 32);
}

int main(int count, char** words) {
  return run_cases(count, words, {{"modules", modules}, {"tensor_maps", tensor_maps}});
}
