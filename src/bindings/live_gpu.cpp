// The GPU behind the Triton back end.
#include <nanobind/stl/map.h>

#include "binding_support.h"
#include "emu/tensor/tensor_map_encoding.h"
#include "gpu/gpu_file.h"
#include "gpu/occupancy.h"
#include "gpu/shared_capacity.h"
#include "live/command_link.h"
#include "live/trial.h"

namespace warpglass::bindings {
namespace {

constexpr StreamId kOnlyStream = {0, StreamId::Kind::legacy};

// Python calls one method at a time, except for trials.
class PythonGpu {
 public:
  // Without options, it is the GPU of `warpglass run`.
  PythonGpu(const std::optional<JobOptions>& options, bool times, const CheckRequest& checking) {
    if (options) {
      const GpuConfig config = options->load();
      const RunOptions run = {.threads = options->threads,
                              .on_warning = [this](const std::string& text) { warnings.push_back(text); },
                              .checkpoint = [this] { checkpoint_(); }};
      gpu = std::make_shared<live::LiveGpu>(
          config,
          live::LiveSettings{.threads = options->threads, .times = times, .checked_blocks = checking.most_blocks},
          live::make_own_timekeeper(config, run, times, checking.empty_report()));
    } else {
      gpu = live::connect_to_command();
    }
    gpu->share_host_memory();
  }

  template <class Job>
  auto run(const Job& job) {
    return run_interruptibly([&](const Checkpoint& check) {
      checkpoint_ = check;
      return job();
    });
  }

  std::string launch(const live::KernelCall& call, bool is_programmatic) {
    compute_occupancy(gpu->config(), call.shape);
    const live::LiveGpu::Done done = gpu->launch(call, checkpoint_);
    gpu->order().issue(kOnlyStream, NodeKind::launch, done.save, is_programmatic);
    if (done.fault) std::rethrow_exception(done.fault);
    return done.printed;
  }

  std::shared_ptr<live::LiveGpu> gpu;
  std::vector<std::string> warnings;

 private:
  Checkpoint checkpoint_;
};

live::KernelCall load_kernel(PythonGpu& owner, const nb::bytes& cubin, const std::string& name) {
  // The module's variables lie in the GPU's memory.
  const std::shared_ptr<live::LiveModule> module(
      new live::LiveModule(owner.gpu->memory(), std::string(view_of(cubin)), name),
      [gpu = owner.gpu](const live::LiveModule* last) { delete last; });
  const auto kernel = std::make_shared<KernelInfo>(module->cubin().info(name));
  return {module,
          kernel,
          {.registers = kernel->registers,
           .local_bytes = kernel->local_bytes,
           .static_shared_bytes = kernel->static_shared_bytes}};
}

std::map<std::string, double> properties_of(const PythonGpu& owner) {
  const GpuConfig& gpu = owner.gpu->config();
  const int shared_of_sm = largest_carveout(gpu.l1);
  return {{"sms", gpu.chip.sms},
          {"sm_clock", gpu.chip.sm_clock},
          {"registers", gpu.sm.registers},
          {"warps", gpu.sm.warps},
          {"shared_of_sm", shared_of_sm},
          {"shared_of_block", shared_of_sm - gpu.l1.reserved_shared},
          {"l2_size", gpu.l2.size},
          {"dram_size", gpu.dram.size},
          {"dram_clock", gpu.dram.clock},
          {"bus_width", gpu.dram.bus_width},
          {"threads", owner.gpu->settings().threads},
          {"times", owner.gpu->settings().times},
          {"checks", owner.gpu->settings().checked_blocks != 0}};
}

nb::bytes tensor_map_of(Address address, uint32_t type, std::vector<uint64_t> sizes, std::vector<uint64_t> strides,
                        std::vector<uint32_t> box, uint32_t swizzle, bool fills_with_nan, bool rounds_to_tf32) {
  const emu::TensorMap::Words words = emu::encode_tensor_map({.address = address,
                                                              .type = type,
                                                              .sizes = std::move(sizes),
                                                              .strides = std::move(strides),
                                                              .box = std::move(box),
                                                              .swizzle = swizzle,
                                                              .fills_with_nan = fills_with_nan,
                                                              .rounds_to_tf32 = rounds_to_tf32});
  return nb::bytes(words.data(), sizeof words);
}

}  // namespace

void bind_live_gpu(nb::module_& module) {
  module.def("encode_tensor_map", tensor_map_of);
  module.def("is_under_run_command", live::is_under_run_command);
  nb::class_<live::KernelCall>(module, "KernelCall")
      .def(
          "with_arguments",
          [](live::KernelCall call, const Triple& grid, const Triple& block, const std::optional<Triple>& cluster,
             uint32_t shared_bytes, bool cooperative, const nb::bytes& parameters) {
            set_shape(call.shape, call.kernel->name, grid, block, cluster, shared_bytes, cooperative);
            call.parameters = view_of(parameters);
            return call;
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<PythonGpu>(module, "LiveGpu")
      .def(nb::init<const std::optional<JobOptions>&, bool, const CheckRequest&>(), nb::arg().none(), nb::arg(),
           nb::arg())
      .def_prop_ro("name", [](const PythonGpu& own) { return *own.gpu->config().chip.name; })
      .def("properties", properties_of)
      .def("borrow",
           [](PythonGpu& own, Address start, uint64_t bytes) {
             return own.gpu->memory().borrow_as_device({reinterpret_cast<char*>(start), bytes}).address;
           })
      .def("release", [](PythonGpu& own, Address address) { own.gpu->memory().release(address); })
      .def("load", load_kernel)
      .def("launch",
           [](PythonGpu& own, const live::KernelCall& call, bool is_programmatic) {
             const std::string printed = own.run([&] { return own.launch(call, is_programmatic); });
             return nb::bytes(printed.data(), printed.size());
           })
      .def(
          "trial", [](PythonGpu& own, const live::KernelCall& call) { return live::time_trial(*own.gpu, call); },
          nb::call_guard<nb::gil_scoped_release>())
      .def("now",
           [](PythonGpu& own) {
             return own.run([&] { return own.gpu->end_of(own.gpu->order().work_before(kOnlyStream)); });
           })
      .def("flush_l2", [](PythonGpu& own) { own.run([&] { own.gpu->timekeeper().flush_l2(); }); })
      .def("leave_out", [](PythonGpu& own, const std::string& what) { own.gpu->timekeeper().leave_out(what); })
      .def("results", [](PythonGpu& own) { return own.run([&] { return own.gpu->timekeeper().results(); }); })
      .def("findings", [](PythonGpu& own) { return own.gpu->timekeeper().findings(); })
      .def("take_warnings", [](PythonGpu& own) { return std::exchange(own.warnings, {}); });
}

}  // namespace warpglass::bindings
