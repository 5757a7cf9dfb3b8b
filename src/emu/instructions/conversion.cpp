// Conversions between integers and the floating-point formats.
#include <cmath>
#include <limits>

#include "emu/bind/binder.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

void bind_pack_floats(Binder& binder) {
  const bool brain = binder.choose("F16 BF16") == 1;
  binder.choose("F32");
  binder.choose("PACK_AB");
  if (brain) return binder.map([](float a, float b) { return to_bf16(a) << 16 | to_bf16(b); });
  binder.map([](float a, float b) { return to_f16(a) << 16 | to_f16(b); });
}

void bind_integer_to_float(Binder& binder) {
  binder.ignore("F32");
  const int type = binder.choose("S32 U32 U16 U64", 0);
  if (type == 0) binder.map([](int32_t a) { return static_cast<float>(a); });
  if (type == 1 || type == 2)
    binder.map([kept = type == 1 ? ~0U : 0xffff](uint32_t a) { return static_cast<float>(int64_t{a & kept}); });
  if (type == 3) binder.map([](uint64_t a) { return static_cast<float>(a); });
  binder.round(binder.take_rounding());
}

template <class Integer>
void map_truncation(Binder& binder) {
  binder.map([](float a) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(a)) return Integer{0};
    if (a >= static_cast<float>(Limits::max())) return Limits::max();
    return a <= static_cast<float>(Limits::min()) ? Limits::min() : static_cast<Integer>(a);
  });
}

void bind_float_to_integer(Binder& binder) {
  binder.ignore("FTZ NTZ");
  binder.choose("TRUNC");
  const int type = binder.choose("S32 U32 U64", 0);
  if (type == 0) map_truncation<int32_t>(binder);
  if (type == 1) map_truncation<uint32_t>(binder);
  if (type == 2) map_truncation<uint64_t>(binder);
}

}  // namespace

InstructionRows conversion_instructions() {
  return {{"F2FP", bind_pack_floats}, {"I2F I2FP", bind_integer_to_float}, {"F2I", bind_float_to_integer}};
}

}  // namespace warpglass::emu
