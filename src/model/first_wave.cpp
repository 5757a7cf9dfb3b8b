#include "model/first_wave.h"

#include <tuple>
#include <utility>

namespace warpglass {
namespace {

// Each SM gets the same number of blocks, a GPC's row at a time. The unclustered SMs have a path of their own, which is
// free again sooner, so they get theirs early.
void deal_whole_rounds(const Machine& machine, std::span<const UnitId> in_turn, uint64_t rounds,
                       std::vector<UnitId>& wave) {
  const auto is_unclustered = [&](UnitId sm) { return machine.sm_places[sm].is_unclustered; };
  const auto unclustered = in_turn.first(std::ranges::count_if(in_turn, is_unclustered));
  const auto clustered = in_turn.subspan(unclustered.size());
  uint64_t visits = 0;
  size_t next_visit = 0;
  const auto visit_unclustered = [&] {
    next_visit = wave.size() + machine.gpu.launch.unclustered_period;
    wave.insert(wave.end(), unclustered.begin(), unclustered.end());
    ++visits;
  };
  for (uint64_t round = 0; round < rounds; ++round) {
    int gpc = -1;
    if (visits == round) visit_unclustered();
    for (const UnitId sm : clustered) {
      const bool begins_row = std::exchange(gpc, machine.sm_places[sm].gpc) != machine.sm_places[sm].gpc;
      if (begins_row && visits < rounds && wave.size() >= next_visit) visit_unclustered();
      wave.push_back(sm);
    }
  }
}

// The unclustered SMs, and then the GPCs in turn, each with one SM of every TPC before any TPC has two.
void deal_last_round(const Machine& machine, std::span<const UnitId> in_turn, uint64_t blocks,
                     std::vector<UnitId>& wave) {
  std::vector<int> seen(machine.gpcs);
  std::vector<std::tuple<bool, int, size_t>> claims;
  for (size_t turn = 0; turn < in_turn.size(); ++turn) {
    const SmPlace& place = machine.sm_places[in_turn[turn]];
    const int number = place.is_unclustered ? -1 : seen[place.gpc]++;
    claims.emplace_back(number % 2 == 1, number, turn);
  }
  std::ranges::sort(claims);
  claims.resize(blocks);
  std::ranges::sort(claims, {}, [](const auto& claim) { return std::get<2>(claim); });
  for (const auto& [is_second_of_tpc, number, turn] : claims) wave.push_back(in_turn[turn]);
}

}  // namespace

std::vector<UnitId> first_wave(const Machine& machine, std::span<const UnitId> in_turn, uint64_t blocks) {
  std::vector<UnitId> wave;
  deal_whole_rounds(machine, in_turn, blocks / in_turn.size(), wave);
  deal_last_round(machine, in_turn, blocks % in_turn.size(), wave);
  return wave;
}

}  // namespace warpglass
