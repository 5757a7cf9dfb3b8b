// One unit of the model alone. Mocks stand in for all the others: they send what a test says, and note what they get.
#pragma once

#include <deque>
#include <utility>

#include "model/engine/engine.h"
#include "model/machine.h"
#include "test_kernel.h"

namespace warpglass {

class TestBench {
 public:
  explicit TestBench(const Settings& settings = {}) : machine(test_gpu(settings)) {
    for (UnitId id = 0; id <= machine.host_link(); ++id) units_.push_back(&mocks_.emplace_back(id));
  }

  void install(Unit& unit) {
    units_[tested_ = unit.id()] = &unit;
    engine_.emplace(units_, machine.lookahead(), threads_);
  }

  // It arrives at `time`, which is at least a lookahead after the last run.
  void send(UnitId from, Cycle time, const Message& message) {
    mocks_[from].script.push_back({tested_, time, message});
    engine_.value().wake(from, now_);
  }

  void run_until(Cycle time) { engine_.value().run_until(now_ = round_up(time, machine.lookahead())); }

  // What a mock has got since the last call.
  std::vector<Message> take(UnitId id) { return std::exchange(mocks_[id].received, {}); }

  const Machine machine;

 private:
  struct Mock : Unit {
    struct Line {
      UnitId to;
      Cycle time;
      Message message;
    };

    using Unit::Unit;

    Cycle run(std::span<const Message> arrivals, Cycle /*end*/) override {
      received.insert(received.end(), arrivals.begin(), arrivals.end());
      for (const Line& line : std::exchange(script, {})) {
        charge(line.message.node);
        send(line.to, line.time, line.message);
      }
      return kNever;
    }

    std::vector<Line> script;
    std::vector<Message> received;
  };

  ThreadPool threads_{1};
  std::deque<Mock> mocks_;
  std::vector<Unit*> units_;
  std::optional<Engine> engine_;
  UnitId tested_ = 0;
  Cycle now_ = 0;
};

}  // namespace warpglass
