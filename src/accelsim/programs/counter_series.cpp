#include "accelsim/programs/counter_series.h"

#include <fmt/format.h>

#include <cstring>
#include <ctime>
#include <utility>

#include "accelsim/programs/cache_statistics.h"
#include "base/error.h"

#ifdef WARPGLASS_HAS_ZLIB
#include <zlib.h>
#endif

namespace warpglass::accelsim {
namespace {

// Rows reach the disk in pieces of about this size, or sooner.
constexpr size_t kPieceBytes = 256 << 10;
constexpr double kLongestUnsavedSeconds = 1;

#ifdef WARPGLASS_HAS_ZLIB
constexpr const char* kSeriesSuffix = ".csv.gz";
gzFile open_new(const char* name) {
  gzFile file = gzopen(name, "wbx1");
  if (file != nullptr) gzbuffer(file, 4 * kPieceBytes);
  return file;
}
// Each piece is a whole gzip member, written in one call, so a kill leaves a file that strict readers take too.
bool write_all(gzFile file, std::string_view text) {
  return gzfwrite(text.data(), text.size(), 1, file) == 1 && gzflush(file, Z_FINISH) == Z_OK;
}
bool close_whole(gzFile file) { return gzclose(file) == Z_OK; }
#else
constexpr const char* kSeriesSuffix = ".csv";
std::FILE* open_new(const char* name) { return std::fopen(name, "wx"); }
bool write_all(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), text.size(), 1, file) == 1 && std::fflush(file) == 0;
}
bool close_whole(std::FILE* file) { return std::fclose(file) == 0; }
#endif

// Calls visit(value, name) for each column that counts something; name() makes its title.
template <class Visit>
void for_each_column(const ChipCounters& chip, const Visit& visit) {
  const auto each = [&](const std::vector<Counters>& units, const char* title, const auto& value_of) {
    for (size_t unit = 0; unit < units.size(); ++unit)
      visit(value_of(units[unit]), [&] { return title + std::to_string(unit); });
  };
  const auto each_cache = [&](const std::vector<Counters>& units, const char* title, const auto& statistics_of) {
    for (size_t unit = 0; unit < units.size(); ++unit) {
      for (const AccessStatistics& access : statistics_of(units[unit])) {
        const auto name = [&](const char* status) {
          return fmt::format("{}_{:03}_{}_{}", title, unit, access.type, status);
        };
        visit(access.hits, [&] { return name("HIT"); });
        visit(access.total - access.hits, [&] { return name("MISS"); });
      }
    }
  };
  const auto counter = [](Counter which) { return [which](const Counters& counters) { return counters[which]; }; };
  each(chip.sms, "m_num_sim_winsn_", counter(Counter::instructions));
  each_cache(chip.sms, "L1D", l1_statistics);
  each_cache(chip.slices, "L2_bank", l2_statistics);
  each(chip.channels, "dram_reads_per_mc_", counter(Counter::dram_read_sectors));
  each(chip.channels, "dram_writes_per_mc_", counter(Counter::dram_write_sectors));
  each(chip.gpcs, "LRC_gpc_merged_sectors_", counter(Counter::merged_sectors));
}

}  // namespace

class CounterSeries::File {
 public:
  // Runs that start in the same second and folder each get a file of their own.
  File() {
    char time[32];
    const std::time_t now = std::time(nullptr);
    std::strftime(time, sizeof time, "%Y-%m-%d_%H-%M-%S", std::localtime(&now));
    for (int attempt = 1; handle_ == nullptr; ++attempt) {
      name_ = fmt::format("perf_counter_{}{}{}", time, attempt > 1 ? fmt::format("_{}", attempt) : "", kSeriesSuffix);
      handle_ = open_new(name_.c_str());
      require(handle_ != nullptr || errno == EEXIST);
    }
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (handle_ != nullptr) close_whole(handle_);
  }

  void write(std::string_view text) { require(write_all(handle_, text)); }
  void close() { require(close_whole(std::exchange(handle_, nullptr))); }

 private:
  void require(bool worked) const {
    if (!worked)
      throw InputError("cannot write {}: {} (-gpgpu_runtime_stat 0 turns it off)", name_, std::strerror(errno));
  }

  std::string name_;
  decltype(open_new("")) handle_ = nullptr;
};

CounterSeries::CounterSeries(const GpuConfig& gpu) : gpu_(gpu) {}
CounterSeries::~CounterSeries() = default;

void CounterSeries::add_row(const SeriesMoment& moment, const ChipCounters& now) {
  const bool is_first = !file_;
  if (is_first) {
    file_ = std::make_unique<File>();
    text_ = "gpu_sim_cycle,gpu_tot_sim_cycle,gpu_tot_sim_insn,wall_clock_ms,occupancy";
    for_each_column(now, [&](uint64_t, const auto& name) { text_ += ',' + name(); });
    text_ += '\n';
  }
  text_ += fmt::format("{},{},{},{:.0f},{:.4f}", moment.kernel_cycle, moment.total_cycle, moment.thread_instructions,
                       1000 * moment.wall_seconds, occupancy_of(now.total - at_last_end_, gpu_.sm.warps));
  for_each_column(now, [&](uint64_t value, const auto&) {
    const fmt::format_int digits(value);
    text_.append(1, ',').append(digits.data(), digits.size());
  });
  text_ += '\n';
  last_row_ = now.total;
  if (is_first || text_.size() >= kPieceBytes || moment.wall_seconds >= saved_at_seconds_ + kLongestUnsavedSeconds) {
    save_rows();
    saved_at_seconds_ = moment.wall_seconds;
  }
}

void CounterSeries::save_rows() {
  if (!text_.empty()) file_->write(text_);
  text_.clear();
}

void CounterSeries::end_launch() {
  at_last_end_ = last_row_;
  save_rows();
}

void CounterSeries::close() {
  save_rows();
  if (file_) file_->close();
}

}  // namespace warpglass::accelsim
