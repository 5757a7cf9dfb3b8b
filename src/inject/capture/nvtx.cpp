// Receives the program's NVTX ranges. NVTX loads the library through NVTX_INJECTION64_PATH, often before CUDA starts.
#define NVTX_NO_IMPL
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <codecvt>
#include <locale>
#include <set>
#include <utility>

#include "capture/torch_labels.h"
#include "inject/capture/program_place.h"

namespace warpglass::inject {
namespace {

struct PushedRange {
  uint64_t mark = 0;  // 0 if it is not the program's own
  bool is_operator = false;
  bool by_observer = false;
};

// Freed when empty, and not with the thread's objects: exit handlers run after those, and may push ranges.
thread_local std::map<nvtxDomainHandle_t, std::vector<PushedRange>>* pushed_ranges = nullptr;

std::string range_name(const char* text) { return text != nullptr ? text : ""; }

std::string range_name(const wchar_t* text) {
  return text != nullptr ? std::wstring_convert<std::codecvt_utf8<wchar_t>>("?").to_bytes(text) : "";
}

std::string range_name(const nvtxEventAttributes_t* event) {
  if (event == nullptr) return "";
  if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) return range_name(event->message.ascii);
  if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) return range_name(event->message.unicode);
  if (event->messageType != NVTX_MESSAGE_TYPE_REGISTERED) return "";
  return range_name(reinterpret_cast<const char*>(event->message.registered));
}

// The handle of a domain or of a registered string is the address of its text, which is kept for ever.
template <class Handle, class Letter>
Handle handle_for(const Letter* text) {
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return reinterpret_cast<Handle>(const_cast<char*>(texts.insert(range_name(text)).first->c_str()));
}

template <class Letter>
nvtxStringHandle_t register_string(nvtxDomainHandle_t, const Letter* text) {
  return handle_for<nvtxStringHandle_t>(text);
}

template <class Name>
nvtxRangeId_t start_in_domain(nvtxDomainHandle_t domain, const Name* name) {
  return program_marks().open({domain == nullptr ? Mark::Kind::nvtx : Mark::Kind::library_nvtx, range_name(name)});
}

void end_in_domain(nvtxDomainHandle_t, nvtxRangeId_t id) { program_marks().close(id); }

template <class Name>
int push_in_domain(nvtxDomainHandle_t domain, const Name* name) {
  if (pushed_ranges == nullptr) pushed_ranges = new std::map<nvtxDomainHandle_t, std::vector<PushedRange>>;
  std::vector<PushedRange>& stack = (*pushed_ranges)[domain];
  std::string text = range_name(name);
  PushedRange range = {.is_operator = domain == nullptr && is_operator_range(text)};
  if (!range.is_operator || !operator_ranges_are_claimed()) range.mark = start_in_domain(domain, text.c_str());
  if (range.is_operator) push_torch_operator(std::move(text));
  stack.push_back(range);
  return static_cast<int>(stack.size()) - 1;
}

int pop_in_domain(nvtxDomainHandle_t domain) {
  if (pushed_ranges == nullptr || !pushed_ranges->contains(domain)) return -1;
  std::vector<PushedRange>& stack = pushed_ranges->at(domain);
  if (stack.back().mark != 0) program_marks().close(stack.back().mark);
  if (stack.back().is_operator) pop_torch_operator();
  stack.pop_back();
  const int depth = static_cast<int>(stack.size());
  if (depth == 0) pushed_ranges->erase(domain);
  if (pushed_ranges->empty()) delete std::exchange(pushed_ranges, nullptr);
  return depth;
}

// PyTorch's observer pops even if it failed to push, as on nested tensors. That must not end a range of the program's.
int push_for_observer(const char* name) {
  const int depth = push_in_domain(nullptr, name);
  pushed_ranges->at(nullptr).back().by_observer = true;
  return depth;
}

int pop_for_observer() {
  const bool is_open = pushed_ranges != nullptr && pushed_ranges->contains(nullptr);
  return is_open && pushed_ranges->at(nullptr).back().by_observer ? pop_in_domain(nullptr) : -1;
}

template <auto kFunction, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return kFunction(nullptr, arguments...);
}

class NvtxTable {
 public:
  NvtxTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &last_) == 0) slots_ = nullptr;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (slots_ != nullptr && id <= last_ && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

  // Each library has a table of its own. torch.cuda.nvtx is in another one than the observer.
  bool serves_observer() const {
    Dl_info owner = {};
    return dladdr(static_cast<void*>(slots_), &owner) != 0 &&
           std::string_view(owner.dli_fname).ends_with("libtorch_cuda.so");
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned last_ = 0;
};

template <class Name>
void set_range_openers(const NvtxTable& table, unsigned start_id, unsigned push_id) {
  table.set(start_id, in_default_domain<start_in_domain<Name>, const Name*>);
  table.set(push_id, in_default_domain<push_in_domain<Name>, const Name*>);
}

void attach_to_nvtx(const NvtxExportTableCallbacks& callbacks) {
  const NvtxTable plain(callbacks, NVTX_CB_MODULE_CORE);
  set_range_openers<char>(plain, NVTX_CBID_CORE_RangeStartA, NVTX_CBID_CORE_RangePushA);
  set_range_openers<wchar_t>(plain, NVTX_CBID_CORE_RangeStartW, NVTX_CBID_CORE_RangePushW);
  set_range_openers<nvtxEventAttributes_t>(plain, NVTX_CBID_CORE_RangeStartEx, NVTX_CBID_CORE_RangePushEx);
  plain.set(NVTX_CBID_CORE_RangeEnd, in_default_domain<end_in_domain, nvtxRangeId_t>);
  plain.set(NVTX_CBID_CORE_RangePop, in_default_domain<pop_in_domain>);
  if (plain.serves_observer()) {
    plain.set(NVTX_CBID_CORE_RangePushA, push_for_observer);
    plain.set(NVTX_CBID_CORE_RangePop, pop_for_observer);
  }

  const NvtxTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in_domain<nvtxEventAttributes_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in_domain<nvtxEventAttributes_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, handle_for<nvtxDomainHandle_t, char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, handle_for<nvtxDomainHandle_t, wchar_t>);
}

}  // namespace
}  // namespace warpglass::inject

// Called once by each library of the program that uses NVTX.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* const callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  warpglass::inject::attach_to_nvtx(*callbacks);
  return 1;
}
