// Fences, and block and cluster barriers.
#include "loop.cuh"

#define PTX(text) asm volatile(text ::: "memory")

namespace {

void fences() {
  auto* global = reinterpret_cast<volatile uint32_t*>(arena());
  for (const int warps : {1, 16}) {
    const auto named = [&](const std::string& name) { return label(name + "_warps", warps); };
    report(named("shared_store_fence_block"),
           step_cycles(warps, STEP(store_shared(c.word, 0); PTX("fence.acq_rel.cta;"))));
    report(named("global_store_fence_block"),
           step_cycles(warps, STEP(global[threadIdx.x] = 0; PTX("fence.acq_rel.cta;"))));
    report(named("fence_block"), step_cycles(warps, STEP(PTX("membar.cta;"))));
    report(named("fence_gpu"), step_cycles(warps, STEP(PTX("fence.acq_rel.gpu;"))));
    report(named("threadfence"), step_cycles(warps, STEP(PTX("membar.gl;"))));
    report(named("global_store_threadfence"), step_cycles(warps, STEP(global[threadIdx.x] = 0; PTX("membar.gl;"))));
    report(named("fence_system"), step_cycles(warps, STEP(PTX("membar.sys;"))));
    report(named("proxy_fence"), step_cycles(warps, STEP(PTX("fence.proxy.async.shared::cta;"))));
    report(named("shared_store_proxy_fence"),
           step_cycles(warps, STEP(store_shared(c.word, 0); PTX("fence.proxy.async.shared::cta;"))));
  }
}

void barriers() {
  for (const int warps : {1, 2, 4, 8, 16})
    report(label("barrier_warps", warps), step_cycles(warps, STEP(PTX("bar.sync 0;"))));
  for (const int blocks : {1, 2, 8}) {
    for (const int warps : {1, 8}) {
      const std::string shape = label(label("_blocks", blocks) + "_warps", warps);
      report("cluster_barrier" + shape, step_cycles(warps, STEP(cluster_sync()), blocks));
      report("relaxed_cluster_barrier" + shape,
             step_cycles(warps, STEP(PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;")), blocks));
    }
  }
}

const Probe probe("sync", [] {
  fences();
  barriers();
});

}  // namespace
