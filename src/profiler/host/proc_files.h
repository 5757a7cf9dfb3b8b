#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Linux's accounting files. A process may end at any moment, so what is unreadable is absent, not an error.
namespace warpglass::profiler {

struct CpuTicks {
  uint64_t user = 0;  // with nice
  uint64_t system = 0;
  uint64_t iowait = 0;
  uint64_t idle = 0;
  uint64_t total = 0;
};

struct MachineMemory {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t available = 0;
  uint64_t buffers = 0;
  uint64_t cached = 0;
};

struct ProcessStatus {
  std::string name;
  uint32_t parent = 0;
  uint64_t user_ticks = 0;
  uint64_t system_ticks = 0;
  uint64_t start_ticks = 0;  // tells a process from a later one with the same number
  uint64_t iowait_ticks = 0;
};

// Whether the kernel counts a process's iowait. One before 5.14 does not say.
enum class DelayAccounting { off, on, unknown };

struct ProcessMemory {
  uint64_t virtual_bytes = 0;
  uint64_t resident_bytes = 0;
  uint64_t shared_bytes = 0;
};

struct IoBytes {
  uint64_t read = 0;
  uint64_t written = 0;
};

struct QueueDepth {
  uint32_t reads = 0;
  uint32_t writes = 0;
};

std::optional<CpuTicks> read_cpu_ticks();
MachineMemory read_machine_memory();
std::optional<ProcessStatus> parse_process_status(std::string_view stat);
std::optional<ProcessStatus> read_process_status(uint32_t pid);
DelayAccounting read_delay_accounting();
// Nothing where the kernel does not count them, and so reports 0.
std::optional<uint64_t> counted_iowait_ticks(const ProcessStatus& status, DelayAccounting accounting);
std::optional<ProcessMemory> read_process_memory(uint32_t pid);
std::optional<IoBytes> read_process_io(const std::string& folder_in_proc);
std::map<std::string, IoBytes> read_disk_io();
QueueDepth read_queue_depth(const std::string& device);

std::vector<uint32_t> list_processes();  // in increasing order
std::vector<std::string> list_disks();   // without partitions, loop devices and the like

// For counters that the kernel may move backwards.
inline uint64_t growth(uint64_t before, uint64_t after) { return after > before ? after - before : 0; }

}  // namespace warpglass::profiler
