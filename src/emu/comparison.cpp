#include "emu/comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "base/error.h"
#include "emu/instructions/atomic_operator.h"
#include "emu/instructions/float_formats.h"
#include "emu/observed_run.h"
#include "isa/program.h"

namespace warpglass {
namespace {

using emu::ElementType;

constexpr uint64_t kComparedWordBytes = 4;
// The GPU's order is a third one, which may move a sum further than our second does.
constexpr double kAllowedReorderings = 4;

// Who stored a word last.
struct Authorship {
  uint32_t instruction : 24;  // its index plus one; zero if none did
  uint32_t float_type : 8;    // of a floating-point sum whose order is free; zero otherwise
};

// A region in which we differ from the GPU.
struct DisputedRegion : AddressRange {
  size_t index;
  std::string_view ours;
  std::string_view theirs;
  Buffer authors;
  double reordering = 0;  // the most that a second schedule moves one of its floating-point sums

  Authorship& author_at(uint64_t offset) {
    return reinterpret_cast<Authorship*>(authors.data())[offset / kComparedWordBytes];
  }
};

std::string_view word_at(std::string_view bytes, uint64_t offset) { return bytes.substr(offset, kComparedWordBytes); }

template <class Visit>
void for_each_differing_word(std::string_view a, std::string_view b, Visit visit) {
  for (uint64_t offset = 0; offset < a.size(); offset += kComparedWordBytes) {
    if (word_at(a, offset) != word_at(b, offset)) visit(offset);
  }
}

double element_at(std::string_view bytes, uint64_t offset, ElementType type) {
  uint64_t bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), emu::AtomicOperator{.type = type}.element_bytes(), offset);
  if (type == ElementType::f64) return std::bit_cast<double>(bits);
  return type == ElementType::f16    ? emu::from_f16(bits)
         : type == ElementType::bf16 ? emu::from_bf16(bits)
                                     : emu::float_of(bits);
}

// `typical` is the size of the other values.
bool differs_by_rounding(double ours, double theirs, ElementType type, double typical) {
  const double tolerance = type == ElementType::f64    ? 1e-12
                           : type == ElementType::f16  ? 1e-2
                           : type == ElementType::bf16 ? 6e-2
                                                       : 1e-4;
  return ours == theirs || (std::isnan(ours) && std::isnan(theirs)) ||
         (std::isfinite(theirs) && std::fabs(ours - theirs) <= tolerance * (std::fabs(theirs) + typical));
}

// A sum that cancels keeps the rounding errors of its terms, so errors are measured against typical values too.
class RoundingJudge {
 public:
  RoundingJudge(DisputedRegion& region, std::string_view theirs) : region_(region), theirs_(theirs) {
    std::vector<double> magnitudes;
    for (uint64_t offset = 0; offset < region.bytes; offset += kComparedWordBytes) {
      if (region.author_at(offset).float_type == 0) continue;
      const double magnitude = std::fabs(element_at(theirs, element_start(offset), type_at(offset)));
      if (std::isnormal(magnitude)) magnitudes.push_back(magnitude);
    }
    std::nth_element(magnitudes.begin(), magnitudes.begin() + magnitudes.size() / 2, magnitudes.end());
    typical_ = magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 2];
  }

  bool accepts(uint64_t offset) const {
    return holds_for_elements(offset, [&](double ours, double theirs) {
      return differs_by_rounding(ours, theirs, type_at(offset), typical_);
    });
  }

  // Where most sums cancel, no value shows how large the terms were, but another order does.
  bool is_within_reordering(uint64_t offset) const {
    return holds_for_elements(offset, [&](double ours, double theirs) {
      return std::fabs(ours - theirs) <= kAllowedReorderings * region_.reordering;
    });
  }

  double difference_at(uint64_t offset) const {
    double most = 0;
    holds_for_elements(offset, [&](double ours, double theirs) {
      if (std::isfinite(ours - theirs)) most = std::max(most, std::fabs(ours - theirs));
      return true;
    });
    return most;
  }

 private:
  // False for a word that is no floating-point sum.
  template <class Test>
  bool holds_for_elements(uint64_t offset, Test test) const {
    if (region_.author_at(offset).float_type == 0) return false;
    const ElementType type = type_at(offset);
    const uint64_t end = std::min(offset + kComparedWordBytes, region_.bytes);
    for (uint64_t at = element_start(offset); at < end; at += emu::AtomicOperator{.type = type}.element_bytes()) {
      if (!test(element_at(region_.ours, at, type), element_at(theirs_, at, type))) return false;
    }
    return true;
  }

  ElementType type_at(uint64_t offset) const { return static_cast<ElementType>(region_.author_at(offset).float_type); }
  uint64_t element_start(uint64_t offset) const {
    return type_at(offset) == ElementType::f64 ? offset / 8 * 8 : offset;
  }

  DisputedRegion& region_;
  std::string_view theirs_;
  double typical_;
};

// True if the launch's blocks met through memory.
bool find_authors(Snapshot snapshot, const GpuConfig& gpu, std::vector<DisputedRegion>& regions) {
  const emu::StoreObserver observer = [&](Address address, uint64_t bytes, uint32_t instruction,
                                          const emu::AtomicOperator* atomic) {
    const auto region = std::partition_point(regions.begin(), regions.end(),
                                             [&](const DisputedRegion& one) { return one.end() <= address; });
    if (region == regions.end() || address < region->address) return;
    const Authorship author = {instruction + 1,
                               atomic != nullptr && atomic->is_float() ? static_cast<uint32_t>(atomic->type) : 0};
    const uint64_t offset = address - region->address;
    std::fill(&region->author_at(offset), &region->author_at(offset + bytes - 1) + 1, author);
  };
  return emu::emulate_observed(snapshot, gpu, {}, &observer).blocks_interacted;
}

// Whether every word that `other` changes is near ours, if the region's stores are read as this type.
bool changes_by_rounding(DisputedRegion region, std::string_view other, ElementType type) {
  for (uint64_t offset = 0; offset < region.bytes; offset += kComparedWordBytes)
    region.author_at(offset).float_type = static_cast<uint32_t>(type);
  const RoundingJudge rounding(region, other);
  bool is_near = true;
  for_each_differing_word(region.ours, other, [&](uint64_t offset) { is_near &= rounding.accepts(offset); });
  return is_near;
}

// A block that looks back adds up whatever sums it finds ready, so their order follows the timing. With one block at a
// time it finds them all. Where that changes a region only by rounding, the region holds such sums.
void find_look_back_sums(Snapshot snapshot, const GpuConfig& gpu, std::vector<DisputedRegion>& regions) {
  try {
    emu::emulate_probed(snapshot, gpu, {}, {.runs_clusters_in_turn = true});
  } catch (const KernelError&) {
    return;  // its blocks need each other
  }
  for (DisputedRegion& region : regions) {
    const std::string_view in_turn = snapshot.regions[region.index].content.view();
    if (in_turn == region.ours) continue;
    // The strictest first: a change of a narrow value is large in a wide one.
    for (const ElementType type : {ElementType::f64, ElementType::f32, ElementType::f16, ElementType::bf16}) {
      if (!changes_by_rounding(region, in_turn, type)) continue;
      for (uint64_t offset = 0; offset < region.bytes; offset += kComparedWordBytes) {
        Authorship& author = region.author_at(offset);
        if (author.instruction != 0 && author.float_type == 0) author.float_type = static_cast<uint32_t>(type);
      }
      break;
    }
  }
}

// The instructions that stored something which a second schedule changes. Also sets each region's `reordering`.
std::set<uint32_t> find_unsteady_authors(Snapshot snapshot, const GpuConfig& gpu, int threads,
                                         std::vector<DisputedRegion>& regions) {
  std::set<uint32_t> unsteady;
  try {
    emulate(snapshot, gpu, {.threads = threads, .schedule = Schedule::shaken});
  } catch (const KernelError&) {
    return unsteady;
  }
  for (DisputedRegion& region : regions) {
    const std::string_view shaken = snapshot.regions[region.index].content.view();
    const RoundingJudge sums(region, shaken);
    for_each_differing_word(region.ours, shaken, [&](uint64_t offset) {
      region.reordering = std::max(region.reordering, sums.difference_at(offset));
      if (region.author_at(offset).float_type == 0) unsteady.insert(region.author_at(offset).instruction);
    });
  }
  return unsteady;
}

std::string describe_difference(const Snapshot& snapshot, DisputedRegion& region, uint64_t offset) {
  const auto value_of = [&](std::string_view bytes) {
    uint32_t value = 0;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
  };
  const uint32_t author = region.author_at(offset).instruction;
  return fmt::format(
      "the word at {:#x} is {:#010x}, and {:#010x} on the GPU; {}", region.address + offset, value_of(region.ours),
      value_of(region.theirs),
      author == 0 ? "no instruction stored it"
                  : "stored by " + describe(parse_listing(snapshot.listing, "code.sass").instructions[author - 1]));
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"exact", "close", "order-dependent", "wrong"};
  return kNames[static_cast<int>(verdict)];
}

Comparison compare_with_gpu(const Snapshot& before, const Snapshot& emulated, const GpuResult& expected,
                            const GpuConfig& gpu, int threads) {
  if (emulated.regions.size() != before.regions.size() || expected.size() != before.regions.size())
    throw InputError("the GPU's result has other regions than the snapshot");
  std::vector<DisputedRegion> disputed;
  for (size_t index = 0; index < expected.size(); ++index) {
    const Region& region = emulated.regions[index];
    const std::string_view theirs =
        (expected[index].size() != 0 ? expected[index] : before.regions[index].content).view();
    if (theirs.size() != region.bytes) throw InputError("the GPU's result has other regions than the snapshot");
    if (theirs == region.content.view()) continue;
    disputed.push_back({region, index, region.content.view(), theirs, Buffer(region.bytes + kComparedWordBytes)});
  }
  Comparison comparison;
  if (disputed.empty()) return comparison;

  if (find_authors(before, gpu, disputed)) find_look_back_sums(before, gpu, disputed);
  std::optional<std::set<uint32_t>> unsteady;
  for (DisputedRegion& region : disputed) {
    const RoundingJudge rounding(region, region.theirs);
    for_each_differing_word(region.ours, region.theirs, [&](uint64_t offset) {
      const std::string_view ours = word_at(region.ours, offset);
      for (size_t at = 0; at < ours.size(); ++at)
        comparison.differing_bytes += ours[at] != region.theirs[offset + at] ? 1 : 0;
      Verdict verdict = Verdict::close;
      if (!rounding.accepts(offset)) {
        if (!unsteady) unsteady = find_unsteady_authors(before, gpu, threads, disputed);
        const uint32_t author = region.author_at(offset).instruction;
        const bool follows_order = unsteady->contains(author) || rounding.is_within_reordering(offset);
        verdict = follows_order ? Verdict::order_dependent : Verdict::wrong;
      }
      if (verdict <= comparison.verdict) return;
      comparison.verdict = verdict;
      const auto first = std::mismatch(ours.begin(), ours.end(), region.theirs.begin() + offset).first;
      comparison.first_difference = region.address + offset + (first - ours.begin());
      comparison.detail = describe_difference(before, region, offset);
    });
  }
  return comparison;
}

}  // namespace warpglass
