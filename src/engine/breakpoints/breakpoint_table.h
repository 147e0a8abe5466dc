#pragma once

#include <map>

#include "engine/breakpoints/breakpoint.h"
#include "engine/inspect/surroundings.h"
#include "engine/observer.h"
#include "engine/process/sites.h"

namespace wavestep::engine {

/// The user's breakpoints. They outlive processes; after every change, to them or to the loaded
/// code, the sites of the running process are made to match.
///
/// A hit is judged in two stages, because a thousand waves can arrive while one is being reported.
/// `test` runs when the thread arrives, and `confirm` when its turn comes.
class BreakpointTable {
 public:
  BreakpointTable(const Surroundings& surroundings, Observer& observer)
      : surroundings_(surroundings), observer_(observer) {}

  /// Throws if the condition makes sense at none of its locations, or if none can be planted.
  const Breakpoint& add(Resolver resolver, BreakpointOptions options);
  void remove(int number);
  void set_enabled(int number, bool is_enabled);
  void set_condition(int number, std::string condition);

  /// Throws if there is none.
  Breakpoint& get(int number);
  const std::map<int, Breakpoint>& all() const { return breakpoints_; }

  /// Null when the process has ended. A new one starts the hit counts afresh.
  void use_sites(Sites* sites);
  void code_changed();

  /// The breakpoints that want a halted thread to stop where it is. Prints for `dprintf`.
  std::vector<BreakpointHit> test(const Thread& thread);
  /// Drops the hits that the user has since lost interest in, and counts the rest.
  std::vector<BreakpointHit> confirm(const Thread& thread, std::vector<BreakpointHit> hits);
  /// Counts hits that will never be reported. Gives whether any of them still had a breakpoint.
  bool pass(const std::vector<BreakpointHit>& hits);

 private:
  void resolve(Breakpoint& breakpoint);
  std::vector<Sites::Site> plant();
  void plant_or_warn();
  void check_condition(const Breakpoint& breakpoint, const std::string& condition);
  std::optional<BreakpointHit> test(Breakpoint& breakpoint, const Thread& thread);
  void print(const Breakpoint& breakpoint, const Thread& thread, const BreakpointHit& hit);
  static bool use_up_ignore_count(Breakpoint& breakpoint);

  const Surroundings& surroundings_;
  Observer& observer_;
  Sites* sites_ = nullptr;
  std::map<int, Breakpoint> breakpoints_;
  int next_number_ = 1;
  std::set<uint64_t> unplantable_;  ///< Those that the user has been warned of.
};

}  // namespace wavestep::engine
