// scripted_program CUBIN WORD...: makes the driver calls that the words stand for.
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "fake_driver.h"

namespace {

void launch(CUdeviceptr data) {
  void* arguments[] = {&data};
  cuLaunchKernel(the_function, 2, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

void upload(CUdeviceptr place, float value) {
  cuMemcpyAsync(place, reinterpret_cast<CUdeviceptr>(&value), sizeof value, nullptr);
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

void limit_file_size(rlim_t bytes) {
  const rlimit limit = {bytes, bytes};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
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
    if (word.starts_with("limit:")) limit_file_size(std::stoul(word.substr(6)));
  }
}
