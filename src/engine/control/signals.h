#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace wavestep::engine {

constexpr int kLastSignal = 64;

/// "SIGSEGV"
std::string signal_name(int signal);
/// "Segmentation fault"
std::string signal_description(int signal);
std::optional<int> signal_named(std::string_view name);

/// What the debugger does with each signal that a host thread gets. The defaults are GDB's.
class SignalPolicy {
 public:
  struct Handling {
    bool stop = true;
    bool print = true;
    bool pass = true;
  };

  SignalPolicy();
  Handling& operator[](int signal) { return handling_.at(signal); }
  const Handling& operator[](int signal) const { return handling_.at(signal); }

 private:
  std::array<Handling, kLastSignal + 1> handling_;
};

}  // namespace wavestep::engine
