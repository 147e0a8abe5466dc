#include "engine/launches/regions.h"

#include <algorithm>
#include <tuple>

#include "engine/launches/places.h"
#include "support/counting.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

uint64_t distance(AddressRange range, uint64_t address) {
  if (range.contains(address)) return 0;
  return address < range.begin ? range.begin - address : address - range.end + 1;
}

}  // namespace

bool is_device_variable(const symbols::ElfSymbol& symbol) {
  const std::string_view name = symbol.linkage_name;
  // Empty objects of HIP's headers, which unoptimised code keeps.
  constexpr std::string_view kBuiltins[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
  return std::ranges::count(kBuiltins, symbol.name()) == 0 &&
         symbol.kind == symbols::ElfSymbol::Kind::Object && symbol.size != 0 &&
         !name.ends_with(".kd") && !name.starts_with("__") && !name.starts_with('.') &&
         name.find("__HIP_Coordinates") == std::string_view::npos &&
         name.find("__hip_builtin_") == std::string_view::npos;
}

std::string describe_offset(AddressRange range, uint64_t address, std::string_view title) {
  const auto [begin, end] = range;
  if (address < begin) return strfmt("{} before {}", count_bytes(begin - address), title);
  if (address < end) return strfmt("at offset {} in {}", address - begin, title);
  return strfmt("at offset {} from {}, {} past its end", address - begin, title,
                address == end ? "just" : count_bytes(address - end));
}

std::string Region::title() const {
  const std::string what =
      !variable.empty() ? strfmt("device variable `{}'", variable) : "allocation";
  return strfmt("the {}{}-byte {} at {:#x}", is_freed() ? "freed " : "", range.size(), what,
                range.begin);
}

std::optional<Region> nearest_region(const HipLog& log, uint64_t address,
                                     const std::optional<std::vector<uint64_t>>& pointers) {
  std::optional<Region> best;
  // Of those that have the address, one that lives comes first, and then the newest.
  const auto rank = [&](const Region& region) {
    return std::tuple(distance(region.range, address), region.is_freed(), ~region.allocation.call);
  };
  const auto is_better = [&](const Region& region) {
    const auto leads_there = [&](uint64_t pointer) { return region.range.contains(pointer); };
    return (!best || rank(region) < rank(*best)) &&
           (!pointers || std::ranges::any_of(*pointers, leads_there));
  };

  for (const wire::Allocation& allocation : log.allocations()) {
    const Region region{.range = {allocation.address, allocation.address + allocation.size},
                        .allocation = allocation};
    if ((!region.is_freed() || region.range.contains(address)) && is_better(region)) best = region;
  }
  for (const ImagePtr& image : log.program().images()) {
    if (image->role != Image::Role::CodeObject || image->belongs_to_runtime()) continue;
    for (const symbols::ElfSymbol& symbol : image->module->symbols()) {
      const Region region{AddressRange{symbol.address, symbol.address + symbol.size} + image->bias};
      if (!is_device_variable(symbol) || !is_better(region)) continue;
      best = region;
      best->variable = symbol.name();
    }
  }
  return best;
}

std::vector<std::string> describe_region(const HipLog& log, const Region& region, uint64_t address,
                                         std::string_view opening) {
  std::vector<std::string> lines{
      strfmt("{} {}.", opening, describe_offset(region.range, address, region.title()))};
  if (region.variable.empty()) {
    lines.push_back(strfmt("Allocated by {}.", describe_site(log, region.allocation.site)));
  }
  if (region.is_freed()) {
    lines.push_back(strfmt("Freed by {}.", describe_site(log, region.allocation.freed_at)));
  }
  return lines;
}

}  // namespace wavestep::engine
