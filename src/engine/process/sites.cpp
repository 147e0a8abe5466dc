#include "engine/process/sites.h"

#include "support/error.h"
#include "target/private_stop.h"

namespace wavestep::engine {

std::vector<Sites::Site> Sites::set_user_sites(const std::set<Site>& wanted,
                                               target::HitFilters::BySite filters) {
  std::erase_if(user_, [&](const Site& site) {
    if (wanted.contains(site)) return false;
    if (site.on_gpu) {
      process_.gpu().remove_breakpoint(site.address);
    } else if (!hooks_.contains(site.address)) {
      process_.host().remove_breakpoint(site.address);
    }
    return true;
  });

  // Between the removals and the insertions, so that no site is ever without its filters.
  if (target::HitFilters* const sink = process_.gpu().hit_filters())
    sink->set_filters(std::move(filters));

  std::vector<Site> failed;
  for (const Site& site : wanted) {
    if (user_.contains(site)) continue;
    try {
      if (site.on_gpu) {
        process_.gpu().insert_breakpoint(site.address);
      } else {
        process_.host().insert_breakpoint(site.address);
      }
      user_.insert(site);
    } catch (const Error&) {
      failed.push_back(site);
    }
  }
  return failed;
}

void Sites::add_hook(uint64_t address, std::function<void()> action) {
  process_.host().insert_breakpoint(address);
  hooks_.emplace(address, std::move(action));
}

void Sites::run_hooks(uint64_t address) {
  // Copied, because an action may add hooks or drop them.
  std::vector<std::function<void()>> actions;
  for (auto [hook, end] = hooks_.equal_range(address); hook != end; ++hook) {
    actions.push_back(hook->second);
  }
  if (actions.empty()) return;
  const target::PrivateStop stop(process_.host());
  for (const auto& action : actions) action();
}

void Sites::forget(AddressRange range) {
  process_.host().forget_breakpoints(range);
  std::erase_if(user_,
                [&](const Site& site) { return !site.on_gpu && range.contains(site.address); });
  std::erase_if(hooks_, [&](const auto& hook) { return range.contains(hook.first); });
}

}  // namespace wavestep::engine
