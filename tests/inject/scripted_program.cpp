// scripted_program CUBIN WORD...: makes the driver calls that the words stand for.
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "fake_driver.h"

namespace {

CUstream stream = nullptr;  // that the next words use
auto* const the_event = reinterpret_cast<CUevent>(5);

void launch(CUdeviceptr data) {
  void* arguments[] = {&data};
  cuLaunchKernel(the_function, 2, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
}

void launch_with(CUlaunchAttribute attribute, CUdeviceptr data) {
  void* arguments[] = {&data};
  const CUlaunchConfig config = {2, 1, 1, 1, 1, 1, 0, stream, &attribute, 1};
  cuLaunchKernelEx(&config, the_function, arguments, nullptr);
}

void upload(CUdeviceptr place, float value) {
  cuMemcpyAsync(place, reinterpret_cast<CUdeviceptr>(&value), sizeof value, stream);
}

void launch_and_print(CUdeviceptr data, float input) {
  upload(data + sizeof input, input);
  launch(data);
  std::printf("%g\n", *reinterpret_cast<float*>(data));
}

// Three kernels, each of which halves the result of the one before. The second is in an NVTX range.
class Chain {
 public:
  explicit Chain(CUdeviceptr data) : data_(data) {
    cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch(data + 8);
    nvtxRangePushA("middle");
    launch(data + 4);
    nvtxRangePop();
    launch(data);
    cuStreamEndCapture(nullptr, &graph_);
    cuGraphInstantiate(&executable_, graph_, 0);
  }

  void replay_and_print(float input) const {
    upload(data_ + 12, input);
    cuGraphLaunch(executable_, nullptr);
    std::printf("%g after %d kernels\n", *reinterpret_cast<float*>(data_), kernels_run);
  }

  void disable_first() const {
    CUgraphNode nodes[3];
    size_t count = 3;
    cuGraphGetNodes(graph_, nodes, &count);
    cuGraphNodeSetEnabled(executable_, nodes[0], 0);
  }

 private:
  CUdeviceptr data_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
};

// Exit handlers run after the thread's own objects are destroyed.
void launch_at_exit(CUdeviceptr data) {
  static const CUdeviceptr kept = data;
  std::atexit([] {
    nvtxRangePushA("late");
    launch_and_print(kept, 64);
    nvtxRangePop();
  });
}

volatile std::sig_atomic_t signals_handled = 0;

// As in Python, the handler only takes note.
void handle(int signal) {
  signal_to_raise = signal;
  std::signal(signal, [](int) { signals_handled = signals_handled + 1; });
}

void wait_for_signal() {
  std::puts("waiting");
  std::fflush(stdout);
  while (signals_handled == 0) usleep(1000);
}

void limit_file_size(rlim_t bytes) {
  const rlimit limit = {bytes, bytes};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
}

// Three rows of 16 bytes, from the second row of the source on.
void copy_box(CUdeviceptr to, CUdeviceptr from) {
  const CUDA_MEMCPY2D box = {.srcY = 1,
                             .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = from,
                             .srcPitch = 64,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = to,
                             .dstPitch = 32,
                             .WidthInBytes = 16,
                             .Height = 3};
  cuMemcpy2DAsync(&box, stream);
}

// The words that are one call each.
void call_driver(const std::string& word, CUdeviceptr data) {
  static CUgraphExec executable = nullptr;
  void* host = nullptr;
  cuMemAllocHost(&host, 4096);
  const auto pinned = reinterpret_cast<CUdeviceptr>(host);
  float pageable = 0;
  if (word.starts_with("stream:")) stream = reinterpret_cast<CUstream>(std::stoul(word.substr(7)));
  if (word == "kernel") launch(data);
  if (word == "kernel-on-pinned") launch(pinned);
  if (word == "dependent")
    launch_with(
        {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {}, {.programmaticStreamSerializationAllowed = 1}},
        data);
  if (word == "urgent") launch_with({CU_LAUNCH_ATTRIBUTE_PRIORITY, {}, {.priority = -1}}, data);
  if (word == "windowed")
    launch_with({CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, {}, {.accessPolicyWindow = {nullptr, 64}}}, data);
  if (word == "memset") cuMemsetD32Async(data + 1024, 0, 8, stream);
  if (word == "box") copy_box(data + 1024, pinned);
  if (word == "download") cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(&pageable), data, sizeof pageable, stream);
  if (word == "host-to-host") cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(&pageable), pinned, sizeof pageable, stream);
  if (word == "host-function") cuLaunchHostFunc(stream, nullptr, nullptr);
  if (word == "signal") cuEventRecord(the_event, stream);
  if (word == "wait") cuStreamWaitEvent(stream, the_event, 0);
  if (word == "query") cuEventQuery(the_event);
  if (word == "sync") cuStreamSynchronize(stream);
  if (word == "begin") cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  if (word == "recapture") begin_recapture(stream);
  if (word == "end") {
    CUgraph graph = nullptr;
    cuStreamEndCapture(stream, &graph);
    cuGraphInstantiate(&executable, graph, 0);
  }
  if (word == "graph") cuGraphLaunch(executable, stream);
}

}  // namespace

int main(int count, char** words) {
  CUmodule module = nullptr;
  CUdeviceptr data = 0;
  cuInit(0);
  cuModuleLoad(&module, words[1]);
  cuMemAlloc(&data, 8);
  float input = 0;
  std::unique_ptr<Chain> chain;
  for (int i = 2; i < count; ++i) {
    const std::string word = words[i];
    if (word == "launch") launch_and_print(data, input += 2);
    if (word.starts_with("push:")) nvtxRangePushA(word.c_str() + 5);
    if (word == "record") chain = std::make_unique<Chain>(data);
    if (word == "replay") chain->replay_and_print(input += 8);
    if (word == "disable") chain->disable_first();
    if (word == "pop") nvtxRangePop();
    if (word == "launch-at-exit") launch_at_exit(data);
    if (word == "kill") std::raise(SIGKILL);
    if (word.starts_with("handle:")) handle(std::stoi(word.substr(7)));
    if (word.starts_with("raise-in:")) signalled_kernel = std::stoi(word.substr(9));
    if (word == "pause") wait_for_signal();
    if (word == "handled") std::printf("%d handled\n", signals_handled);
    if (word.starts_with("limit:")) limit_file_size(std::stoul(word.substr(6)));
    call_driver(word, data);
  }
}
