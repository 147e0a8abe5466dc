#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/breakpoints/breakpoint.h"
#include "ui/dap/arguments.h"

namespace wavestep::dap {

class Session;

/// The client's breakpoints, and which of the engine's each one is.
///
/// The client replaces whole groups: those of one file, all on functions, and so on. Any that it
/// leaves as they were keep their hit counts and the waves that wait at them.
class BreakpointList {
 public:
  struct Group {
    std::string reason;  ///< For a `stopped` event.
    std::string path;

    bool operator==(const Group&) const = default;
  };

  struct Wish {
    Json request;  ///< Two that are equal are the same wish.
    /// Gives the engine's number, or throws. It is not called before there is a program.
    std::function<int()> plant;
  };

  explicit BreakpointList(Session& session) : session_(session) {}

  /// Gives a `Breakpoint` for each wish.
  Json replace(const Group& group, std::vector<Wish> wishes);
  /// Plants those that came before the program did.
  void plant_waiting();
  /// Of those that have found their code, moved or gone, and of those set in the console.
  void tell_news();

  std::optional<int> id_of(int number) const;
  std::string reason_for(int number) const;

 private:
  struct Entry {
    int id = 0;
    Group group;
    Wish wish;
    std::optional<int> number;
    std::string problem;  ///< Why it could not be planted.
    Json told;
  };

  void adopt(const engine::Breakpoint& breakpoint);
  bool exists(const Entry& entry) const;
  Json describe(const Entry& entry) const;
  const Entry* find(int number) const;

  Session& session_;
  std::vector<Entry> entries_;
  int last_id_ = 0;
};

}  // namespace wavestep::dap
