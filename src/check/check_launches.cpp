#include "check/check_launches.h"

#include <atomic>
#include <mutex>

#include "base/thread_pool.h"
#include "run/launch_filter.h"

namespace warpglass {

void check_launches(const std::vector<LaunchInput>& launches, const GpuConfig& gpu, const CheckRunOptions& options,
                    check::CheckReport& report) {
  for (const LaunchInput& input : launches) {
    if (!input.is_snapshot())
      throw InputError("{} is a trace; only a snapshot or a capture can be checked", input.label);
    if (input.is_lean()) input.load_snapshot();  // which says what is lacking
  }
  const std::vector<size_t> chosen = choose_launches(launches, options.kernels);
  std::vector<check::LaunchFindings> found(chosen.size());
  std::atomic<size_t> next = 0, finished = 0;
  std::mutex mutex;
  check::CheckOptions each = options.launch;
  each.progress = [&](double fraction) {
    const std::lock_guard lock(mutex);
    if (options.progress)
      options.progress((static_cast<double>(finished) + fraction) / static_cast<double>(chosen.size()));
  };
  const auto check_one = [&](size_t turn) {
    const LaunchInput& input = launches[chosen[turn]];
    const auto fail = [&](const std::exception& error, bool is_bad_input) {
      if (!options.on_failure) throw;
      const std::lock_guard lock(mutex);
      options.on_failure(input.naming_it(error.what()), is_bad_input);
      found[turn].gaps.emplace_back("launches that could not be emulated");
    };
    try {
      found[turn] = check::check_launch(input.load_snapshot, gpu, each);
    } catch (const KernelError& error) {
      fail(error, false);
    } catch (const InputError& error) {
      fail(error, true);
    }
  };
  ThreadPool(std::min<int>(options.threads, chosen.size())).for_each(options.threads, [&](size_t, int) {
    for (size_t turn = next++; turn < chosen.size(); turn = next++, ++finished) check_one(turn);
  });
  for (size_t turn = 0; turn < chosen.size(); ++turn) report.add(chosen[turn], std::move(found[turn]));
}

}  // namespace warpglass
