// Moves, shifts, and operations on bits and predicates.
#include <algorithm>

#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

// A function of three bits, applied to each bit of three words.
class TruthTable {
 public:
  explicit TruthTable(int64_t table) {
    for (int row = 0; row < 8; ++row) rows_[row] = ones_if((table >> row & 1) != 0);
  }

  uint32_t operator()(uint32_t a, uint32_t b, uint32_t c) const {
    const auto pick = [](uint32_t by, uint32_t if_clear, uint32_t if_set) {
      return if_clear ^ (by & (if_clear ^ if_set));
    };
    return pick(a, pick(b, pick(c, rows_[0], rows_[1]), pick(c, rows_[2], rows_[3])),
                pick(b, pick(c, rows_[4], rows_[5]), pick(c, rows_[6], rows_[7])));
  }

 private:
  uint32_t rows_[8];
};

void bind_move(Binder& binder) {
  if (binder.remaining() == 3 && binder.peek(2).value == 0xf) binder.erase(2);
  binder.map([](uint32_t a) { return a; });
}

void bind_select(Binder& binder) {
  binder.map([](uint32_t a, uint32_t b, bool p) { return p ? a : b; });
}

void bind_logic3(Binder& binder) {
  binder.ignore("LUT");
  const size_t table_at = binder.remaining() - 2;
  const TruthTable table(binder.peek(table_at).value);
  binder.erase(table_at);
  if (!binder.is_predicate()) {
    binder.erase(table_at);
    return binder.map([table](uint32_t a, uint32_t b, uint32_t c) { return table(a, b, c); });
  }
  binder.map([table](uint32_t a, uint32_t b, uint32_t c, bool p) {
    return std::tuple((table(a, b, c) | ones_if(p)) != 0, table(a, b, c));
  });
}

// PLOP3 with R.SIGN for some of its sources.
void bind_sign_logic3(Binder& binder) {
  const std::array results = {binder.result<bool>(), binder.result<bool>()};
  std::array<Source<bool>, 3> predicates;
  std::array<Source<int32_t>, 3> words;
  std::array<bool, 3> is_sign;
  for (int index = 0; index < 3; ++index) {
    is_sign[index] = binder.take_suffix(0, "SIGN");
    if (is_sign[index]) words[index] = binder.source<int32_t>();
    if (!is_sign[index]) predicates[index] = binder.source<bool>();
  }
  const std::array tables = {TruthTable(binder.take_integer()), TruthTable(binder.take_integer())};
  binder.facts().lane_local = true;
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    std::array<LaneMask, 3> masks;
    for (int index = 0; index < 3; ++index) {
      masks[index] = is_sign[index]
                         ? lanes_where([values = words[index].read(registers)](int lane) { return values[lane] < 0; })
                         : predicates[index].mask(registers);
    }
    for (int which = 0; which < 2; ++which)
      results[which].write(registers, tables[which](masks[0], masks[1], masks[2]), lanes);
  });
}

void bind_predicate_logic3(Binder& binder) {
  binder.ignore("LUT");
  if (!binder.is_predicate(2) || !binder.is_predicate(3) || !binder.is_predicate(4)) return bind_sign_logic3(binder);
  const std::array results = {binder.result<bool>(), binder.result<bool>()};
  const std::array sources = {binder.source<bool>(), binder.source<bool>(), binder.source<bool>()};
  const std::array tables = {TruthTable(binder.take_integer()), TruthTable(binder.take_integer())};
  binder.facts().lane_local = true;
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const LaneMask a = sources[0].mask(registers);
    const LaneMask b = sources[1].mask(registers);
    const LaneMask c = sources[2].mask(registers);
    for (int which = 0; which < 2; ++which) results[which].write(registers, tables[which](a, b, c), lanes);
  });
}

void bind_funnel_shift(Binder& binder) {
  const bool left = binder.choose("R L") == 1;
  const int type = binder.choose("U32 S32 U64 S64");
  const bool high = binder.take("HI");
  const uint32_t most = type < 2 ? 32 : 64;
  const uint32_t wrap = binder.take("W") ? (type < 2 ? 31 : 63) : ~0U;
  const uint32_t sign = ones_if(type % 2 == 1);
  // Every form takes 32 bits out of the words (0, 0, low, high, fill, fill), starting this many bits up.
  const uint32_t start = high ? 96 : 64;
  const uint32_t direction = left ? ~0U : 1;
  const auto first_bit = [=](uint32_t count) { return start + direction * std::min(count & wrap, most); };
  // Which of the three a word is.
  struct Word {
    explicit Word(uint32_t index, uint32_t sign)
        : low(ones_if(index == 2)), upper(ones_if(index == 3)), fill(ones_if(index > 3) & sign) {}
    uint32_t of(uint32_t low_word, uint32_t upper_word) const {
      return (low_word & low) | (upper_word & upper) |
             (static_cast<uint32_t>(static_cast<int32_t>(upper_word) >> 31) & fill);
    }

    uint32_t low, upper, fill;
  };
  const auto shift_from = [sign](uint32_t bit) {
    return [first = Word(bit / 32, sign), second = Word(bit / 32 + 1, sign), shift = bit % 32](
               uint32_t low, uint32_t /*count*/, uint32_t upper) {
      return first.of(low, upper) >> shift | second.of(low, upper) << 1 << (31 - shift);
    };
  };
  if (const Operand& count = binder.peek(2); count.is(OperandKind::integer) && !count.negated && !count.inverted)
    return binder.map(shift_from(first_bit(count.value)));
  binder.map(
      [=](uint32_t low, uint32_t count, uint32_t upper) { return shift_from(first_bit(count))(low, count, upper); });
}

uint32_t permute_bytes(uint32_t a, uint32_t selector, uint32_t b) {
  const auto byte = [=](int index) {
    const uint32_t nibble = selector >> 4 * index;
    const uint32_t picked = ((nibble & 4) != 0 ? b : a) >> (nibble & 3) * 8 & 0xff;
    return ((nibble & 8) != 0 ? (picked >> 7) * 0xff : picked) << 8 * index;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

// A named mode has four selectors, of which two bits pick one.
void bind_permute(Binder& binder) {
  constexpr uint64_t kSelectors[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                     0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const int mode = binder.choose("F4E B4E RC8 ECL ECR RC16", -1);
  if (mode < 0)
    return binder.map([](uint32_t a, uint32_t selector, uint32_t b) { return permute_bytes(a, selector, b); });
  binder.map([selectors = kSelectors[mode]](uint32_t a, uint32_t which, uint32_t b) {
    return permute_bytes(a, selectors >> which % 4 * 16, b);
  });
}

// Takes the operand PR or UPR, and gives the index of its first predicate.
int take_predicate_file(Binder& binder) {
  const std::string name = binder.take_operand(OperandKind::name).text;
  if (name != "PR" && name != "UPR") binder.reject("unknown predicate file");
  return name == "PR" ? 0 : Registers::kFirstUniformPredicate;
}

void bind_predicates_to_register(Binder& binder) {
  const int shift = 8 * binder.choose("B0 B1 B2 B3", 0);
  const auto result = binder.result<uint32_t>();
  const int first = take_predicate_file(binder);
  const auto source = binder.source<uint32_t>();
  const uint32_t chosen = binder.take_integer() & 0xff;
  for_each_bit(chosen & 0x7f, [&](int bit) { binder.facts().values.add(Places::kFirstPredicate + first + bit, 1); });
  binder.facts().lane_local = true;
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    Output<uint32_t> output;
    for (int lane = 0; lane < kWarpLanes; ++lane) output.set(lane, values[lane] & ~(chosen << shift));
    for_each_bit(chosen & 0x7f, [&](int bit) {
      const LaneMask set = registers.predicates[first + bit];
      for (int lane = 0; lane < kWarpLanes; ++lane)
        output.planes[0][lane] |= ones_if(has_lane(set, lane)) & 1U << (bit + shift);
    });
    result.write(registers, output, lanes);
  });
}

void bind_register_to_predicates(Binder& binder) {
  const int first = take_predicate_file(binder);
  int shift = 0;
  for (const char* const byte : {"B1", "B2", "B3"}) shift += binder.take_suffix(0, byte) ? 8 * (byte[1] - '0') : 0;
  const auto source = binder.source<uint32_t>();
  const uint32_t chosen = binder.remaining() == 0 ? 0x7f : binder.take_integer() & 0x7f;
  for_each_bit(chosen, [&](int bit) { binder.facts().results.add(Places::kFirstPredicate + first + bit, 1); });
  binder.facts().lane_local = true;
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    for_each_bit(chosen, [&](int bit) {
      const LaneMask set = lanes_where([=](int lane) { return (values[lane] >> (bit + shift) & 1) != 0; });
      Result<bool>{static_cast<uint32_t>(first + bit), ones_if(first != 0)}.write(registers, set, lanes);
    });
  });
}

uint32_t low_bits(uint32_t count) { return count >= 32 ? ~0U : ~(~0U << (count & 31)); }

void bind_bit_mask(Binder& binder) {
  binder.map([wrap = binder.take("W") ? 31 : ~0U](uint32_t position, uint32_t width) {
    return (position & wrap) >= 32 ? 0 : low_bits(width & wrap) << (position & 31);
  });
}

void bind_extend(Binder& binder) {
  const uint32_t sign = ones_if(!binder.take("U32"));
  binder.map([sign, wrap = binder.take("W") ? 31 : ~0U](uint32_t a, uint32_t width) {
    const uint32_t kept = low_bits(width & wrap);
    const uint32_t top = (kept ^ kept >> 1) & sign;
    return ((a & kept) ^ top) - top;
  });
}

void bind_find_leading_one(Binder& binder) {
  const uint32_t sign = ones_if(!binder.take("U32"));
  const uint32_t from_top = binder.take("SH") ? 31 : 0;
  binder.map([=](uint32_t a) {
    a ^= ones_if(a >> 31 != 0) & sign;
    return a == 0 ? ~0U : (31 - std::countl_zero(a)) ^ from_top;
  });
}

void bind_population_count(Binder& binder) {
  binder.map([](uint32_t a) { return std::popcount(a); });
}

void bind_bit_reverse(Binder& binder) {
  binder.map([](uint32_t a) {
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
  });
}

}  // namespace

InstructionRows logic_instructions() {
  return {{"MOV UMOV", bind_move},
          {"SEL USEL", bind_select},
          {"LOP3 ULOP3", bind_logic3},
          {"PLOP3 UPLOP3", bind_predicate_logic3},
          {"SHF USHF", bind_funnel_shift},
          {"PRMT UPRMT", bind_permute},
          {"P2R UP2UR", bind_predicates_to_register},
          {"R2P UR2UP", bind_register_to_predicates},
          {"BMSK UBMSK", bind_bit_mask},
          {"SGXT USGXT", bind_extend},
          {"FLO UFLO", bind_find_leading_one},
          {"POPC UPOPC", bind_population_count},
          {"BREV UBREV", bind_bit_reverse}};
}

}  // namespace warpglass::emu
