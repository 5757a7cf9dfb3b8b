#include "capture/selection.h"

#include "support/errors.h"

namespace warpglass {
namespace {

using testing::ElementsAre;

constexpr const char* kGemm = "_ZN3lib4gemmIfEEvPT_";  // void lib::gemm<float>(float*)

class SelectionTest : public testing::Test {
 protected:
  // Three steps, each in the NVTX range "step": a copy, then a GEMM and a softmax in the layer "block.attention".
  std::vector<int> chosen() {
    selection.emplace(settings);
    Marks marks(settings.starts_on.value_or(true));
    std::vector<int> numbers;
    const auto launch = [&](const char* kernel) {
      if (selection->consider(kernel, marks.scope()) == nullptr) numbers.push_back(selection->launches_seen());
      if (exhausted_at == 0 && selection->exhausted()) exhausted_at = selection->launches_seen();
    };
    for (int step = 1; step <= 3; ++step) {
      marks.set_profiling(step == 2);
      const uint64_t range = marks.open({Mark::Kind::nvtx, "step"});
      launch("copy");
      const uint64_t layer = marks.open({Mark::Kind::layer, "block.attention"});
      launch(kGemm);
      launch("softmax");
      marks.close(layer);
      marks.close(range);
    }
    return numbers;
  }

  CaptureSettings settings;
  std::optional<Selection> selection;
  uint64_t exhausted_at = 0;
};

TEST_F(SelectionTest, ACopyIsChosenBetweenTwoChosenLaunchesAndTakesNoNumber) {
  settings.launches = "2-3";
  selection.emplace(settings);
  std::vector<bool> copies;
  for (int launch = 1; launch <= 4; ++launch) {
    selection->consider("softmax", {});
    copies.push_back(selection->consider_other_work({}) == nullptr);
  }
  EXPECT_THAT(copies, ElementsAre(false, true, false, false));
}

TEST_F(SelectionTest, AFilterOnKernelsLeavesCopiesOut) {
  settings.kernels = {"gemm"};
  EXPECT_STREQ(Selection(settings).consider_other_work({}), "only kernels were chosen");
}

TEST_F(SelectionTest, PyTorchsOwnNamesPassNoFilter) {
  settings.layers = {"*"};
  const Scope scope = {{{Mark::Kind::torch_module, "encoder"}, {Mark::Kind::torch_operator, "aten::mm()"}}};
  EXPECT_STREQ(Selection(settings).consider(kGemm, scope), "outside the chosen layers");
}

TEST_F(SelectionTest, ByNumber) {
  settings.launches = "2, 5-6";
  EXPECT_THAT(chosen(), ElementsAre(2, 5, 6));
  EXPECT_EQ(exhausted_at, 6);
}

TEST_F(SelectionTest, ByDemangledNameAndCall) {
  settings.kernels = {"gemm<float>", "s*max"};
  settings.calls = "3-";
  EXPECT_THAT(chosen(), ElementsAre(8, 9));
}

TEST_F(SelectionTest, ByCallOfALayer) {
  settings.layers = {"*.attention"};
  settings.calls = "2";
  EXPECT_THAT(chosen(), ElementsAre(5, 6));
  EXPECT_EQ(exhausted_at, 8);
}

TEST_F(SelectionTest, ByCallOfAnNvtxRange) {
  settings.nvtx_ranges = {"step"};
  settings.calls = "3";
  EXPECT_THAT(chosen(), ElementsAre(7, 8, 9));
}

TEST_F(SelectionTest, ByTheProfilersRangeAndWithTheSwitchOff) {
  settings.profiler_range = true;
  settings.starts_on = false;
  EXPECT_THAT(chosen(), ElementsAre(5, 6));
}

TEST_F(SelectionTest, TheTracersPatternsMatchWholeMangledNames) {
  settings.tracer_filter = "1  4-0@.*gemm.*,soft @lib";
  EXPECT_THAT(chosen(), ElementsAre(1, 5, 8));
}

TEST_F(SelectionTest, NamesThatMatchedNothingGetSuggestions) {
  settings.kernels = {"gemn", "copy"};
  settings.nvtx_ranges = {"stpe"};
  EXPECT_THAT(chosen(), ElementsAre());
  EXPECT_THAT(selection->hints(), ElementsAre(HasSubstr("'gemn'; did you mean 'gemm'"), HasSubstr("'stpe'")));
}

TEST_F(SelectionTest, BadFiltersAreNamed) {
  for (const char* const text : {"0", "5-3", "x", "1,,2", "-4"})
    EXPECT_THAT(input_error_of([&] { parse_number_ranges(text, "--calls"); }), HasSubstr("--calls: '")) << text;
  EXPECT_THAT(input_error_of([] { TracerFilter("@("); }), HasSubstr("not a regular expression"));
  EXPECT_THAT(input_error_of([] { parse_byte_size("5 furlongs", "--max-size"); }), HasSubstr("not a size"));
  EXPECT_EQ(parse_byte_size("1.5 gib", ""), 3 << 29);
}

TEST(MarksTest, TheInnermostLayerNamesALaunchAndElseAnNvtxRange) {
  Marks marks(true);
  marks.open({Mark::Kind::nvtx, "step"});
  marks.open({Mark::Kind::library_nvtx, "cub::sort"});
  EXPECT_EQ(marks.scope().tag(), "step");
  marks.open({Mark::Kind::layer, "outer"});
  const uint64_t inner = marks.open({Mark::Kind::layer, "inner"});
  marks.open({Mark::Kind::nvtx, "later"});
  EXPECT_EQ(marks.scope().tag(), "inner");
  marks.close(inner);
  EXPECT_EQ(marks.scope().tag(), "outer");
}

TEST(MarksTest, AReplayIsOneMoreCallOfTheRecordedLayers) {
  Marks marks(false);
  const uint64_t id = marks.open({Mark::Kind::layer, "mlp"});
  const std::vector<Mark> recorded = marks.scope().marks;
  marks.close(id);
  for (const uint64_t call : {2, 3}) {
    const std::vector<Scope> scopes = marks.replay_scopes({recorded, {}, recorded});
    EXPECT_EQ(scopes[0].marks[0].call, call);
    EXPECT_EQ(scopes[1].tag(), "");
    EXPECT_EQ(scopes[2].marks[0].call, call);
  }
}

}  // namespace
}  // namespace warpglass
