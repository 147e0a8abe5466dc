// The part of BreakpointTable that keeps the process's trap sites in step with it.

#include "engine/breakpoints/breakpoint_table.h"
#include "support/format.h"

namespace wavestep::engine {

std::vector<Sites::Site> BreakpointTable::plant() {
  if (sites_ == nullptr) return {};
  std::set<Sites::Site> wanted;
  for (const auto& [number, breakpoint] : breakpoints_) {
    for (const BreakpointLocation& location : breakpoint.locations) {
      if (breakpoint.is_enabled && location.is_loaded()) {
        wanted.insert({location.address(), location.is_on_gpu()});
      }
    }
  }
  for (const uint64_t address : hip_calls_.return_addresses()) wanted.insert({address});
  for (const auto& [thread, access] : deferred_) wanted.insert({access.return_address});
  return sites_->set_user_sites(wanted);
}

void BreakpointTable::plant_or_warn() {
  for (const Sites::Site& site : plant()) {
    if (unplantable_.insert(site.address).second) {
      observer_.warning(strfmt("Cannot insert a breakpoint at {:#x}.", site.address));
    }
  }
}

void BreakpointTable::serve_dispatch(Breakpoint& breakpoint, target::DispatchId dispatch) {
  target::Gpu& gpu = surroundings_.process->gpu();
  std::erase_if(breakpoint.dispatches_served,
                [&](target::DispatchId earlier) { return !gpu.find_dispatch(earlier); });
  breakpoint.dispatches_served.insert(dispatch);
}

}  // namespace wavestep::engine
