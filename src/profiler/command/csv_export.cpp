#include "profiler/command/csv_export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "profiler/config.h"
#include "profiler/support/frame_file.h"

namespace warpglass::profiler {
namespace {

// The files output_devD_K.csv. File K ends with the sample in which its last launch ends.
class SampleFiles {
 public:
  SampleFiles(const wire::GpuMetricsTrace& trace, const LaunchLog& log, Path folder, const CsvOptions& options)
      : log_(log), folder_(std::move(folder)), options_(options), device_(trace.device_index()) {
    heading_ = fmt::format("{},StartTimestamp,EndTimestamp\n", fmt::join(trace.metric_names(), ","));
    std::copy_if(
        log.launches.begin(), log.launches.end(), std::back_inserter(launches_),
        [&](const LoggedLaunch& launch) { return log.kernels[launch.kernel].device_uuid == trace.device_uuid(); });
    open_next();
  }

  void add(const wire::GpuMetricSample& sample) {
    while (has_next() && sample.start_timestamp_ns() >= last_end_) open_next();
    file_->write(fmt::format("{:.6g},{},{}\n", fmt::join(sample.values(), ","), sample.start_timestamp_ns(),
                             sample.end_timestamp_ns()));
    ++sessions_.back().samples;
  }

  void finish() {
    while (has_next()) open_next();
    file_->commit();
    // An earlier, longer run must not seem to go on.
    for (size_t stale = sessions_.size(); std::filesystem::remove(path_of(stale));) ++stale;
    write_launches();
    if (!options_.log_path.empty()) write_log();
  }

 private:
  struct FileTotals {
    size_t launches = 0;
    size_t samples = 0;
  };

  Path path_of(size_t index) const { return folder_ / fmt::format("output_dev{}_{}.csv", device_, index); }
  bool has_next() const { return sessions_.size() * options_.launches_per_file < launches_.size(); }

  void open_next() {
    if (file_) file_->commit();
    const size_t first = sessions_.size() * options_.launches_per_file;
    const size_t count = std::min<size_t>(options_.launches_per_file, launches_.size() - first);
    for (size_t index = first; index < first + count; ++index) last_end_ = std::max(last_end_, launches_[index].end);
    file_.emplace(path_of(sessions_.size()));
    file_->write(heading_);
    sessions_.push_back({count});
  }

  void write_launches() const {
    AtomicFile names(folder_ / fmt::format("kernel_names_dev{}.txt", device_));
    AtomicFile times(folder_ / fmt::format("kernel_times_dev{}.csv", device_));
    times.write("Index,StartTimestamp,EndTimestamp,Graph,Call\n");
    for (size_t index = 0; index < launches_.size(); ++index) {
      const LoggedLaunch& launch = launches_[index];
      names.write(fmt::format("{},{}\n", index, log_.kernels[launch.kernel].name));
      times.write(fmt::format("{},{},{},{},{}\n", index, launch.start, launch.end, launch.graph, launch.call));
    }
    names.commit();
    times.commit();
  }

  void write_log() const {
    const Path path = with_device(options_.log_path, device_);
    const bool append = !options_.truncate_log && std::filesystem::exists(path);
    std::string text = append ? read_file(path) : "session,device,kernels_in_session,line\n";
    for (size_t index = 0; index < sessions_.size(); ++index) {
      text += fmt::format("{},{},{},\"{} samples in {}\"\n", index, device_, sessions_[index].launches,
                          sessions_[index].samples, path_of(index).filename().string());
    }
    write_file(path, text);
  }

  const LaunchLog& log_;
  Path folder_;
  const CsvOptions& options_;
  int device_;
  std::string heading_;
  std::vector<LoggedLaunch> launches_;
  std::vector<FileTotals> sessions_;
  std::optional<AtomicFile> file_;
  uint64_t last_end_ = 0;
};

}  // namespace

void export_csv(const Path& gpu_file, const LaunchLog& log, const Path& folder, const CsvOptions& options) {
  std::optional<SampleFiles> files;
  wire::GpuMetricsTrace trace;
  read_frames(gpu_file, trace, [&] {
    if (!files) files.emplace(trace, log, folder, options);
    for (const wire::GpuMetricSample& sample : trace.samples()) files->add(sample);
  });
  if (files) files->finish();
}

}  // namespace warpglass::profiler
