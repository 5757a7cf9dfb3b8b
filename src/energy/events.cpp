// Which counters pay which cost. Busy cycles become operations, so that a faster pipe costs the same for each.
#include "base/units.h"
#include "energy/energy.h"
#include "gpu/occupancy.h"

namespace warpglass {
namespace {

constexpr double kRandomToggleRate = 0.5;

const EnergyCost& tensor_cost(uint32_t input_bits, const PowerConfig& power) {
  if (input_bits == 64) return power.tensor_fp64;
  if (input_bits == 32) return power.tensor_tf32;
  return input_bits != 0 && input_bits <= 8 ? power.tensor_8bit : power.tensor;
}

}  // namespace

void for_each_event(const Activity& activity, const GpuConfig& gpu, const EventVisitor& visit) {
  const PowerConfig& power = gpu.power;
  const OperandStatistics operands = activity.operands.value_or(OperandStatistics{power.typical_toggle_rate});
  const double toggles = operands.toggle_rate / kRandomToggleRate;
  const auto count = [&](Counter counter) { return static_cast<double>(activity.counters[counter]); };
  const auto pay = [&](const EnergyCost& cost, double events, Component component, double data_share = 1) {
    visit(cost.fixed, events, component);
    visit(cost.data, events * toggles * data_share, component);
  };

  const double instructions = count(Counter::instructions);
  const double lanes = instructions > 0 ? count(Counter::thread_instructions) / instructions / kWarpLanes : 0;
  visit(power.launch, activity.launches, Component::issue);
  visit(power.sm_cycle, count(Counter::sm_active), Component::issue);
  visit(power.instruction, instructions, Component::issue);
  const PipeConfig& pipe = gpu.pipe;
  double control_instructions = 0;

  // Without matrix products, what the tensor pipe runs is packed 16-bit arithmetic.
  const double tensor_cycles = count(Counter::tensor_active);
  const auto cycles = [&](Counter busy) {
    return count(busy) + (busy == Counter::busy_half && tensor_cycles == 0 ? count(Counter::busy_tensor) : 0);
  };
#define CONTROL_PIPE(name, ...) control_instructions += cycles(Counter::busy_##name) / pipe.name##_interval;
#define DATA_PIPE(name, ...) \
  pay(power.name, lanes* cycles(Counter::busy_##name) / pipe.name##_interval, Component::name);
#include "gpu/pipes.def"
  visit(power.control, control_instructions, Component::issue);

  const double products = tensor_cycles * gpu.tensor.rate / kSubCores;
  const double nonzero = 1 - power.zero_product_saving * operands.zero_share;
  pay(tensor_cost(activity.tensor_input_bits, power), products, Component::tensor, nonzero);
  if (!activity.uses_wgmma) pay(power.mma_registers, products, Component::tensor);

  const double conflicts = count(Counter::shared_conflicts);
  const double wavefronts = count(Counter::shared_wavefronts) - conflicts;
  pay(power.shared_wavefront, wavefronts, Component::l1);
  visit(power.conflict, conflicts + count(Counter::l1_conflicts), Component::l1);
  pay(power.l1_sector,
      count(Counter::l1_load_sectors) + count(Counter::l1_store_sectors) + count(Counter::l1_local_load_sectors) +
          count(Counter::l1_local_store_sectors),
      Component::l1);

  const double into_sms = count(Counter::busy_sm_read_port) * gpu.crossbar.sm_read_bandwidth / kSectorBytes;
  const double out_of_sms = count(Counter::l2_write_sectors) + count(Counter::l2_atomic_sectors) +
                            count(Counter::remote_shared_bytes) / kSectorBytes;
  // A write holds the port for longer, and so counts as several.
  visit(power.request, count(Counter::busy_sm_write_port) / gpu.crossbar.sm_request_interval, Component::crossbar);
  pay(power.crossbar_sector, into_sms + out_of_sms, Component::crossbar);
  pay(power.l2_sector, count(Counter::l2_sectors) - count(Counter::l2_far_sectors), Component::l2);
  pay(power.far_sector, count(Counter::l2_far_sectors), Component::l2);
  pay(power.dram_read, count(Counter::dram_read_sectors), Component::dram);
  pay(power.dram_write, count(Counter::dram_write_sectors) + count(Counter::queued_write_sectors), Component::dram);
  visit(power.dram_activation, count(Counter::dram_activations), Component::dram);
}

}  // namespace warpglass
