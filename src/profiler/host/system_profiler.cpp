#include <cupti_profiler/system_profiler.h>
#include <profiler_wire.pb.h>
#include <unistd.h>

#include <cmath>

#include "profiler/host/host_probe.h"
#include "profiler/host/process_set.h"
#include "profiler/support/own_cost.h"

namespace warpglass::profiler {

class SystemSampler {
 public:
  explicit SystemSampler(const cupti_profiler::SystemProfilerConfig& config)
      : processes_(config.Processes, config.discovery), machine_(read_cpu_ticks().value_or(CpuTicks{})) {
    for (const ProcessSet::Process& process : processes_.alive()) {
      used_[process.pid] = {cpu_ns(process.pid), process.status};
    }
  }

  void sample(wire::SystemMetricsTrace& trace, wire::SystemMetricsTrace& header) {
    const uint64_t now = steady_now();
    for (const ProcessSet::Process& gone : processes_.refresh(now)) used_.erase(gone.pid);
    processes_.describe(header);
    sample_machine_cpu(trace, now);
    sample_machine_memory(*trace.add_memory_system_samples(), now);
    for (const ProcessSet::Process& process : processes_.alive()) {
      sample_process_cpu(*trace.add_cpu_process_samples(), process, now);
      sample_process_memory(trace, process.pid, now);
    }
    previous_time_ = now;
  }

 private:
  struct Used {
    uint64_t cpu_ns = 0;
    ProcessStatus status;
    double user_share = 1;
  };

  // The scheduler's clock, which is finer than the 10 ms ticks of /proc. 0 if the kernel does not offer it.
  static uint64_t cpu_ns(uint32_t pid) {
    const uint64_t own = pid == static_cast<uint32_t>(getpid()) ? own_cpu_ns() : 0;
    clockid_t clock = 0;
    return clock_getcpuclockid(static_cast<pid_t>(pid), &clock) == 0 ? growth(own, read_clock(clock)) : 0;
  }

  void sample_machine_cpu(wire::SystemMetricsTrace& trace, uint64_t now) {
    const std::optional<CpuTicks> ticks = read_cpu_ticks();
    if (!ticks || ticks->total <= machine_.total) return;
    const auto percent = [&](uint64_t CpuTicks::*part) {
      return std::min(100.0, 100.0 * growth(machine_.*part, (*ticks).*part) / (ticks->total - machine_.total));
    };
    wire::CPUSystemSample& sample = *trace.add_cpu_system_samples();
    sample.set_timestamp_ns(now);
    sample.set_total_utilization_pct(std::max(0.0, 100 - percent(&CpuTicks::idle) - percent(&CpuTicks::iowait)));
    sample.set_user_pct(percent(&CpuTicks::user));
    sample.set_system_pct(percent(&CpuTicks::system));
    sample.set_iowait_pct(percent(&CpuTicks::iowait));
    machine_ = *ticks;
  }

  static void sample_machine_memory(wire::MemorySystemSample& sample, uint64_t now) {
    const MachineMemory memory = read_machine_memory();
    sample.set_timestamp_ns(now);
    sample.set_total_bytes(memory.total);
    sample.set_used_bytes(growth(memory.free + memory.buffers + memory.cached, memory.total));
    sample.set_available_bytes(memory.available);
    sample.set_buffers_bytes(memory.buffers);
    sample.set_cached_bytes(memory.cached);
  }

  void sample_process_cpu(wire::CPUProcessSample& sample, const ProcessSet::Process& process, uint64_t now) {
    const uint64_t tick_ns = kSecond / sysconf(_SC_CLK_TCK);
    const ProcessStatus& status = process.status;
    uint64_t total_ns = cpu_ns(process.pid);
    if (total_ns == 0) total_ns = (status.user_ticks + status.system_ticks) * tick_ns;

    Used& used = used_[process.pid];
    const uint64_t user_ticks = growth(used.status.user_ticks, status.user_ticks);
    const uint64_t ticks = user_ticks + growth(used.status.system_ticks, status.system_ticks);
    if (ticks != 0) used.user_share = static_cast<double>(user_ticks) / ticks;

    // A descendant is found late, with CPU time already spent. That is paid out at no more than all cores' rate.
    const uint64_t elapsed = std::max<uint64_t>(now - previous_time_, 1);
    const uint64_t spent = std::min(growth(used.cpu_ns, total_ns), elapsed * cores_);
    const double percent = 100.0 * spent / elapsed;
    sample.set_timestamp_ns(now);
    sample.set_pid(process.pid);
    sample.set_user_pct(percent * used.user_share);
    sample.set_system_pct(percent * (1 - used.user_share));
    const std::optional<uint64_t> iowait = counted_iowait_ticks(status, delay_accounting_);
    sample.set_iowait_pct(iowait ? 100.0 * growth(used.status.iowait_ticks, *iowait) * tick_ns / elapsed : NAN);
    used.cpu_ns += spent;
    used.status = status;
  }

  static void sample_process_memory(wire::SystemMetricsTrace& trace, uint32_t pid, uint64_t now) {
    const std::optional<ProcessMemory> memory = read_process_memory(pid);
    if (!memory) return;
    wire::MemoryProcessSample& sample = *trace.add_memory_process_samples();
    sample.set_timestamp_ns(now);
    sample.set_pid(pid);
    sample.set_rss_bytes(memory->resident_bytes);
    sample.set_vms_bytes(memory->virtual_bytes);
    sample.set_shared_bytes(memory->shared_bytes);
  }

  ProcessSet processes_;
  CpuTicks machine_;
  std::map<uint32_t, Used> used_;
  DelayAccounting delay_accounting_ = read_delay_accounting();
  uint64_t cores_ = sysconf(_SC_NPROCESSORS_ONLN);
  uint64_t previous_time_ = steady_now();
};

}  // namespace warpglass::profiler

namespace cupti_profiler {

struct SystemProfiler::State : warpglass::profiler::HostProbe<SystemProfilerConfig, warpglass::wire::SystemMetricsTrace,
                                                              warpglass::profiler::SystemSampler> {};

SystemProfiler::SystemProfiler() : state_(std::make_unique<State>()) {}
SystemProfiler::SystemProfiler(SystemProfiler&&) noexcept = default;
SystemProfiler& SystemProfiler::operator=(SystemProfiler&&) noexcept = default;
SystemProfiler::~SystemProfiler() = default;

void SystemProfiler::Configure(const SystemProfilerConfig& config) { state_->configure(config); }
void SystemProfiler::Start() { state_->start(); }
void SystemProfiler::SignalStop() { state_->signal_stop(); }
void SystemProfiler::Stop() { state_->stop(); }

}  // namespace cupti_profiler
