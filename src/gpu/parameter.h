// A parameter is declared once, with its unit, meaning and range. GPU files, --set and `warpglass config` follow.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

class ParameterGroup;

class Parameter {
 public:
  Parameter(ParameterGroup* group, const char* name, const char* unit, const char* meaning, double least, double most);
  Parameter(const Parameter&) = default;
  Parameter& operator=(const Parameter&) = default;
  virtual ~Parameter() = default;

  std::string key() const { return std::string(group_name_) + '.' + name_; }
  const char* group() const { return group_name_; }
  const char* unit() const { return unit_; }
  const char* meaning() const { return meaning_; }

  // Throws InputError that names the key and what it accepts.
  virtual void set(std::string_view text) = 0;
  virtual std::string text() const = 0;

 protected:
  void parse(std::string_view text, int& value) const;
  void parse(std::string_view text, double& value) const;
  void parse(std::string_view text, bool& value) const;
  void parse(std::string_view text, std::vector<int>& values) const;
  static void parse(std::string_view text, std::string& value) { value = text; }

  static std::string print(int value) { return std::to_string(value); }
  static std::string print(double value);
  static std::string print(bool value) { return value ? "true" : "false"; }
  static std::string print(const std::vector<int>& values);
  static std::string print(const std::string& value) { return value; }

 private:
  const char* group_name_;
  const char* name_;
  const char* unit_;
  const char* meaning_;
  double least_;
  double most_;
};

template <class T>
class Param : public Parameter {
 public:
  Param(ParameterGroup* group, const char* name, const char* unit, const char* meaning, double least = 0,
        double most = 1e6)
      : Parameter(group, name, unit, meaning, least, most) {}

  operator const T&() const { return value_; }
  const T& operator*() const { return value_; }

  void set(std::string_view text) override { parse(text, value_); }
  std::string text() const override { return print(value_); }

 private:
  T value_{};
};

// The clocks other than the SMs'. DRAM's times are nanoseconds.
enum class ClockDomain { l2, dram };

// A time on one of them. The model counts SM cycles, so in our own code it cannot be read as a plain number.
template <class T, ClockDomain kClock>
class TimeParam : public Param<T> {
 public:
  using Param<T>::Param;

  T l2_cycles() const requires(kClock == ClockDomain::l2) { return Param<T>::operator*(); }
  T nanoseconds() const requires(kClock == ClockDomain::dram) { return Param<T>::operator*(); }

#ifdef WARPGLASS_DISTINCT_TYPES
  operator const T&() const = delete;
  const T& operator*() const = delete;
#endif
};

template <class T>
using L2Cycles = TimeParam<T, ClockDomain::l2>;
using DramTime = TimeParam<double, ClockDomain::dram>;

class ParameterGroup {
 public:
  explicit ParameterGroup(const char* name) : name_(name) {}

  const char* group_name() const { return name_; }
  void append_to(std::vector<Parameter*>& parameters);

 private:
  friend class Parameter;

  const char* name_;
  std::vector<std::ptrdiff_t> offsets_;  // not pointers, so that a copy finds its own members
};

}  // namespace warpglass
