#include <gmock/gmock.h>

#include "base/error.h"
#include "report/run_energy.h"
#include "running.h"

namespace warpglass {
namespace {

// No event costs anything, the board idles at 100 W, and the voltage follows the clock in full.
GpuConfig metered_gpu(const Settings& settings) {
  GpuConfig gpu = program_gpu();
  for (Parameter* const parameter : gpu.parameters()) {
    if (std::string_view(parameter->unit()) == "pJ") parameter->set("0");
  }
  Settings all = {"power.board_idle=100",         "power.chip_idle=0",       "power.reference_clock=1000",
                  "power.voltage_slope=1",        "power.least_voltage=0.1", "power.typical_toggle_rate=0.25",
                  "power.zero_product_saving=0.5"};
  all.insert(all.end(), settings.begin(), settings.end());
  for (const std::string& setting : all)
    gpu.at(setting.substr(0, setting.find('='))).set(setting.substr(setting.find('=') + 1));
  return gpu;
}

class Metering : public Running {
 protected:
  RunResult meter(const Settings& settings, const RunOptions& options = {}) const {
    return simulate_workload(input, metered_gpu(settings), options);
  }

  double picojoules(Component component, const Settings& settings, std::optional<OperandStatistics> operands = {}) {
    RunResult result = meter(settings);
    result.kernels[0].header.operands = operands;
    return run_energy(result)[component] * 1e12;
  }

  static double mean_watts(const RunResult& result) {
    const Total total = run_total(result);
    return watts(total.joules, total.nanoseconds);
  }

  const TestKernel adder_ = {.code = repeated("FADD R0, R1, R2", 1000)};
  const TestKernel multiplier_ = {.code = repeated("HGMMA.64x256x16.F32 R24, gdesc[UR4], R24", 10),
                                  .shape = {.block = {128}, .registers = 200}};
};

TEST_F(Metering, AnInstructionCostsTheSameOnASlowerPipe) {
  add(adder_);
  for (const char* const interval : {"pipe.fp32_interval=1", "pipe.fp32_interval=4"})
    EXPECT_NEAR(picojoules(Component::fp32, {"power.fp32=3", interval}), 3000, 5);
}

TEST_F(Metering, TheCostOfDataFollowsTheToggleRate) {
  add(adder_);
  const Settings costs = {"power.fp32=1", "power.fp32_data=10"};
  EXPECT_NEAR(picojoules(Component::fp32, costs, OperandStatistics{0, 1}), 1000, 5);
  EXPECT_NEAR(picojoules(Component::fp32, costs, OperandStatistics{0.5, 0}), 11000, 20);
  EXPECT_NEAR(picojoules(Component::fp32, costs), 6000, 10);
}

TEST_F(Metering, AProductCostsTheSameAtAnyRateAndLessWithZeros) {
  add(multiplier_);
  constexpr double kProducts = 10.0 * 64 * 256 * 16;
  for (const char* const rate : {"tensor.rate=2048", "tensor.rate=4096"})
    EXPECT_NEAR(picojoules(Component::tensor, {"power.tensor=1", "power.mma_registers=9", rate}), kProducts, 1);
  EXPECT_NEAR(picojoules(Component::tensor, {"power.tensor_data=1"}, OperandStatistics{0.5, 0.5}), 0.75 * kProducts, 1);
}

TEST_F(Metering, HalfTheClockQuartersAllButDram) {
  add(streamer(false, kData, 8, 20));
  const auto at = [&](Component component, const char* clock) {
    return picojoules(component, {"power.l2_sector=1", "power.dram_read=1", clock});
  };
  EXPECT_NEAR(at(Component::l2, "chip.sm_clock=500") / at(Component::l2, "chip.sm_clock=1000"), 0.25, 1e-9);
  EXPECT_NEAR(at(Component::dram, "chip.sm_clock=500"), 8 * 20 * 4, 1e-6);
}

TEST(IdlePower, GrowsWithTheSmsAndWithL2) {
  const auto idle = [](const char* change) {
    GpuConfig gpu = metered_gpu({"power.chip_idle=100", "power.sm_area=0.5", "power.l2_area=0.25", "chip.sms=100",
                                 "power.reference_sms=100", "l2.size=10", "power.reference_l2_size=10", change});
    return idle_watts(gpu);
  };
  EXPECT_DOUBLE_EQ(idle("chip.sms=100"), 200);
  EXPECT_DOUBLE_EQ(idle("chip.sms=200"), 250);
  EXPECT_DOUBLE_EQ(idle("l2.size=20"), 225);
}

TEST_F(Metering, LaunchesSideBySidePayIdlePowerOnce) {
  add(sleeper(9000));
  add(sleeper(9000), {.stream = 1});
  const RunResult result = meter({});
  EXPECT_NEAR(mean_watts(result), 100, 1e-9);
  EXPECT_NEAR(run_energy(result).total(), run_total(result).joules, 1e-15);
}

TEST_F(Metering, ThePowerCurveHoldsAllTheEnergy) {
  add(adder_);
  add(adder_, {.stream = 1});
  add(sleeper(3000), {.after = {{0}}});
  const RunResult result = meter({"power.fp32=50000", "power.launch=1e7"}, {.simulation = {.sample_interval_ns = 200}});
  const std::vector<PowerStep> curve = power_curve(result);
  double joules = 0;
  for (size_t step = 1; step < curve.size(); ++step)
    joules += curve[step - 1].watts * (curve[step].start_ns - curve[step - 1].start_ns) / 1e9;
  EXPECT_GT(curve.size(), 20);
  EXPECT_NEAR(joules / run_total(result).joules, 1, 1e-3);
}

TEST_F(Metering, TheGovernorLowersTheClockUntilTheLimitHolds) {
  add(adder_);
  const Settings costs = {"power.fp32=2e5"};
  const RunResult burst = meter(costs);
  const double added = mean_watts(burst) - 100;
  // Power falls with the cube of the clock here.
  const Settings limited = {costs[0], fmt::format("chip.power_limit={}", 100 + added / 8)};
  const RunResult steady = meter(limited, {.sustained = true});
  EXPECT_NEAR(steady.gpu.chip.sm_clock, 500, 15);
  EXPECT_NEAR(mean_watts(steady) / steady.gpu.chip.power_limit, 1, 0.01);
  EXPECT_NEAR(run_total(steady).nanoseconds / run_total(burst).nanoseconds, 2, 0.1);
  EXPECT_EQ(note_on_power_limit(steady), std::nullopt);
  EXPECT_THAT(note_on_power_limit(meter(limited)).value_or(""), testing::HasSubstr("--sustained"));
}

TEST_F(Metering, ALimitBelowIdlePowerIsSaidToBeOutOfReach) {
  add(adder_);
  EXPECT_THAT(note_on_power_limit(meter({"chip.power_limit=50"}, {.sustained = true})).value_or(""),
              testing::HasSubstr("no clock"));
}

TEST_F(Metering, ARepetitionFindsItsDataInL2AndKeepsTheFullClock) {
  add(streamer(false, kData, 8, 20));
  size_t announced = 0;
  const RunResult steady = meter({}, {.on_result = [&](const KernelResult&) { ++announced; }, .sustained = true});
  EXPECT_EQ(steady.kernels[0].timing.value().counters[Counter::dram_read_sectors], 0);
  EXPECT_EQ(*steady.gpu.chip.sm_clock, 1000);
  EXPECT_EQ(announced, 1);
  EXPECT_THROW(meter({}, {.cold = true, .sustained = true}), InputError);
}

}  // namespace
}  // namespace warpglass
