// What the parts of warpglass._core share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <future>

#include "jobs.h"

namespace warpglass::bindings {

namespace nb = nanobind;

using Triple = std::array<uint32_t, 3>;

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Throws InputError for a shape that CUDA would not launch.
void set_shape(LaunchShape& shape, const std::string& kernel, const Triple& grid, const Triple& block,
               const std::optional<Triple>& cluster, uint32_t shared_bytes, bool cooperative);

// Only the calling thread can run Python's signal handlers, so it watches while another does the job.
template <class Job>
auto run_interruptibly(const Job& job) {
  struct Interrupted {};
  std::atomic<bool> interrupted = false;
  const Checkpoint checkpoint = [&] {
    if (interrupted.load(std::memory_order_relaxed)) throw Interrupted();
  };
  auto result = std::async(std::launch::async, job, checkpoint);
  for (;;) {
    {
      const nb::gil_scoped_release release;
      if (interrupted) result.wait();
      if (result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready) break;
    }
    interrupted = PyErr_CheckSignals() != 0;
  }
  if (interrupted) throw nb::python_error();
  return result.get();
}

void bind_live_gpu(nb::module_& module);

}  // namespace warpglass::bindings
