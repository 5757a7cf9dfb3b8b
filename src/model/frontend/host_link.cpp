#include "model/frontend/host_link.h"

namespace warpglass {

HostLink::HostLink(const Machine& machine)
    : Unit(machine.host_link()),
      machine_(machine),
      engines_{CopyEngine(machine, *this, lanes_, 0), CopyEngine(machine, *this, lanes_, 1)} {}

void HostLink::prepare(NodeId node, Executor engine, std::vector<Transfer> transfers) {
  prepared_[node] = {engine, std::move(transfers)};
}

Cycle HostLink::run(std::span<const Message> arrivals, Cycle end) {
  for (const Message& message : arrivals) {
    advance_to(message.time);
    receive(message);
  }
  return advance_to(end);
}

Cycle HostLink::advance_to(Cycle end) {
  while (true) {
    CopyEngine& engine = engines_[engines_[1].next_action() < engines_[0].next_action() ? 1 : 0];
    if (engine.next_action() >= end) return engine.next_action();
    engine.act();
  }
}

void HostLink::receive(const Message& message) {
  if (message.kind == MessageKind::start_copy) {
    const Prepared copy = std::move(prepared_.extract(message.node).mapped());
    engines_[copy.engine == Executor::copy_to_host ? 1 : 0].enqueue(message.node, copy.transfers, message.time);
  } else if (machine_.is_slice(message.source)) {
    engines_[number_of(message.tag)].answered(message.time);
  } else {
    serve_kernel(message);
  }
}

// L2 keeps none of the host's memory. Writes are posted, so they are done once they have left.
void HostLink::serve_kernel(const Message& request) {
  const GpuConfig& gpu = machine_.gpu;
  charge(request.node);
  counters[Counter::host_sectors] += sector_count(request.sectors);
  const bool is_posted = request.kind == MessageKind::write || request.kind == MessageKind::reduction;
  const Cycle on_its_way = lanes_.take(!is_posted, request.time, machine_) + gpu.crossbar.l2_latency;
  if (is_posted)
    return send(request.origin, on_its_way + gpu.crossbar.sm_latency,
                {.tag = request.tag, .kind = MessageKind::write_done});
  Message reply = request;
  reply.kind = MessageKind::data;
  send(request.source, on_its_way + machine_.cycles_in(gpu.pcie.latency), reply);
}

}  // namespace warpglass
