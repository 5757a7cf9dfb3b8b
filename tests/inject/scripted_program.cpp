// scripted_program CUBIN WORD...: each word is launch, push:NAME, pop, kill, or limit:BYTES (on the size of files).
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <string>

namespace {

void launch_and_print(CUdeviceptr data, float input) {
  void* arguments[] = {&data};
  cuMemcpyAsync(data + sizeof input, reinterpret_cast<CUdeviceptr>(&input), sizeof input, nullptr);
  cuLaunchKernel(reinterpret_cast<CUfunction>(3), 2, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  std::printf("%g\n", *reinterpret_cast<float*>(data));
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
  for (int i = 2; i < count; ++i) {
    const std::string word = words[i];
    if (word == "launch") launch_and_print(data, input += 2);
    if (word.starts_with("push:")) nvtxRangePushA(word.c_str() + 5);
    if (word == "pop") nvtxRangePop();
    if (word == "kill") std::raise(SIGKILL);
    if (word.starts_with("limit:")) limit_file_size(std::stoul(word.substr(6)));
  }
}
