#include "inject/capture/modules.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::inject {
namespace {

// A module's serial, or 0. It must need no destructor, since exit handlers call the driver too.
thread_local uint64_t last_load = 0;

std::optional<AddressRange> module_variable(CUmodule module, const std::string& name) {
  CUdeviceptr address = 0;
  size_t bytes = 0;
  if (driver().cuModuleGetGlobal(&address, &bytes, module, name.c_str()) != CUDA_SUCCESS) return std::nullopt;
  return AddressRange{address, bytes};
}

}  // namespace

void Modules::loaded(CUcontext context, uint32_t id, std::string_view cubin) {
  const auto module = std::make_shared<Module>(
      Module{context, id, 0, nullptr, std::make_unique<Cubin>(std::string(cubin), "a module of the program")});
  const std::lock_guard lock(mutex_);
  modules_.push_back(module);
  last_load = module->serial = ++loads_;
}

void Modules::unloaded(CUcontext context, uint32_t id) {
  const std::lock_guard lock(mutex_);
  std::erase_if(modules_, [&](const auto& module) { return module->context == context && module->id == id; });
}

void Modules::forget_last_load() { last_load = 0; }

bool Modules::has_last_load() { return last_load != 0; }

void Modules::tie_last_load(CUmodule module) {
  const uint64_t serial = std::exchange(last_load, 0);
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Module>& loaded : modules_) {
    if (loaded->serial == serial) loaded->handle = module;
  }
}

std::shared_ptr<Modules::Module> Modules::find(CUcontext context, CUmodule handle, const std::string& kernel) {
  const std::lock_guard lock(mutex_);
  // Failing a tie, the newest cubin without one is the likeliest; the comparison with the GPU would show a wrong guess.
  std::shared_ptr<Module> best;
  int best_rank = -1;
  for (const std::shared_ptr<Module>& module : modules_) {
    if (!module->cubin->has_kernel(kernel)) continue;
    const int rank =
        (module->handle == handle ? 4 : 0) + (module->context == context ? 2 : 0) + (module->handle == nullptr ? 1 : 0);
    if (rank >= best_rank) {
      best = module;
      best_rank = rank;
    }
  }
  if (!best) throw KernelError("CUPTI did not report the kernel's module");
  if (best->handle == nullptr) best->handle = handle;
  return best;
}

// Listings are found by their code, so a wrong guess costs only time.
std::vector<std::string> Modules::likely_code(size_t most) {
  std::map<uint64_t, std::string, std::greater<>> latest_first;
  for (const auto& [name, number] : last_launches_) {
    if (!guessed_.contains(name)) latest_first[number] = name;
  }
  std::vector<std::string> codes;
  const std::lock_guard lock(mutex_);
  for (const auto& launch : latest_first) {
    const std::string& name = launch.second;
    if (codes.size() == most) break;
    guessed_.insert(name);
    const auto module = std::find_if(modules_.rbegin(), modules_.rend(),
                                     [&](const auto& each) { return each->cubin->has_kernel(name); });
    try {
      if (module != modules_.rend()) codes.push_back((*module)->cubin->link(name).code);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is reported if that kernel is ever wanted
    }
  }
  return codes;
}

Snapshot Modules::code_of(CUfunction function, const std::string& name, CudaDevice& device,
                          const std::function<void()>& catch_up, uint64_t threads) {
  CUmodule handle = nullptr;
  check(driver().cuFuncLoad(function), "load a kernel");
  check(driver().cuFuncGetModule(&handle, function), "find a kernel's module");
  tie_last_load(handle);
  const std::shared_ptr<Module> module = find(device.context(), handle, name);
  if (!module->kernels.contains(name)) {
    Kernel kernel = {module->cubin->link(name, [&](const std::string& symbol) -> std::optional<Address> {
      const std::optional<AddressRange> variable = module_variable(handle, symbol);
      if (!variable) return std::nullopt;
      device.add_variable(*variable);
      return variable->address;
    })};
    guessed_.insert(name);
    kernel.listing = listings_.listing_of(kernel.linked.code, [&] { return likely_code(threads - 1); });
    drop_unused_banks(kernel.linked.constant_banks, kernel.listing);
    module->kernels[name] = std::move(kernel);
  }

  const Kernel& kernel = module->kernels[name];
  Snapshot launch;
  launch.listing = kernel.listing;
  launch.header.source_lines = kernel.linked.source_lines;
  launch.constant_banks = kernel.linked.constant_banks;
  if (kernel.linked.own_variables) launch.regions.push_back(*kernel.linked.own_variables);
  for (const ConstantVariable& constant : kernel.linked.constant_variables) {
    const auto bank = launch.constant_banks.find(constant.bank);
    if (bank == launch.constant_banks.end() || constant.offset + constant.bytes > bank->second.size()) continue;
    const std::optional<AddressRange> variable = module_variable(handle, constant.name);
    if (!variable || variable->bytes != constant.bytes || constant.bytes == 0) continue;
    catch_up();
    device.read(variable->address, std::span(bank->second).subspan(constant.offset, constant.bytes));
  }
  return launch;
}

}  // namespace warpglass::inject
