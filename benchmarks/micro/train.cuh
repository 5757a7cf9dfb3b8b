// Trains of nodes, timed as launches on streams and as a graph.
#pragma once

#include <functional>

#include "device.cuh"
#include "probe.h"

// When a launch's first block began and passed its wait, and when its last block ended.
struct Stamp {
  uint32_t start_ns, waited_ns, end_ns;
};

inline Stamp* stamps() { return reinterpret_cast<Stamp*>(results()); }

enum class Trigger { none, first, last };

// Spins before and after its wait for the launch that it depends on. `stamp` may be null.
static __global__ void stamped(uint32_t cycles_before, uint32_t cycles_after, Trigger trigger, Stamp* stamp) {
  const uint32_t start = now_ns();
  if (trigger == Trigger::first) asm volatile("griddepcontrol.launch_dependents;");
  spin(cycles_before);
  asm volatile("griddepcontrol.wait;" ::: "memory");
  const uint32_t waited = now_ns();
  spin(cycles_after);
  if (trigger == Trigger::last) asm volatile("griddepcontrol.launch_dependents;");
  if (stamp == nullptr || threadIdx.x != 0) return;
  if (blockIdx.x == 0) stamp->start_ns = start, stamp->waited_ns = waited;
  if (blockIdx.x == gridDim.x - 1) stamp->end_ns = now_ns();
}

// Stream 0 is the one that is timed.
inline cudaStream_t stream(size_t index) {
  static std::vector<cudaStream_t> streams = {cudaStreamPerThread};
  while (streams.size() <= index) check(cudaStreamCreateWithFlags(&streams.emplace_back(), cudaStreamNonBlocking));
  return streams[index];
}

inline void wait_for(size_t waiter, size_t awaited) {
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  check(cudaEventRecord(event, stream(awaited)));
  check(cudaStreamWaitEvent(stream(waiter), event));
  check(cudaEventDestroy(event));
}

// Calls branch(i) for streams 0 to count - 1, between a fork from stream 0 and a join into it.
inline void fork_and_join(size_t count, const std::function<void(size_t)>& branch) {
  for (size_t i = 1; i < count; ++i) wait_for(i, 0);
  for (size_t i = 0; i < count; ++i) branch(i);
  for (size_t i = 1; i < count; ++i) wait_for(0, i);
}

inline void enqueue_spin(size_t on, Shape shape, uint32_t cycles, Stamp* stamp = nullptr) {
  shape.stream = stream(on);
  enqueue(stamped, shape, 0, cycles, Trigger::none, stamp);
}

inline double typical_nanoseconds_of(const Work& work) {
  work();
  return median({nanoseconds_of(work), nanoseconds_of(work), nanoseconds_of(work)});
}

inline Work times(int count, const Work& work) {
  return [=] {
    for (int i = 0; i < count; ++i) work();
  };
}

// What one more `work` adds to a train of them.
inline void report_period(const std::string& name, int count, const Work& work) {
  const Work shorter = times(count, work), longer = times(3 * count, work);
  report(name + ".stream_ns", (typical_nanoseconds_of(longer) - typical_nanoseconds_of(shorter)) / (2 * count));
  report(name + ".graph_ns",
         (typical_nanoseconds_of(as_graph(longer)) - typical_nanoseconds_of(as_graph(shorter))) / (2 * count));
}

// The first `count` stamps that `work` leaves, from the start of the first.
inline void report_stamps(const std::string& name, size_t count, const Work& work) {
  for (const bool in_graph : {false, true}) {
    typical_nanoseconds_of(in_graph ? as_graph(work) : work);
    Samples words = read_results(3 * count);
    const auto origin = uint32_t(words[0]);
    for (double& word : words) word = int(uint32_t(word) - origin);
    report(name + (in_graph ? ".graph_stamps_ns" : ".stream_stamps_ns"), words);
  }
}
