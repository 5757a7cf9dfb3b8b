#pragma once

#include <gmock/gmock.h>

#include "run/run.h"
#include "test_program.h"

namespace warpglass {

class Running : public testing::Test {
 protected:
  void add(const TestKernel& kernel, Node node = {}) {
    Path path = folder_.path() / std::to_string(input.launches.size());
    write_trace(kernel, path);
    node.launch = input.launches.size();
    input.launches.push_back({.label = path,
                              .load_header = [=] { return TraceFile(path).info().header; },
                              .provide_trace = [=](const Path&) { return path; }});
    input.workload.nodes.push_back(std::move(node));
  }

  RunResult run(const RunOptions& options = {}) const { return simulate_workload(input, program_gpu(), options); }

  RunInput input;

 private:
  TemporaryFolder folder_;
};

}  // namespace warpglass
