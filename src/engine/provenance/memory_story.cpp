#include "engine/provenance/memory_story.h"

#include <algorithm>
#include <ranges>

namespace wavestep::engine {
namespace {

struct Position {
  uint64_t column = 0, row = 0, slice = 0;
};

std::optional<Position> position_in(const wire::Movement& movement, uint64_t address) {
  const wire::Movement::Side& to = movement.to;
  if (to.address == 0 || address < to.address) return std::nullopt;
  Position position{address - to.address};
  if (to.pitch != 0) position = {position.column % to.pitch, position.column / to.pitch};
  if (to.rows_in_slice != 0) {
    position = {position.column, position.row % to.rows_in_slice, position.row / to.rows_in_slice};
  }
  const bool is_inside = position.column < movement.width && position.row < movement.rows &&
                         position.slice < movement.slices;
  return is_inside ? std::optional(position) : std::nullopt;
}

}  // namespace

MemoryStory::MemoryStory(const HipLog& log)
    : log_(log), allocations_(log.allocations()), movements_(log.movements()) {}

std::optional<Region> MemoryStory::region_at(uint64_t address, Time time) const {
  const wire::Allocation* newest = nullptr;
  for (const wire::Allocation& each : allocations_) {
    if (address - each.address < each.size && each.call <= time.call &&
        (newest == nullptr || each.call > newest->call)) {
      newest = &each;
    }
  }
  if (newest != nullptr) {
    return Region{.range = {newest->address, newest->address + newest->size},
                  .allocation = *newest};
  }
  const std::optional<Region> variable = nearest_region(log_, address);
  return variable && !variable->variable.empty() && variable->range.contains(address)
             ? variable
             : std::nullopt;
}

const wire::Movement* MemoryStory::last_movement_to(uint64_t address, Time time) const {
  const std::optional<Region> region = region_at(address, time);
  for (const wire::Movement& movement : movements_ | std::views::reverse) {
    if (region && movement.call < region->allocation.call) break;
    if (movement.call <= time.call && movement.number < time.movement &&
        position_in(movement, address)) {
      return &movement;
    }
  }
  return nullptr;
}

size_t MemoryStory::count_later_movements_to(uint64_t address,
                                             const wire::Movement& movement) const {
  return std::ranges::count_if(movements_, [&](const wire::Movement& each) {
    return each.number > movement.number && position_in(each, address);
  });
}

std::optional<uint64_t> source_of(const wire::Movement& movement, uint64_t destination) {
  const wire::Movement::Side& from = movement.from;
  const std::optional<Position> position = position_in(movement, destination);
  if (!position || from.address == 0) return std::nullopt;
  return from.address + position->column +
         (position->slice * from.rows_in_slice + position->row) * from.pitch;
}

}  // namespace wavestep::engine
