#include "isa/program.h"
#include "support/errors.h"

namespace warpglass {

TEST(Decoder, ReadsAListingWithItsControlBits) {
  const Program program = parse_listing(R"(	.headerflags	@"EF_CUDA_SM90"
        /*0000*/              @!P1 LDG.E.64 R2, desc[UR4][R6.64+-0x8] ;        /* 0x0000000402027981 */
                                                                       /* 0x002ea4000c1e1900 */
)",
                                        "code");
  const Instruction& load = program.instructions.at(0);
  EXPECT_EQ(load.op_class, OpClass::load);
  EXPECT_EQ(load.access_bytes(), 8);
  EXPECT_TRUE(load.guard.inverted && load.guard.index == 1);
  EXPECT_EQ(load.operands.at(1).base, 6);
  EXPECT_EQ(load.operands.at(1).value, -8);
  EXPECT_TRUE(load.control == (ControlBits{.stall = 2, .write_scoreboard = 2, .wait_mask = 2}));
}

TEST(Decoder, ControlBitsSurviveEncoding) {
  const ControlBits bits = {13, true, 5, 0, 0x21, 5};
  EXPECT_TRUE(ControlBits::decode(bits.encode()) == bits);
}

TEST(Decoder, ReadsDecorations) {
  const Operand operand = parse_operand("-|R7|.reuse.H1_H1");
  EXPECT_TRUE(operand.is(OperandKind::reg) && operand.negated && operand.absolute);
  EXPECT_EQ(operand.index, 7);
  EXPECT_EQ(operand.text, "H1_H1");
}

TEST(Decoder, TellsOperandKindsApart) {
  const std::pair<const char*, OperandKind> cases[] = {{"URZ", OperandKind::uniform_reg},
                                                       {"!UPT", OperandKind::uniform_predicate},
                                                       {"-0x80000000", OperandKind::integer},
                                                       {"2", OperandKind::real},
                                                       {"-QNAN", OperandKind::real},
                                                       {"c[0x0][UR5+0x240]", OperandKind::constant},
                                                       {"gdesc[UR4].tnspB", OperandKind::descriptor},
                                                       {"B6", OperandKind::convergence},
                                                       {"SB0", OperandKind::scoreboard},
                                                       {"SR_TID.X", OperandKind::name},
                                                       {"R256", OperandKind::name}};
  for (const auto& [text, kind] : cases) EXPECT_EQ(parse_operand(text).kind, kind) << text;
}

TEST(Decoder, AReturnHasNoComma) { EXPECT_EQ(parse_instruction(0, "RET.REL.NODEC R6 0x0", {}).operands.size(), 2); }

TEST(Decoder, ABrokenListingNamesItsLine) {
  EXPECT_THAT(input_error_of([] { parse_listing("\n/*0000*/ NOP ;\n", "code"); }),
              HasSubstr("code:2: the encoding is missing"));
  EXPECT_THAT(input_error_of([] { parse_listing("/*0010*/ NOP ; /* 0x0 */\n/* 0x0 */", "code"); }),
              HasSubstr("out of sequence"));
}

}  // namespace warpglass
