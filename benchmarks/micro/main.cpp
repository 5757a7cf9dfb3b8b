// Runs the probes named on the command line, or all but the long ones, and prints their readings as one JSON object.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "probe.h"

namespace {

std::string running;

std::vector<const Probe*>& all_probes() {
  static std::vector<const Probe*> probes;
  return probes;
}

std::string number(double value) {
  if (!std::isfinite(value)) return "null";
  char text[32];
  std::snprintf(text, sizeof text, "%.10g", std::round(value * 1000) / 1000);
  return text;
}

void print(const std::string& name, const std::string& json) {
  std::printf("\"%s.%s\": %s,\n", running.c_str(), name.c_str(), json.c_str());
  std::fflush(stdout);
}

void run_probe(const Probe& probe) {
  running = probe.name;
  std::fprintf(stderr, "%s\n", probe.name);
  alarm(kSecondsPerProbe);
  check(cudaMemset(arena(), 0, kArenaBytes));
  check(cudaDeviceSynchronize());
  probe.run();
}

// A fault poisons the CUDA context, so a worker process runs the probes, and the next starts after the one that failed.
bool run_isolated(const std::vector<const Probe*>& probes) {
  auto& next =
      *static_cast<size_t*>(mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  bool all_ran = true;
  while (next < probes.size()) {
    if (fork() == 0) {
      for (; next < probes.size(); ++next) run_probe(*probes[next]);
      std::exit(0);
    }
    int status = 0;
    wait(&status);
    if (next == probes.size()) break;
    running = probes[next++]->name;
    report_text("failed", WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "timeout" : "fault");
    all_ran = false;
  }
  return all_ran;
}

}  // namespace

Probe::Probe(const char* name, void (*run)(), When when) : name(name), run(run), when(when) {
  all_probes().push_back(this);
}

void report(const std::string& name, double value) { print(name, number(value)); }
void report_text(const std::string& name, const std::string& text) { print(name, '"' + text + '"'); }

void report(const std::string& name, const Samples& values) {
  std::string list;
  for (const double value : values) list += (list.empty() ? "" : ",") + number(value);
  print(name, "[" + list + "]");
}

int main(int argc, char** argv) {
  std::vector<const Probe*> chosen;
  for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
    const auto found = std::find_if(all_probes().begin(), all_probes().end(), [&](auto* p) { return name == p->name; });
    if (found == all_probes().end()) {
      std::fprintf(stderr, "usage: %s [PROBE]...\nprobes:", argv[0]);
      for (const Probe* probe : all_probes()) std::fprintf(stderr, " %s", probe->name);
      std::fprintf(stderr, "\n");
      return 2;
    }
    chosen.push_back(*found);
  }
  std::puts("{");
  std::fflush(stdout);
  bool all_ran = true;
  if (chosen.empty()) {
    std::copy_if(all_probes().begin(), all_probes().end(), std::back_inserter(chosen),
                 [](const Probe* probe) { return probe->when == Probe::kAlways; });
  }
  // A lone probe stays in this process, where a profiler finds it.
  if (chosen.size() == 1) {
    run_probe(*chosen[0]);
  } else {
    all_ran = run_isolated(chosen);
  }
  std::puts("\"format\": 1\n}");
  return all_ran ? 0 : 1;
}
