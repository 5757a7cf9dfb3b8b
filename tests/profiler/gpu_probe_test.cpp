#include <thread>

#include "base/text.h"
#include "profiler/command/burst_driver.h"
#include "profiler/command/csv_export.h"
#include "scripted_gpu.h"
#include "support/errors.h"

namespace warpglass::profiler {
namespace {

wire::GpuMetricsTrace all_frames(const Path& file) {
  wire::GpuMetricsTrace frame;
  wire::GpuMetricsTrace all;
  read_frames(file, frame, [&] { all.MergeFrom(frame); });
  return all;
}

TEST(GpuProbe, CountsTheSamplesThatAGapWouldHaveHeld) {
  const TemporaryFolder folder;
  ScriptedProbe scripted({{0, 0}, second_number(0), second_number(1), second_number(5)}, folder.path() / "gpu.pb");
  scripted.probe.start();
  scripted.probe.stop();
  const wire::GpuMetricsTrace trace = all_frames(folder.path() / "gpu.pb");
  EXPECT_EQ(trace.lost_samples(), 3);
  ASSERT_EQ(trace.samples_size(), 3);
  EXPECT_EQ(trace.samples(2).values(0), 5);
  EXPECT_EQ(trace.device_index(), 1);
}

TEST(GpuProbe, CountsWhatWasLostBeforeTheFirstSample) {
  const TemporaryFolder folder;
  const uint64_t late = 100 * kSecond + kSecond / 2;
  ScriptedProbe scripted({{late, late}, second_number(101)}, folder.path() / "gpu.pb");
  scripted.probe.start();
  scripted.probe.stop();
  EXPECT_NEAR(all_frames(folder.path() / "gpu.pb").lost_samples(), 100, 10);
}

TEST(GpuProbe, KeepsSamplesForDrainingWhenItHasNoFile) {
  ScriptedProbe scripted({second_number(0), second_number(1)}, {});
  scripted.probe.start();
  scripted.probe.stop();
  const std::vector<cupti_profiler::SamplerRange> ranges = scripted.probe.drain();
  ASSERT_EQ(ranges.size(), 2);
  EXPECT_EQ(ranges[1].rangeIndex, 1);
  EXPECT_THAT(ranges[1].metricValues, testing::ElementsAre(1, 1234567));
  EXPECT_THAT(scripted.probe.drain(), testing::IsEmpty());
}

TEST(GpuProbe, RefusesToStartUnconfigured) {
  EXPECT_THAT(input_error_of([] { cupti_profiler::GpuProfiler().Start(); }), HasSubstr("not configured"));
}

TEST(Bursts, ALaunchAsksForOneAndTheGateOpensForGoodWhenTheSamplerEnds) {
  const TemporaryFolder folder;
  ScriptedProbe scripted({second_number(0)}, {});
  scripted.probe.start_paused();
  BurstDriver driver(folder.path(), {&scripted.probe});
  LaunchGate gate(folder.path() / kGateFile, LaunchGate::Role::launcher);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(scripted.gpu->starts, 0);
  EXPECT_TRUE(gate.pass());
  EXPECT_GE(scripted.gpu->starts, 1);
  driver.finish();
  EXPECT_FALSE(gate.pass());
  EXPECT_EQ(scripted.probe.drain().size(), scripted.gpu->starts);
}

TEST(Csv, SplitsTheSamplesOfOneDeviceAfterEverySoManyLaunches) {
  const TemporaryFolder temporary;
  const Path& folder = temporary.path();
  ScriptedProbe scripted({second_number(0), second_number(1), second_number(2), second_number(3)}, folder / "gpu.pb");
  scripted.probe.start();
  scripted.probe.stop();
  const auto at = [&](uint64_t tenths) { return scripted.gpu->origin + tenths * kSecond / 10; };
  const auto launch = [&](uint64_t tenths, int kernel) {
    return fmt::format("{}\t{}\t{}\t7\t0\t1\n", at(tenths), at(tenths + 1), kernel);
  };
  write_file(folder / "1-0.launches",
             "#launches\t1\n#kernel\t0\tabc\t1,1,1\t32,1,1\tmine\n#kernel\t1\tdef\t1,1,1\t32,1,1\telsewhere\n" +
                 launch(2, 0) + launch(4, 1) + launch(25, 0) + launch(32, 0) + "123\t456\t0\t7\t0\t1");
  write_file(folder / "output_dev1_2.csv", "from an earlier run");

  export_csv(folder / "gpu.pb", read_launch_logs(folder), folder, {2, folder / "log.csv"});
  const std::string heading = "first.sum,second.sum,StartTimestamp,EndTimestamp\n";
  EXPECT_EQ(split(trim(read_file(folder / "output_dev1_0.csv")), '\n').size(), 4);
  EXPECT_EQ(read_file(folder / "output_dev1_1.csv"), heading + fmt::format("3,1.23457e+06,{},{}\n", at(30), at(40)));
  EXPECT_FALSE(std::filesystem::exists(folder / "output_dev1_2.csv"));
  EXPECT_EQ(read_file(folder / "kernel_names_dev1.txt"), "0,mine\n1,mine\n2,mine\n");
  EXPECT_THAT(read_file(folder / "log_dev1.csv"),
              HasSubstr("session,device,kernels_in_session,line\n0,1,2,\"3 samples"));
}

}  // namespace
}  // namespace warpglass::profiler
