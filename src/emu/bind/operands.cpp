#include "emu/bind/operands.h"

namespace warpglass::emu {
namespace {

bool host_has_avx2() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

void decorate(const Decoration& decoration, const Lanes& values, Lanes& into) {
  const auto each_lane = [&, keep = decoration.keep, flip = decoration.flip,
                          increment = decoration.increment](auto choose_halves) {
#pragma GCC ivdep
    for (int lane = 0; lane < kWarpLanes; ++lane)
      into[lane] = ((choose_halves(values[lane]) & keep) ^ flip) + increment;
  };
  if (decoration.halves == Decoration::both) return each_lane([](uint32_t value) { return value; });
  if (decoration.halves == Decoration::swapped) return each_lane([](uint32_t value) { return std::rotl(value, 16); });
  const int shift = decoration.halves == Decoration::high_twice ? 16 : 0;
  each_lane([shift](uint32_t value) { return (value >> shift & 0xffff) * 0x10001; });
}

}  // namespace

bool use_avx2 = host_has_avx2();

const Lanes* Decoration::apply(const Lanes& values, Lanes* scratch_planes) const {
  fastest<decorate>()(*this, values, scratch_planes[scratch]);
  return scratch_planes + scratch;
}

const Lanes* Decoration::apply(const Lanes& low, const Lanes& high, Lanes* scratch_planes) const {
  Output<uint64_t> output;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    // A double that is a NaN keeps its sign.
    const bool is_nan = !flip_low_word && ((high[lane] & 0x7fffffff) | (low[lane] != 0 ? 1 : 0)) > 0x7ff00000;
    const uint64_t top = is_nan ? high[lane] : (high[lane] & keep) ^ flip;
    output.set(lane, ((low[lane] ^ ones_if(flip_low_word)) | top << 32) + increment);
  }
  scratch_planes[scratch] = output.planes[0];
  scratch_planes[scratch + 1] = output.planes[1];
  return scratch_planes + scratch;
}

}  // namespace warpglass::emu
