// warpglass._core, which only python/warpglass/_api uses. Its types are in _core.pyi.
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "binding_support.h"
#include "gpu/gpu_file.h"
#include "launch/cubin.h"
#include "launch/source_places.h"

namespace warpglass::bindings {
namespace {

Dim3 to_dim3(const Triple& size) { return {size[0], size[1], size[2]}; }

std::optional<Triple> to_triple(const std::optional<Dim3>& size) {
  return size ? std::optional(Triple{size->x, size->y, size->z}) : std::nullopt;
}

void raise_as(const char* class_name, const std::exception& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
  PyErr_SetObject(nb::module_::import_("warpglass.errors").attr(class_name).ptr(), message.ptr());
}

void translate_exception(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise_as("InputError", error);
  } catch (const KernelError& error) {
    raise_as("KernelError", error);
  }
}

void bind_simulation(nb::module_& module) {
  nb::class_<JobOptions>(module, "JobOptions")
      .def(nb::init<std::optional<std::string>, std::vector<std::string>, int, std::vector<std::string>>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<StudyRequest>(module, "StudyRequest").def(nb::init<bool, bool, bool>());
  nb::class_<Report>(module, "Report")
      .def_ro("advice", &Report::advice)
      .def_ro("json", &Report::json)
      .def_ro("warnings", &Report::warnings)
      .def_prop_ro("printed",
                   [](const Report& report) { return nb::bytes(report.printed.data(), report.printed.size()); })
      .def_ro("copied_bytes", &Report::copied_bytes);
  module.def(
      "simulate",
      [](const nb::bytes& input, const std::string& kernels, bool cold, std::optional<bool> reuse,
         const std::optional<std::string>& launch_mode, const StudyRequest& study, const JobOptions& options) {
        const Path path = view_of(input);
        return run_interruptibly([&](const Checkpoint& check) {
          return simulate_path(path, kernels, cold, reuse, launch_mode, study, options, check);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

void bind_check(nb::module_& module) {
  nb::class_<CheckRequest>(module, "CheckRequest").def(nb::init<uint64_t, std::vector<std::string>>());
  nb::class_<check::CheckSummary>(module, "CheckSummary")
      .def_ro("json", &check::CheckSummary::json)
      .def_ro("text", &check::CheckSummary::text);
  module.def("check_path", [](const nb::bytes& input, const std::string& kernels, const CheckRequest& request,
                              const JobOptions& options) {
    const Path path = view_of(input);
    return run_interruptibly(
        [&](const Checkpoint& checkpoint) { return check_path(path, kernels, request, options, checkpoint); });
  });
  module.def("check_snapshot", [](const Snapshot& snapshot, const CheckRequest& request, const JobOptions& options) {
    return run_interruptibly(
        [&](const Checkpoint& checkpoint) { return check_snapshot(snapshot, request, options, checkpoint); });
  });
}

void bind_cubin(nb::module_& module) {
  nb::class_<KernelInfo>(module, "KernelInfo")
      .def_ro("registers", &KernelInfo::registers)
      .def_ro("local_bytes", &KernelInfo::local_bytes)
      .def_ro("parameter_bytes", &KernelInfo::parameter_bytes)
      .def_prop_ro("required_block", [](const KernelInfo& info) { return to_triple(info.required_block); })
      .def_prop_ro("required_cluster", [](const KernelInfo& info) { return to_triple(info.required_cluster); })
      .def_prop_ro("parameters", [](const KernelInfo& info) {
        std::vector<std::pair<uint32_t, uint32_t>> places;
        places.reserve(info.parameters.size());
        for (const KernelParameter& parameter : info.parameters) places.emplace_back(parameter.offset, parameter.bytes);
        return places;
      });
  nb::class_<Cubin>(module, "Cubin")
      .def("__init__", [](Cubin* cubin, const nb::bytes& image,
                          const std::string& source) { new (cubin) Cubin(std::string(view_of(image)), source); })
      .def("kernel_names", &Cubin::kernel_names)
      .def("info", [](const Cubin& cubin, const std::string& kernel) { return cubin.info(kernel); })
      .def("snapshot", [](const Cubin& cubin, const std::string& kernel) {
        const nb::gil_scoped_release release;
        return snapshot_of(cubin, kernel);
      });
}

std::vector<Region>::iterator region_from(Snapshot& snapshot, Address address) {
  return std::partition_point(snapshot.regions.begin(), snapshot.regions.end(),
                              [&](const Region& region) { return region.address < address; });
}

void bind_snapshot(nb::module_& module) {
  nb::class_<Snapshot>(module, "Snapshot")
      .def("copy", [](const Snapshot& snapshot) { return snapshot; })
      .def(
          "set_shape",
          [](Snapshot& snapshot, const Triple& grid, const Triple& block, const std::optional<Triple>& cluster,
             uint32_t shared_bytes, bool cooperative) {
            set_shape(snapshot.header.shape, snapshot.header.kernel, grid, block, cluster, shared_bytes, cooperative);
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("set_parameters", [](Snapshot& snapshot, const nb::bytes& values) { snapshot.parameters = view_of(values); })
      .def("add_region",
           [](Snapshot& snapshot, Address address, const nb::bytes& content, bool from_host) {
             const AddressRange range = {address, content.size()};
             snapshot.regions.insert(region_from(snapshot, address), {range, false, Buffer(view_of(content))});
             if (from_host) snapshot.header.host_copies.push_back(range);
           })
      .def("region",
           [](Snapshot& snapshot, Address address) {
             const Buffer& content =
                 snapshot.regions.at(region_from(snapshot, address) - snapshot.regions.begin()).content;
             return nb::bytes(content.data(), content.size());
           })
      .def("with_source_lines", [](const Snapshot& snapshot,
                                   const std::string& message) { return with_source_lines(message, snapshot.header); })
      .def("run",
           [](Snapshot& snapshot, const StudyRequest& study, const JobOptions& options) {
             return run_interruptibly(
                 [&](const Checkpoint& check) { return emulate_and_time(snapshot, study, options, check); });
           })
      .def("save", [](const Snapshot& snapshot, const nb::bytes& folder) {
        const Path path = view_of(folder);
        const nb::gil_scoped_release release;
        write_snapshot(path, snapshot);
      });
}

}  // namespace

void set_shape(LaunchShape& shape, const std::string& kernel, const Triple& grid, const Triple& block,
               const std::optional<Triple>& cluster, uint32_t shared_bytes, bool cooperative) {
  shape.grid = to_dim3(grid);
  shape.block = to_dim3(block);
  if (cluster) shape.cluster = to_dim3(*cluster);
  shape.dynamic_shared_bytes = shared_bytes;
  shape.cooperative = cooperative;
  shape.validate(demangle(kernel));
}

}  // namespace warpglass::bindings

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace warpglass;
  nanobind::set_leak_warnings(false);  // PyTorch keeps operators, and the kernels that they hold, past the end
  nanobind::register_exception_translator(bindings::translate_exception);
  module.def("available_cores", available_cores);
  module.def("preset_names", preset_names);
  module.def("demangle", demangle);
  bindings::bind_simulation(module);
  bindings::bind_cubin(module);
  bindings::bind_snapshot(module);
  bindings::bind_check(module);
  bindings::bind_live_gpu(module);
}
