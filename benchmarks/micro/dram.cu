// Streams as an elementwise kernel makes them: one access a thread, in many small blocks.
#include "probe.h"

namespace {

__device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

__global__ void stream_read(const uint4* data, uint32_t* out) {
  const uint4 a = data[thread_index()];
  if ((a.x ^ a.y ^ a.z ^ a.w) == 1) *out = 1;
}

__global__ void stream_write(uint4* data) { data[thread_index()] = {2, 4, threadIdx.x * 2, 8}; }
__global__ void stream_copy(const uint4* from, uint4* to) { to[thread_index()] = from[thread_index()]; }
__global__ void strided_write(char* data, size_t stride) {
  *reinterpret_cast<int*>(data + thread_index() * stride) = 2;
}

__global__ void strided_read(const char* data, size_t stride, uint32_t* out) {
  if (*reinterpret_cast<const int*>(data + thread_index() * stride) == 1) *out = 1;
}

template <class Kernel, class... Arguments>
void time_stream(const std::string& name, size_t threads, Kernel kernel, Arguments... arguments) {
  const Shape shape{int(threads / 256), 256};
  run_profiled(name, kernel, shape, arguments...);
  constexpr int kRepeats = 8;
  report(name + ".repeated_ns", nanoseconds_of([&] {
                                  for (int i = 0; i < kRepeats; ++i) enqueue(kernel, shape, arguments...);
                                }) / kRepeats);
}

const Probe probe("dram", [] {
  auto *low = reinterpret_cast<uint4*>(arena()), *high = reinterpret_cast<uint4*>(arena() + kArenaBytes / 2);
  for (const size_t mib : {1, 4, 8, 16, 24, 32, 48, 64, 128, 512}) {
    const size_t threads = mib * MiB / sizeof(uint4);
    time_stream(label("read_mib", mib), threads, stream_read, low, results());
    time_stream(label("write_mib", mib), threads, stream_write, low);
    time_stream(label("copy_mib", mib), threads, stream_copy, low, high);
  }
  for (const size_t stride : {32, 64, 128, 256, 512, 1024}) {
    time_stream(label("million_reads_stride", stride), MiB, strided_read, arena(), stride, results());
  }
  for (const size_t stride : {32, 128}) {
    time_stream(label("million_writes_stride", stride), MiB, strided_write, arena(), stride);
  }
});

}  // namespace
