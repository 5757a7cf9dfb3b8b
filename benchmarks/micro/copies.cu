// Copies, memsets, and kernels that reach the host's memory over PCIe.
#include <chrono>
#include <cstring>

#include "train.cuh"

namespace {

constexpr size_t kHostBytes = 128 * MiB, kApart = 256 * MiB;
constexpr uint32_t kSpin = 4000;

char* pinned() {
  static char* const memory = [] {
    char* allocated;
    check(cudaMallocHost(&allocated, 2 * kHostBytes));
    return static_cast<char*>(std::memset(allocated, 0, 2 * kHostBytes));
  }();
  return memory;
}

void copy(void* to, const void* from, size_t bytes, size_t on) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream(on)));
}

struct Kind {
  const char* name;
  void (*enqueue)(size_t bytes, size_t on);
};

// Each stream has device memory of its own.
const Kind kKinds[] = {
    {"to_device", [](size_t bytes, size_t on) { copy(arena() + on * kApart, pinned(), bytes, on); }},
    {"to_host", [](size_t bytes, size_t on) { copy(pinned() + kHostBytes, arena() + on * kApart, bytes, on); }},
    {"on_device", [](size_t bytes, size_t on) { copy(arena() + on * kApart, arena() + (2 + on) * kApart, bytes, on); }},
    {"memset", [](size_t bytes, size_t on) { check(cudaMemsetAsync(arena() + on * kApart, 0, bytes, stream(on))); }},
};

__global__ void read_words(const uint4* data, uint32_t* out) {
  if (data[size_t(blockIdx.x) * blockDim.x + threadIdx.x].x == 1) *out = 1;
}

__global__ void write_words(uint4* data) { data[size_t(blockIdx.x) * blockDim.x + threadIdx.x] = {}; }

__global__ void read_apart(const uint32_t* data, uint32_t* out) {
  if (data[(size_t(blockIdx.x) * blockDim.x + threadIdx.x) * 64] == 1) *out = 1;
}

// The memory holds zeros, so each load depends on the one before and moves on by a line.
__global__ void chase(const uint32_t* data, int loads, uint32_t* out) {
  const uint32_t start = now_ns();
  for (int i = 0; i < loads; ++i) data += __ldcv(data) + 32;
  *out = data != nullptr ? now_ns() - start : 0;
}

const Probe sizes("copy_sizes", [] {
  report_period("kernel", 10, [] { enqueue_spin(0, {}, kSpin); });
  for (const Kind& kind : kKinds) {
    for (const size_t bytes : {size_t{4}, size_t{64}, size_t{256}, KiB, 4 * KiB, 8 * KiB, 16 * KiB, 32 * KiB, 256 * KiB,
                               MiB, 4 * MiB, 16 * MiB, 64 * MiB}) {
      const int count = bytes > MiB ? 2 : 10;
      const std::string name = kind.name + label(".bytes", bytes);
      report_period(name, count, [&] { kind.enqueue(bytes, 0); });
      report_period(name + ".with_kernel", count, [&] { kind.enqueue(bytes, 0), enqueue_spin(0, {}, kSpin); });
    }
  }
});

const Probe overlap("copy_overlap", [] {
  constexpr size_t kBytes = 16 * MiB;
  for (const Kind& first : kKinds) {
    for (const Kind* second = &first; second != std::end(kKinds); ++second) {
      report_period(first.name + std::string(".beside_") + second->name, 1, [&] {
        fork_and_join(2, [&](size_t on) { (on == 0 ? first : *second).enqueue(kBytes, on); });
        enqueue_spin(0, {}, 0);
      });
    }
    // What needs an SM waits for the kernel that fills them all.
    for (const size_t bytes : {size_t{4}, 256 * KiB, kBytes}) {
      report_period(first.name + label(".beside_full_sms.bytes", bytes), 1, [&] {
        fork_and_join(2, [&](size_t on) {
          if (on == 0) return enqueue_spin(0, {2 * sm_count(), 1024}, 1'000'000);
          enqueue_spin(1, {}, 0), first.enqueue(bytes, 1);
        });
        enqueue_spin(0, {}, 0);
      });
      report_stamps(first.name + label(".on_side_stream.bytes", bytes), 3, [&] {
        enqueue_spin(0, {}, 10 * kSpin, stamps());
        fork_and_join(2, [&](size_t on) { on == 0 ? enqueue_spin(0, {}, 0, stamps() + 1) : first.enqueue(bytes, 1); });
        enqueue_spin(0, {}, 0, stamps() + 2);
      });
    }
    // A chase through what it wrote shows whether that is in L2.
    evict_l2();
    first.enqueue(4 * MiB, 0);
    run(chase, {1, 1}, reinterpret_cast<uint32_t*>(arena()), 1000, results());
    report(first.name + std::string(".load_after_ns"), read_results(1)[0] / 1000);
  }
});

const Probe shapes("copy_shapes", [] {
  for (const size_t width : {16, 128, 1024}) {
    const auto box = [=](void* to, const void* from) {
      return [=] { check(cudaMemcpy2DAsync(to, 2048, from, 2048, width, 8192, cudaMemcpyDefault, stream(0))); };
    };
    report_period(label("to_device.8192_rows_of", width), 2, box(arena(), pinned()));
    report_period(label("to_host.8192_rows_of", width), 2, box(pinned(), arena()));
    report_period(label("on_device.8192_rows_of", width), 2, box(arena(), arena() + kApart));
  }
  std::vector<char> pageable(64 * MiB, 0);
  for (const size_t bytes : {4 * KiB, MiB, 64 * MiB}) {
    // The host takes part in these, so they cannot wait behind a kernel.
    const auto on_host_clock = [&](void* to, const void* from) {
      Samples samples;
      for (int repeat = 0; repeat < 5; ++repeat) {
        const auto start = std::chrono::steady_clock::now();
        copy(to, from, bytes, 0);
        check(cudaStreamSynchronize(stream(0)));
        samples.push_back((std::chrono::steady_clock::now() - start).count());
      }
      return median(samples);
    };
    report(label("pageable.to_device.bytes", bytes) + "_ns", on_host_clock(arena(), pageable.data()));
    report(label("pageable.to_host.bytes", bytes) + "_ns", on_host_clock(pageable.data(), arena()));
  }
});

const Probe host_memory("host_memory", [] {
  uint4* const words = reinterpret_cast<uint4*>(pinned());
  for (int repeat = 0; repeat < 2; ++repeat) run(chase, {1, 1}, reinterpret_cast<uint32_t*>(words), 1000, results());
  report("load_ns", read_results(1)[0] / 1000);
  for (const size_t bytes : {4 * KiB, MiB, 16 * MiB}) {
    const Shape shape = {int(bytes / sizeof(uint4) / 256), 256};
    report_period(label("read.bytes", bytes), 2, [&] { enqueue(read_words, shape, words, results()); });
    report_period(label("write.bytes", bytes), 2, [&] { enqueue(write_words, shape, words); });
  }
  report_period("read_65536_sectors", 2, [&] {
    enqueue(read_apart, {256, 256}, reinterpret_cast<uint32_t*>(words), results());
  });
});

}  // namespace
