#include "profiler/gpu/backend.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {
namespace {

[[noreturn]] void refuse() {
  throw Unavailable("this build has no CUDA support; install the CUDA toolkit (12.6 or later) and build again");
}

}  // namespace

std::unique_ptr<CounterSource> open_counter_source(const cupti_profiler::ProfilerConfig&) { refuse(); }
int count_gpus() { refuse(); }
std::string chip_of(int) { refuse(); }
std::vector<MetricDescription> describe_metrics(const std::string&) { refuse(); }
void check_metrics(const std::string&, const std::vector<std::string>&) { refuse(); }
std::shared_ptr<StreamTimer> open_stream_timer(void*) { refuse(); }
void* create_stream() { refuse(); }
void destroy_stream(void*) { refuse(); }

}  // namespace warpglass::profiler
