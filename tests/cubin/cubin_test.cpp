#include "launch/cubin.h"

#include <cstring>

#include "launch/nvdisasm.h"
#include "launch/source_places.h"
#include "launch/system_calls.h"
#include "support/errors.h"

namespace warpglass {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;

std::string cubin_image(const std::string& name) { return read_file("tests/data/cubins/" + name + ".cubin"); }

std::vector<Address> addresses_in(std::string_view bytes) {
  std::vector<Address> addresses(bytes.size() / 8);
  std::memcpy(addresses.data(), bytes.data(), addresses.size() * 8);
  return addresses;
}

TEST(Cubin, DescribesItsKernels) {
  for (const char* const name : {"whole", "linked"}) {
    const Cubin cubin(cubin_image(name), name);
    EXPECT_THAT(cubin.kernel_names(), ElementsAre("halve", "report"));
    const KernelInfo info = cubin.info("report");
    EXPECT_THAT(info.parameters, ElementsAre(FieldsAre(0, 8), FieldsAre(8, 1), FieldsAre(16, 16), FieldsAre(32, 4)));
    EXPECT_EQ(info.parameter_bytes, 36);
    EXPECT_EQ(info.static_shared_bytes, 132);
    EXPECT_EQ(info.local_bytes, 16);
    EXPECT_EQ(info.registers, 24);
    EXPECT_EQ(cubin.info("halve").required_cluster, (Dim3{2, 1, 1}));
  }
}

TEST(Cubin, FillsBankFourWithLiveAddressesAndKeepsTheOtherVariables) {
  const Cubin cubin(cubin_image("whole"), "whole");
  const LinkedKernel linked = cubin.link("report", [](const std::string& name) {
    return name == "table" ? std::optional<Address>(0x7000) : std::nullopt;
  });
  EXPECT_THAT(addresses_in(linked.constant_banks.at(4)),
              testing::IsSupersetOf({Address{0x7000}, system_call_address("vprintf")}));
  EXPECT_THAT(linked.live_variables, ElementsAre(FieldsAre(0x7000, 40)));
  EXPECT_THAT(addresses_in(linked.own_variables->content.view()), Contains(0x7008));
  EXPECT_THAT(std::string(linked.own_variables->content.view()), HasSubstr("weighs"));
  EXPECT_THAT(linked.constant_variables, ElementsAre(FieldsAre("weights", 3, 0, 16)));
}

TEST(Cubin, GivesEachKernelItsOwnSourceLines) {
  const Cubin cubin(cubin_image("whole"), "whole");
  EXPECT_THAT(cubin.link("halve").source_lines, ElementsAre(FieldsAre(0, testing::EndsWith("/module.cu"), 27)));
  EXPECT_THAT(cubin.link("report").source_lines, Contains(Field(&SourceLine::line, 23)));
}

TEST(Cubin, ReadsLaterVersionsOfDwarfAndRefusesUnknownOnes) {
  std::string image = cubin_image("whole");
  const size_t table = ElfFile(image, "whole").find_section(".debug_line")->content.data() - image.data();
  constexpr size_t kVersion = 4, kOperationsPerInstruction = 11;
  // Version 4 has one more byte in its header, for which a folder's name makes room.
  image[table + kVersion] = 4;
  image.erase(image.find("/tmp", table) + 1, 1).insert(table + kOperationsPerInstruction, 1, 1);
  EXPECT_THAT(Cubin(image, "whole").link("halve").source_lines,
              ElementsAre(FieldsAre(0, testing::EndsWith("/module.cu"), 27)));
  image[table + kVersion] = 9;
  EXPECT_THAT(input_error_of([&] { Cubin(image, "whole").link("halve"); }), testing::HasSubstr("DWARF version"));
}

TEST(Cubin, KnowsALibrarysSourceFromTheUsers) {
  EXPECT_TRUE(is_library_source("/usr/local/cuda/bin/../targets/x86_64-linux/include/sm_30_intrinsics.hpp"));
  EXPECT_TRUE(is_library_source("/env/lib/python3.12/site-packages/nvidia/cu13/include/cuda_fp16.hpp"));
  EXPECT_TRUE(is_library_source("/env/lib/python3.12/site-packages/triton/language/standard.py"));
  EXPECT_FALSE(is_library_source("/home/user/cuda/include/kernels.cuh"));
  EXPECT_FALSE(is_library_source("/env/lib/python3.12/site-packages/model/ops/triton/softmax.py"));
}

TEST(Cubin, PutsCalledFunctionsAfterTheKernel) {
  if (input_error_of([] { find_nvdisasm(); }).starts_with("nvdisasm is needed")) GTEST_SKIP() << "no nvdisasm";
  const Cubin cubin(cubin_image("linked"), "linked");
  const uint64_t kernel_bytes = cubin.elf().find_section(".text.report")->bytes;
  const Snapshot snapshot = snapshot_of(cubin, "report");
  EXPECT_THAT(snapshot.listing, HasSubstr(fmt::format("CALL.ABS.NOINC {:#x} ", kernel_bytes)));
  EXPECT_THAT(snapshot.listing, HasSubstr(fmt::format("CALL.ABS.NOINC {:#x} ", system_call_address("__assertfail"))));
  EXPECT_THAT(snapshot.constant_banks, ElementsAre(testing::Key(3)));
}

TEST(Cubin, NamesWhatIsWrong) {
  EXPECT_THAT(input_error_of([] { Cubin("text", "a.txt"); }), HasSubstr("a.txt is not an ELF file"));
  EXPECT_THAT(input_error_of([] { Cubin(cubin_image("whole").substr(0, 900), "a"); }), HasSubstr("cut short"));
  EXPECT_THAT(input_error_of([] { Cubin(cubin_image("whole"), "a").info("halv"); }), HasSubstr("did you mean 'halve'"));
  std::string ampere = cubin_image("whole");
  ampere[0x31] = 80;
  EXPECT_THAT(input_error_of([&] { Cubin(ampere, "a").link("halve"); }), HasSubstr("holds sm_80 code"));
}

TEST(Cubin, DamageIsAnInputErrorOrHarmless) {
  const std::string image = cubin_image("whole");
  int refused = 0;
  for (size_t at = 0; at < image.size(); at += 5) {
    std::string damaged = image;
    damaged[at] ^= 0x84;
    try {
      const Cubin cubin(damaged, "damaged");
      cubin.info("report");
      cubin.link("report");
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace warpglass
