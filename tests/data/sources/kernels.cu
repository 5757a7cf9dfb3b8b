// The kernels behind the cuda_* launches. Built with nvcc 13.0, -O3, for sm_90a.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" __global__ void empty() {}

extern "C" __global__ void saxpy(const float* x, float* y, int n) {
  int i = GID;
  if (i < n) y[i] = 2.f * x[i] + y[i];
}

extern "C" __global__ void chase(const int* next, int* out, int steps) {
  int p = 0;
  for (int i = 0; i < steps; i++) p = __ldcg(next + p);
  *out = p;
}

extern "C" __global__ void fma_chain(float* y, int n) {
  float a = y[GID], b = a + 1, c = a + 2, d = a + 3;
  for (int i = 0; i < n; i++) {
    a = a * .5f + b;
    b = b * .25f + c;
    c = c * .125f + d;
    d = d * .0625f + .5f;
  }
  y[GID] = a + b + c + d;
}

extern "C" __global__ void conflicts(float* y, int stride, int n) {
  __shared__ float s[8192];
  for (int i = threadIdx.x; i < 8192; i += blockDim.x) s[i] = i & 7;
  __syncthreads();
  float a = 0;
  for (int i = 0; i < n; i++) a += s[(threadIdx.x * stride + i) & 8191];
  y[GID] = a;
}

extern "C" __global__ void strided(const float* x, float* y, int stride) { y[GID] = x[size_t(GID) * stride]; }

extern "C" __global__ void reread(const float4* x, float* y, int n, int reps) {
  float a = 0;
  for (int r = 0; r < reps; r++) {
    float4 v = __ldcg(x + (GID + r * 40960) % n);
    a += v.x + v.y + v.z + v.w;
  }
  y[GID] = a;
}

extern "C" __global__ void stencil(const float* x, float* y, int w, int h) {
  int i = blockIdx.x * 32 + threadIdx.x, j = blockIdx.y * 8 + threadIdx.y;
  if (i > 0 && j > 0 && i < w - 1 && j < h - 1)
    y[j * w + i] = .2f * (x[j * w + i] + x[j * w + i - 1] + x[j * w + i + 1] + x[j * w + i - w] + x[j * w + i + w]);
}

extern "C" __global__ void tiled_gemm(const float* a, const float* b, float* c, int n) {
  __shared__ float sa[16][16], sb[16][16];
  int x = threadIdx.x, y = threadIdx.y, r = blockIdx.y * 16 + y, q = blockIdx.x * 16 + x;
  float s = 0;
  for (int t = 0; t < n; t += 16) {
    sa[y][x] = a[r * n + t + x];
    sb[y][x] = b[(t + y) * n + q];
    __syncthreads();
    for (int k = 0; k < 16; k++) s += sa[y][k] * sb[k][x];
    __syncthreads();
  }
  c[r * n + q] = s;
}

extern "C" __global__ void spmv(const int* len, const int* col, const float* x, float* y, int n) {
  int r = GID;
  float s = 0;
  for (int k = 0; k < len[r]; k++) s += x[(r * 17 + col[r * 8 + k] * 521) % n] * .5f;
  y[r] = s;
}

extern "C" __global__ void collatz(int* y) {
  unsigned v = GID % 1021 + 1;
  int n = 0;
  while (v != 1) {
    if (v & 1) {
      v = 3 * v + 1;
      n += 2;
    } else
      v >>= 1;
    n++;
  }
  y[GID] = n;
}

extern "C" __global__ void nbody(const double* p, double* f, int n) {
  double x = p[GID], s = 0;
  for (int j = 0; j < n; j++) {
    double d = p[j] - x;
    s += d / sqrt(d * d + .01);
  }
  f[GID] = s;
}

extern "C" __global__ void histogram(const int* x, int* bins, int n) {
  __shared__ int s[256];
  s[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GID; i < n; i += gridDim.x * 256) atomicAdd(&s[x[i] & 255], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], s[threadIdx.x]);
}

extern "C" __global__ void __cluster_dims__(4, 1, 1) cluster_histogram(const int* x, int* bins, int n) {
  __shared__ int s[256];
  auto c = cg::this_cluster();
  s[threadIdx.x] = 0;
  c.sync();
  for (int i = GID; i < n; i += gridDim.x * 256) {
    int v = x[i] & 1023;
    atomicAdd(c.map_shared_rank(s, v >> 8) + (v & 255), 1);
  }
  c.sync();
  atomicAdd(&bins[c.block_rank() * 256 + threadIdx.x], s[threadIdx.x]);
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) async_pingpong(int* y, int reps) {
  __shared__ unsigned long long bar;
  __shared__ int slot[32];
  auto c = cg::this_cluster();
  unsigned b = __cvta_generic_to_shared(&bar), s = __cvta_generic_to_shared(slot + threadIdx.x), rb, rs,
           peer = c.block_rank() ^ 1;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(rb) : "r"(b), "r"(peer));
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(rs) : "r"(s), "r"(peer));
  if (!threadIdx.x) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(b) : "memory");
  c.sync();
  int v = threadIdx.x;
  for (int r = 0; r < reps; r++) {
    if ((r & 1) == c.block_rank())
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(rs), "r"(v + 1),
                   "r"(rb)
                   : "memory");
    else {
      if (!threadIdx.x)
        asm volatile("{.reg .b64 t; mbarrier.arrive.expect_tx.shared.b64 t, [%0], 128;}" ::"r"(b) : "memory");
      asm volatile("{.reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra W;}" ::"r"(b),
                   "r"(r >> 1 & 1)
                   : "memory");
      v = ((volatile int*)slot)[threadIdx.x];
      __syncwarp();
    }
  }
  c.sync();
  y[GID] = v;
}

extern "C" __global__ void bulk_copy(const float* x, float* y, int tiles) {
  __shared__ alignas(128) float s[4096];
  __shared__ unsigned long long bar;
  unsigned b = __cvta_generic_to_shared(&bar), a = __cvta_generic_to_shared(s);
  if (!threadIdx.x) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(b) : "memory");
  }
  __syncthreads();
  for (int t = 0; t < tiles; t++) {
    size_t o = (size_t(t) * gridDim.x + blockIdx.x) * 4096;
    if (!threadIdx.x)
      asm volatile(
          "{.reg .b64 t; mbarrier.arrive.expect_tx.shared.b64 t, [%0], 16384; "
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 16384, [%0];}" ::"r"(b),
          "r"(a), "l"(x + o)
          : "memory");
    asm volatile("{.reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra W;}" ::"r"(b), "r"(t & 1)
                 : "memory");
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) s[i] *= 2;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (!threadIdx.x)
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16384; cp.async.bulk.commit_group; "
          "cp.async.bulk.wait_group.read 0;" ::"l"(y + o),
          "r"(a)
          : "memory");
    __syncthreads();
  }
}

extern "C" __global__ void lock_sum(int* lock, volatile int* sum) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {
  }
  __threadfence();
  *sum += blockIdx.x;
  __threadfence();
  atomicExch(lock, 0);
}

extern "C" __global__ void spill(const int* x, int* y) {
  int a[48];
  for (int i = 0; i < 48; i++) a[i] = x[GID + i] + i;
  int p = GID % 48, s = 0;
  for (int i = 0; i < 24; i++) {
    s += a[p];
    a[p] = s;
    p = (p * 5 + (s & 3) + 1) % 48;
  }
  y[GID] = s;
}
