// Cases that need a compiler: the math library, calls, recursion and uniform arithmetic.
// `CASE(name, expression)` stands alone on its line, where the Python side finds the name.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

__device__ uint64_t bits_of(float value) { return __float_as_uint(value); }
__device__ uint64_t bits_of(double value) { return __double_as_longlong(value); }
__device__ uint64_t bits_of(__half2 value) { return reinterpret_cast<uint32_t&>(value); }
__device__ uint64_t bits_of(__nv_bfloat162 value) { return reinterpret_cast<uint32_t&>(value); }
__device__ uint64_t bits_of(uint32_t value) { return value; }
__device__ uint64_t bits_of(uint64_t value) { return value; }

__noinline__ __device__ uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + 3 * fibonacci(n - 2); }

__device__ uint32_t choose(uint32_t a, uint32_t b) {
  switch (a % 7) {
    case 0:
      return b / (a | 1);
    case 1:
      return __brev(b) % 77;
    case 2:
      return fibonacci(b % 4);
    case 3:
      return __float_as_uint(sqrtf(b));
    case 4:
      return __popc(b) * a;
    case 5:
      return b % (a | 1);
    default:
      return 9;
  }
}

__device__ uint32_t collatz_steps(uint32_t n) {
  uint32_t steps = 0;
  for (; n > 1 && steps < 40; ++steps) {
    if (n % 11 == 0) return steps + 100;
    n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  }
  return steps;
}

__device__ uint32_t many_flags(uint32_t a, uint32_t b) {
  for (int turn = 0; turn < (b & 3); ++turn) {
#pragma unroll
    for (int bit = 0; bit < 20; ++bit) b = (a >> bit & 1) != 0 ? b * 5 + turn : b ^ bit;
  }
  return b;
}

__device__ uint64_t uniform_mix(uint32_t seed) {
  const uint32_t x = seed * 0x9e3779b1;
  const uint64_t y = uint64_t{x} * (x ^ 0x85ebca6b) + (int64_t(int32_t(x)) << 7);
  return __umul64hi(y, y + x) + (y >> (x & 63)) + __popc(x) + __clz(x) + __brev(x) + __byte_perm(x, seed, 0x5213) +
         (y < uint64_t{x} << 30 ? x : 7) - (int64_t(y) >> (seed & 63));
}

#define CASE(name, expression)    \
  case __COUNTER__:               \
    result = bits_of(expression); \
    break

extern "C" __global__ void cases(const char* input, uint64_t* output, const void*, uint32_t first) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x, index = first + blockIdx.y;
  const auto words = [&](uint32_t pool) { return reinterpret_cast<const uint32_t*>(input + pool) + thread; };
  const uint32_t a = words(POOL_i32)[0], b = words(POOL_i32)[THREADS];
  const float x = __uint_as_float(words(POOL_f32)[0]), y = __uint_as_float(words(POOL_f32)[THREADS]);
  const double* const doubles = reinterpret_cast<const double*>(input + POOL_f64) + thread;
  const double u = doubles[0], v = doubles[THREADS];
  const auto* const halves = reinterpret_cast<const __half2*>(words(POOL_f16));
  const auto* const brains = reinterpret_cast<const __nv_bfloat162*>(words(POOL_bf16));
  uint64_t result = 0;
  switch (index) {
    CASE(expf, expf(x));
    CASE(logf, logf(x) + log1pf(y));
    CASE(powf, powf(x, y));
    CASE(tanhf, tanhf(x));
    CASE(erff, erff(x) + erfcf(y));
    CASE(erfinvf, erfinvf(x));
    CASE(sinpif, sinpif(x));
    CASE(atan2f, atan2f(x, y));
    CASE(fmodf, fmodf(x, y));
    CASE(roundf, roundf(x) + cbrtf(y));
    CASE(hypotf, hypotf(x, y));
    CASE(exp, exp(u));
    CASE(log, log(u));
    CASE(pow, pow(u, v));
    CASE(atan2, atan2(u, v));
    CASE(cbrt, cbrt(u) + round(v));
    CASE(h2exp, h2exp(halves[0]));
    CASE(h2log, h2log(halves[0]));
    CASE(h2div, __h2div(halves[0], halves[THREADS]));
    CASE(h2sqrt, h2sqrt(halves[0]));
    CASE(h2rint, h2rint(halves[0]));
    CASE(hcmadd, __hcmadd(halves[0], halves[THREADS], halves[2 * THREADS]));
    CASE(bf16_div, __h2div(brains[0], brains[THREADS]));
    CASE(bf16_hcmadd, __hcmadd(brains[0], brains[THREADS], brains[2 * THREADS]));
    CASE(byte_vectors, __vaddus4(a, b) + __vcmpgts4(a, b) + __vsadu4(a, b) + __vabsdiffs2(a, b) + __vhaddu4(a, b));
    CASE(recursion, fibonacci(a % 7));
    CASE(jump_table, choose(a, b));
    CASE(early_exits, collatz_steps(a));
    CASE(many_flags, many_flags(a, b));
    CASE(uniform, uniform_mix(blockIdx.x + 1) + thread);
  }
  output[index * THREADS + thread] = result;
}
