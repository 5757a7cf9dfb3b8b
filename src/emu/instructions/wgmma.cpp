// The matrix product of a warpgroup, with B, and maybe A, in shared memory.
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"
#include "emu/machine/cluster.h"
#include "emu/monitor.h"
#include "emu/tensor/sparse.h"
#include "emu/tensor/swizzle.h"

namespace warpglass::emu {
namespace {

constexpr int kWarpgroupRows = kTensorRows * Block::kWarpgroupWarps;

// Where a matrix lies in shared memory. Its rows (of A) or columns (of B) are called lines here.
class MatrixDescriptor {
 public:
  MatrixDescriptor(uint32_t low, uint32_t high)
      : start_((low & 0x3fff) * 16),
        leading_((low >> 16 & 0x3fff) * 16),
        stride_((high & 0x3fff) * 16),
        phase_((high >> 17 & 7) * kLineBytes),
        swizzle_{high >> 30 == 0 ? Swizzle::kChunkBytes : 256U >> (high >> 30)} {}

  void pack(const SharedMemory& shared, int lines, bool transposed, PackedMatrix& into) const {
    transposed ? pack_transposed(shared, lines, into) : pack_along_depth(shared, lines, into);
  }

  // The second half of a sparse product's B.
  MatrixDescriptor deeper(bool transposed) const {
    MatrixDescriptor next = *this;
    constexpr uint32_t kHalfBytes = 4 * kDepthWords;
    next.start_ += swizzle_.is_none()             ? 2 * leading_
                   : transposed                   ? 2 * stride_
                   : swizzle_.width == kHalfBytes ? leading_
                                                  : kHalfBytes;
    return next;
  }

  // The chunks that pack() reads for some of the lines.
  void list_chunks(int first_line, int lines, bool transposed, std::vector<uint32_t>& into) const {
    for (int line = first_line; line < first_line + lines; line += transposed ? 8 : 1) {
      for (int part = 0; part < (transposed ? 2 * kDepthWords : 2); ++part)
        into.push_back(place_of(transposed ? transposed_chunk(line, part) : chunk_along_depth(line, part)));
    }
  }

 private:
  uint32_t place_of(uint32_t offset) const { return swizzle_.apply(start_ + offset - phase_) + phase_; }

  uint32_t chunk_along_depth(int line, int half) const {
    return line / 8 * stride_ + line % 8 * swizzle_.width +
           half * (swizzle_.is_none() ? leading_ : Swizzle::kChunkBytes);
  }

  // Only 16-bit types: a chunk holds eight lines at one depth.
  uint32_t transposed_chunk(int line, int depth) const {
    const uint32_t along_lines = swizzle_.is_none() ? stride_ : leading_;
    const uint32_t along_depth = swizzle_.is_none() ? leading_ : stride_;
    return 2 * line / swizzle_.width * along_lines + 2 * line % swizzle_.width + depth / 8 * along_depth +
           depth % 8 * swizzle_.width;
  }

  template <class T>
  std::array<T, Swizzle::kChunkBytes / sizeof(T)> chunk_at(const SharedMemory& shared, uint32_t offset) const {
    std::array<T, Swizzle::kChunkBytes / sizeof(T)> chunk;
    std::memcpy(&chunk, shared.read(place_of(offset), sizeof chunk), sizeof chunk);
    return chunk;
  }

  void pack_along_depth(const SharedMemory& shared, int lines, PackedMatrix& into) const {
    for (int line = 0; line < lines; ++line) {
      for (int half = 0; half < 2; ++half) {
        const auto words = chunk_at<uint32_t>(shared, chunk_along_depth(line, half));
        for (int word = 0; word < 4; ++word) into.words[4 * half + word][line] = words[word];
      }
    }
  }

  void pack_transposed(const SharedMemory& shared, int lines, PackedMatrix& into) const {
    for (int line = 0; line < lines; line += 8) {
      const uint32_t first = transposed_chunk(line, 0);
      for (int word = 0; word < kDepthWords; ++word) {
        const uint32_t offset = first + transposed_chunk(0, 2 * word);
        const auto even = chunk_at<uint16_t>(shared, offset);
        const auto odd = chunk_at<uint16_t>(shared, offset + swizzle_.width);
        for (int at = 0; at < 8; ++at) into.words[word][line + at] = even[at] | uint32_t{odd[at]} << 16;
      }
    }
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t phase_;  // at which the swizzle's pattern starts
  Swizzle swizzle_;
};

struct Wgmma {
  struct Matrix {
    TensorType type = TensorType::f16;
    bool transposed = false;
    bool negated = false;
  };

  int columns = 0;
  Accumulator accumulator = Accumulator::f32;
  Matrix a;
  Matrix b;
  bool a_in_registers = false;
  bool sparse = false;
  int selector = 0;
  SourceRegisters metadata;
  ResultRegisters d;
  SourceRegisters a_fragment;
  SourceRegisters descriptors;
  SourceRegisters c;
  Source<bool> accumulates = {kTruePredicate, 0};

  // The last warp to come works for all four. One that ran ahead could free a stage that the others have yet to read.
  void operator()(Warp& warp, LaneMask lanes, const Op& op) const {
    CountingBarrier& meeting = warp.block->warpgroup_of(warp).wgmma;
    if (meeting.arrive(warp)) {
      if (warp.cluster->monitor) tell_monitor(warp);
      if (op.performs) multiply(warp);
    }
    warp.issue(op, lanes);
    warp.wait_for(meeting.passed(), warp.arrivals[CountingBarrier::wgmma]);
  }

  MatrixDescriptor descriptor(const Warp& warp, int first) const {
    return {descriptors.at(warp, first)[0], descriptors.at(warp, first + 1)[0]};
  }

  static std::span<Warp> warpgroup_of(const Warp& warp) {
    const size_t first = warp.index / Block::kWarpgroupWarps * Block::kWarpgroupWarps;
    if (first + Block::kWarpgroupWarps > warp.block->warps.size()) throw KernelError("the warpgroup lacks warps");
    return warp.block->warps.subspan(first, Block::kWarpgroupWarps);
  }

  void tell_monitor(const Warp& last) const {
    thread_local MatrixChunks chunks;
    chunks.b.clear();
    // One without a result only closes a group.
    const bool reads = d.step != 0;
    if (reads) descriptor(last, 2).list_chunks(0, columns, b.transposed, chunks.b);
    if (reads && sparse) descriptor(last, 2).deeper(b.transposed).list_chunks(0, columns, b.transposed, chunks.b);
    for (size_t member = 0; member < chunks.a.size(); ++member) {
      chunks.a[member].clear();
      if (reads && !a_in_registers)
        descriptor(last, 0).list_chunks(member * kTensorRows, kTensorRows, a.transposed, chunks.a[member]);
    }
    last.cluster->monitor->multiply(warpgroup_of(last), chunks);
  }

  void multiply(const Warp& last) const {
    const std::span<Warp> group = warpgroup_of(last);
    TensorWorkspace& work = TensorWorkspace::of_this_thread();
    for (size_t member = 0; member < group.size() && a_in_registers; ++member)
      pack_a_fragment(group[member], a_fragment, 4, member * kTensorRows, work.packed);
    if (!a_in_registers) descriptor(last, 0).pack(last.block->shared, kWarpgroupRows, a.transposed, work.packed);
    work.a.decode(work.packed, kWarpgroupRows, a.type, a.negated);
    descriptor(last, 2).pack(last.block->shared, columns, b.transposed, work.packed);
    if (sparse) descriptor(last, 2).deeper(b.transposed).pack(last.block->shared, columns, b.transposed, work.deeper);
    if (!sparse) work.b.decode(work.packed, columns, b.type, b.negated);
    for (size_t member = 0; member < group.size(); ++member) {
      Warp& warp = group[member];
      const SourceRegisters* const addend = accumulates.mask(warp) != 0 ? &c : nullptr;
      if (sparse) {
        multiply_sparse(work, member * kTensorRows, sparse_pattern(metadata.at(warp, 0), a.type, 2, selector),
                        {b.type, columns, b.negated}, accumulator, warp, addend, d);
      } else {
        multiply_accumulate(work.a, member * kTensorRows, work.b, columns, accumulator, warp, addend, d);
      }
    }
  }
};

// Gives the depth.
int take_shape(Binder& binder, Wgmma& wgmma) {
  const std::vector<std::string>& modifiers = binder.instruction().modifiers;
  int depth = 0;
  for (const std::string& modifier : modifiers) {
    if (depth == 0 && std::sscanf(modifier.c_str(), "64x%4dx%4d", &wgmma.columns, &depth) == 2) binder.take(modifier);
  }
  if (depth == 0 || wgmma.columns % 8 != 0 || wgmma.columns < 8 || wgmma.columns > kMostTensorColumns)
    binder.reject("unknown shape");
  return depth;
}

void take_types(Binder& binder, Wgmma& wgmma, int depth) {
  const char family = binder.instruction().mnemonic[0];
  const auto take_type = [&](std::string_view names, TensorType first, int if_absent = Binder::kRequired) {
    return static_cast<TensorType>(static_cast<int>(first) + binder.choose(names, if_absent));
  };
  wgmma.accumulator = family == 'H' || family == 'Q' ? static_cast<Accumulator>(binder.choose("F32 F16"))
                      : binder.take("SAT")           ? Accumulator::s32_saturating
                                                     : Accumulator::s32;
  if (family == 'H') wgmma.a.type = wgmma.b.type = take_type("F16 BF16 TF32", TensorType::f16, 0);
  for (Wgmma::Matrix* const matrix : {&wgmma.a, &wgmma.b}) {
    if (family == 'Q') matrix->type = take_type("E4M3 E5M2", TensorType::e4m3);
    if (family == 'I') matrix->type = take_type("S8 U8", TensorType::s8);
    if (family == 'B') matrix->type = take_type(matrix == &wgmma.a ? "AND" : "POPC", TensorType::b1);
  }
  constexpr int kDepths[] = {16, 16, 8, 32, 32, 32, 32, 256};
  if (depth != kDepths[static_cast<int>(wgmma.a.type)] * (wgmma.sparse ? 2 : 1)) binder.reject("unknown shape");
}

void bind_wgmma(Binder& binder) {
  Wgmma wgmma;
  wgmma.sparse = binder.take("SP");
  take_types(binder, wgmma, take_shape(binder, wgmma));
  const int registers = wgmma.columns / (wgmma.accumulator == Accumulator::f16 ? 4 : 2);
  wgmma.d = binder.result_registers(registers);
  wgmma.a_in_registers = binder.peek().is(OperandKind::reg);
  if (wgmma.a_in_registers) {
    wgmma.a.negated = std::exchange(binder.peek().negated, false);
    wgmma.a_fragment = binder.source_registers(4);
  }
  wgmma.a.transposed = binder.take_suffix(0, "tnspA");
  wgmma.b.transposed = binder.take_suffix(0, "tnspB");
  wgmma.a.negated |= binder.take_suffix(0, "negA");
  wgmma.b.negated = binder.take_suffix(0, "negB");
  wgmma.descriptors = binder.uniform_base_of(binder.take_operand(OperandKind::descriptor), 4);
  wgmma.c = binder.source_registers(registers);
  if (binder.is_predicate()) wgmma.accumulates = binder.source<bool>();
  if (wgmma.sparse) wgmma.metadata = binder.source_registers(1);
  if (binder.remaining() != 0 && wgmma.sparse && binder.peek().is(OperandKind::integer))
    wgmma.selector = binder.take_integer();
  if (binder.is_predicate()) wgmma.accumulates = binder.source<bool>();
  if (binder.remaining() != 0 && binder.peek().text == "gsb0") binder.erase(0);
  binder.facts().memory.reads = MemoryUse::kShared;
  binder.op().cost = 2 * wgmma.columns;
  binder.control(wgmma);
}

}  // namespace

InstructionRows wgmma_instructions() { return {{"HGMMA QGMMA IGMMA BGMMA", bind_wgmma}}; }

}  // namespace warpglass::emu
