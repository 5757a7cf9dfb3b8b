#include <cstring>

#include "emu/tensor/tensor_map_encoding.h"
#include "inject/cuda/driver.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

struct TensorArguments {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion l2_promotion;
  CUtensorMapFloatOOBfill fill;
};

CUresult encode(CUtensorMap* map, const TensorArguments& given,
                const std::function<void(emu::TensorLayout&)>& add_box) {
  // The hardware's numbers, by the API's. The last two are floats that are rounded to TF32.
  constexpr uint32_t kTypes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 7, 8};
  return call([&](Driver&) {
    require(map != nullptr && given.rank - 1 < emu::kMostTensorRank && given.type < std::size(kTypes));
    require(given.sizes != nullptr && given.steps != nullptr && (given.rank == 1 || given.strides != nullptr));
    emu::TensorLayout layout = {.address = address_of(given.address),
                                .type = kTypes[given.type],
                                .sizes = {given.sizes, given.sizes + given.rank},
                                .strides = {given.strides, given.strides + given.rank - 1},
                                .steps = {given.steps, given.steps + given.rank},
                                .interleave = given.interleave,
                                .swizzle = given.swizzle,
                                .l2_promotion = given.l2_promotion,
                                .fills_with_nan = given.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                                .rounds_to_tf32 = given.type >= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    add_box(layout);
    try {
      const emu::TensorMap::Words words = emu::encode_tensor_map(layout);
      std::memset(map, 0, sizeof *map);
      std::memcpy(map, words.data(), sizeof words);
    } catch (const InputError& error) {
      tell_once(fmt::format("a tensor map was refused: {}", error.what()));
      throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
  });
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion l2_promotion, CUtensorMapFloatOOBfill fill) {
  return encode(map, {type, rank, address, sizes, strides, steps, interleave, swizzle, l2_promotion, fill},
                [&](emu::TensorLayout& layout) {
                  require(box != nullptr);
                  layout.box = {box, box + rank};
                });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower_corner,
                                 const int* upper_corner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion l2_promotion, CUtensorMapFloatOOBfill fill) {
  return encode(
      map, {type, rank, address, sizes, strides, steps, interleave, swizzle, l2_promotion, fill},
      [&](emu::TensorLayout& layout) {
        require(rank >= 3 && lower_corner != nullptr && upper_corner != nullptr);
        layout.box = {channels};
        layout.im2col = {{lower_corner, lower_corner + rank - 2}, {upper_corner, upper_corner + rank - 2}, pixels};
      });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return call([&](Driver&) {
    require(map != nullptr && address_of(address) % emu::Swizzle::kChunkBytes == 0);
    map->opaque[0] = address_of(address);
  });
}
