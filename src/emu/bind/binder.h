// Turns one instruction into a handler. A bind function takes the modifiers that it knows, then the operands from left
// to right, and ends in map(), run() or another of the calls below:
//
//   void bind_select(Binder& binder) { binder.map([](uint32_t a, uint32_t b, bool p) { return p ? a : b; }); }
//
// A modifier, operand, suffix or decoration left over makes the instruction unsupported. Taking an operand also tells
// the analyses that it is read or written, so a handler must touch no register that it did not take.
#pragma once

#include <new>
#include <string>
#include <string_view>
#include <tuple>

#include "emu/bind/op.h"
#include "isa/instruction.h"

namespace warpglass::emu {

class Kernel;
class Warp;

struct Unsupported {
  std::string reason;
};

// In the order of the modifiers "RN RM RP RZ".
enum class Rounding { nearest, down, up, toward_zero };

class Binder {
 public:
  static constexpr int kRequired = -2;

  Binder(Kernel& kernel, const Instruction& instruction, Op& op, Facts& facts);

  const Instruction& instruction() const { return instruction_; }
  Facts& facts() { return facts_; }
  Op& op() { return op_; }
  uint32_t code_size() const;  // in instructions
  [[noreturn]] void reject(const std::string& reason) const;

  // Modifiers. `names` are separated by blanks.
  bool take(std::string_view modifier);
  void ignore(std::string_view names);
  // Takes the leftmost modifier that is among `names`, and gives its position there.
  int choose(std::string_view names, int if_absent = kRequired);
  Rounding take_rounding() { return static_cast<Rounding>(choose("RN RM RP RZ", 0)); }

  // The operands not yet taken, the next one being 0. They may be edited first.
  size_t remaining() const { return operands_.size() - next_; }
  Operand& peek(size_t ahead = 0);
  bool is_predicate(size_t ahead = 0) const { return ahead < remaining() && operands_[next_ + ahead].is_predicate(); }
  void insert(size_t ahead, std::string_view operand_text);
  void erase(size_t ahead);
  bool take_suffix(size_t ahead, std::string_view suffix);

  Operand take_operand(OperandKind kind);
  int64_t take_integer() { return take_operand(OperandKind::integer).value; }
  SourceRegisters source_registers(int count) { return registers_of(take_register(), count); }
  ResultRegisters result_registers(int count);

  template <class T>
  Source<T> source() {
    if constexpr (std::is_same_v<T, bool>) {
      return take_predicate();
    } else {
      Source<T> source;
      take_source(source.planes.data(), source.planes.size(), source.decoration,
                  std::is_floating_point_v<T> ? kSignOfFloat
                  : std::is_same_v<T, Half2>  ? kSignsOfHalves
                                              : 0);
      return source;
    }
  }

  template <class T>
  Result<T> result() {
    if constexpr (std::is_same_v<T, bool>) {
      return take_predicate_result();
    } else {
      return {result_registers(sizeof(T) / 4)};
    }
  }

  // Registers named inside an operand, as in [R2+UR4].
  SourceRegisters registers_of(const Operand& name, int count);
  SourceRegisters base_of(const Operand& address, int count);
  SourceRegisters uniform_base_of(const Operand& address, int count);
  // Null if the launch has no such bank.
  const std::string* constant_bank(int bank) const;

  // Sources taken while this is on reach the trace, so their values are always computed.
  void set_steering(bool on) { steering_ = on; }

  // `function` is one lane's meaning. Its result, or each of a std::tuple, goes to the next operands, and its arguments
  // come from those after. It runs for all 32 lanes, so it must be safe on any values.
  template <class Function>
  void map(Function function) {
    map_signature(function, &Function::operator());
  }

  // handler(Registers&, LaneMask lanes) works on the whole warp. It is skipped when nothing needs its results.
  template <class Function>
  void run(Function handler) {
    install<Function>(handler, fastest<&call_on_registers<Function>>());
  }

  // The same for a handler that vectors would not help, which saves compiling it twice.
  template <class Function>
  void run_scalar(Function handler) {
    install<Function>(handler, &call_on_registers<Function>);
  }

  // handler(Warp&, LaneMask lanes, const Op&) has effects beyond registers, and is never skipped.
  template <class Function>
  void run_on_warp(Function handler) {
    facts_.always_runs = true;
    install<Function>(handler, &call_on_warp<Function>);
  }

  // The same, but the handler calls Warp::issue itself, and may move or block the warp.
  template <class Function>
  void control(Function handler) {
    op_.controls = true;
    run_on_warp(handler);
  }

  // For an instruction whose work is done by the time that it issues. Its operands are dropped.
  void do_nothing() { next_ = operands_.size(); }

  // After map() or run(): makes the host round that way while the handler runs.
  void round(Rounding rounding);

  void finish() const;
  static Source<bool> predicate_source(const Operand& operand);

 private:
  static constexpr uint32_t kSignOfFloat = 0x80000000;
  static constexpr uint32_t kSignsOfHalves = 0x80008000;

  template <class T>
  struct AsTuple {
    using Type = std::tuple<T>;
  };
  template <class... Ts>
  struct AsTuple<std::tuple<Ts...>> {
    using Type = std::tuple<Ts...>;
  };

  // Members of a tuple that, unlike std::tuple's, are not cleared first.
  template <size_t kIndex, class T>
  struct Numbered {
    T value;
  };
  template <class... Members>
  struct Together : Members... {};
  template <size_t kIndex, class T>
  static T& numbered(Numbered<kIndex, T>& member) {
    return member.value;
  }

  template <class Function>
  static void call_on_registers(const Op& op, Registers& registers, LaneMask lanes) {
    (*static_cast<const Function*>(op.closure))(registers, lanes);
  }

  template <class Function, class WarpType = Warp>
  static void call_on_warp(const Op& op, Registers& registers, LaneMask lanes) {
    (*static_cast<const Function*>(op.closure))(static_cast<WarpType&>(registers), lanes, op);
  }

  template <class Function>
  void install(const Function& handler, Handler call) {
    static_assert(std::is_trivially_destructible_v<Function>, "closures are never destroyed");
    op_.closure = new (allocate(sizeof handler, alignof(Function))) Function(handler);
    op_.run = call;
  }

  template <class Function, class Returned, class... Arguments>
  void map_signature(Function function, Returned (Function::*)(Arguments...) const) {
    using Results = typename AsTuple<Returned>::Type;
    map_operands<Results, Arguments...>(function, std::make_index_sequence<std::tuple_size_v<Results>>(),
                                        std::index_sequence_for<Arguments...>());
  }

  template <class Results, class... Arguments, class Function, size_t... kResult, size_t... kSource>
  void map_operands(Function function, std::index_sequence<kResult...>, std::index_sequence<kSource...>) {
    // Braces take the operands from left to right.
    const std::tuple<Result<std::tuple_element_t<kResult, Results>>...> results{
        result<std::tuple_element_t<kResult, Results>>()...};
    const std::tuple<Source<Arguments>...> sources{source<Arguments>()...};
    facts_.lane_local = true;
    run([function, results, sources](Registers& registers, LaneMask lanes) {
      [&](const Function meaning, const auto... values) {
        Together<Numbered<kResult, Output<std::tuple_element_t<kResult, Results>>>...> outputs;
        for (int lane = 0; lane < kWarpLanes; ++lane) {
          const Results computed(meaning(values[lane]...));
          (numbered<kResult>(outputs).set(lane, std::get<kResult>(computed)), ...);
        }
        (std::get<kResult>(results).write(registers, numbered<kResult>(outputs), lanes), ...);
      }(function, std::get<kSource>(sources).read(registers)...);
    });
  }

  Operand take_next();
  Operand take_register();
  Source<bool> take_predicate();
  Result<bool> take_predicate_result();
  void take_source(Plane* planes, int count, Decoration& decoration, uint32_t sign_bits);
  uint64_t immediate_of(const Operand& operand, int planes, uint32_t sign_bits);
  Plane immediate_plane(uint32_t value);
  int slot_of(const Operand& name, int count);
  void* allocate(size_t bytes, size_t alignment);
  Places& sources() { return steering_ ? facts_.steering : facts_.values; }

  Kernel& kernel_;
  const Instruction& instruction_;
  Op& op_;
  Facts& facts_;
  std::vector<Operand> operands_;
  size_t next_ = 0;
  uint64_t taken_modifiers_ = 0;
  uint8_t scratch_planes_ = 0;
  bool steering_ = false;
};

}  // namespace warpglass::emu
