#include "vgpu/check/memory/bounds.h"

#include <algorithm>

#include "support/format.h"
#include "vgpu/check/memory/wording.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

using findings::Finding;
using findings::Object;
using FindingKind = findings::Kind;

AddressRange bytes_of(const Access& access, unsigned lane) {
  return AddressRange{0, access.size} + access.address(lane);
}

template <class Test>
LaneMask lanes_where(const Access& access, LaneMask lanes, Test test) {
  LaneMask found = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    if (test(bytes_of(access, lane))) found |= lane_bit(lane);
  });
  return found;
}

bool overlap(AddressRange first, AddressRange second) {
  return first.begin < second.end && second.begin < first.end;
}

/// Compilers widen scalar loads, and local ones that are aligned.
Ruling divide(const Access& access, LaneMask lanes, AddressRange bounds) {
  Ruling ruling{.inside = lanes, .end = bounds.end};
  if (encloses(bounds, access.extent())) return ruling;
  ruling.inside =
      lanes_where(access, lanes, [&](AddressRange bytes) { return encloses(bounds, bytes); });
  if (access.direction != Direction::Load || access.registers.file == File::None) return ruling;
  ruling.overhanging = lanes_where(access, lanes & ~ruling.inside, [&](AddressRange bytes) {
    return bounds.contains(bytes.begin) &&
           (access.is_scalar || (access.space == Space::Local && bytes.begin % access.size == 0));
  });
  return ruling;
}

LaneMask outside(const Ruling& ruling, LaneMask lanes) {
  return lanes & ~ruling.inside & ~ruling.overhanging;
}

/// Of the lowest lane. A local or private offset is taken to be signed.
AddressRange first_bytes(const Access& access, LaneMask lanes) {
  const uint64_t address = access.address(std::countr_zero(lanes));
  return AddressRange{0, access.size} +
         (access.space == Space::Global ? address : int64_t{static_cast<int32_t>(address)});
}

bool has(const std::vector<Object>& variables, AddressRange bytes) {
  return std::ranges::any_of(
      variables, [&](const Object& variable) { return encloses(variable.range, bytes); });
}

bool is_recursing(const WaveState& wave) {
  return !wave.calls.empty() && std::ranges::count(wave.calls, wave.calls.back().return_address,
                                                   &Call::return_address) > 1;
}

}  // namespace

void Bounds::enter(Suspect& wave, const std::shared_ptr<KernelMemory>& kernel) {
  wave_ = &wave;
  excused_ = 0;
  if (kernel == kernel_) return;
  kernel_ = kernel;
  kernel_facts_ = &kernel->facts();
  recent_intents_.fill({});
}

Verdict Bounds::report(FindingKind kind, const Access& access, LaneMask lanes,
                       const Reporter::Describe& describe) {
  const uint64_t pc = access.instruction.address;
  return pc == excused_ ? Verdict::GoOn : reporter_.report(kind, *wave_, pc, lanes, describe);
}

Ruling Bounds::check_global(const Access& access, LaneMask lanes, const Territory& territory) {
  // The loader's memory has no padding, so it may end in an allocation's margin.
  const bool is_in_code_object =
      kernel_facts_->code_object.contains(access.address(std::countr_zero(lanes)));
  if (!is_in_code_object) {
    if (territory.allocation) return check_allocation(access, lanes, *territory.allocation);
    return territory.range.empty() ? check_unmapped(access, lanes) : Ruling{};
  }
  const LaneMask guilty = strays(access, lanes, kernel_facts_->device);
  if (guilty == 0) return {};
  return {report(FindingKind::OutOfBounds, access, guilty, [&](Finding& finding) {
    blame_variable(finding, access.space, access.direction, first_bytes(access, guilty),
                   intent_of(access));
  })};
}

Ruling Bounds::check_allocation(const Access& access, LaneMask lanes,
                                const CheckedAllocation& allocation) {
  Ruling ruling = divide(access, lanes, allocation.range);
  if (allocation.freed_at != 0 && is_stale(allocation)) [[unlikely]] {
    // The same mistake seldom makes two findings, so it takes the lanes in the margins with it.
    if ((ruling.inside | ruling.overhanging) != 0) {
      return {report(FindingKind::UseAfterFree, access, lanes, [&](Finding& finding) {
        blame_use_after_free(finding, deed_of(access.direction, access.size),
                             first_bytes(access, lanes).begin, allocation.object());
      })};
    }
  }
  if (const LaneMask guilty = outside(ruling, lanes); guilty != 0) [[unlikely]] {
    ruling.verdict = report(FindingKind::OutOfBounds, access, guilty, [&](Finding& finding) {
      const uint64_t address = first_bytes(access, guilty).begin;
      const auto nearest = allocations_.nearest(address);
      blame_overrun(finding, deed_of(access.direction, access.size), {address}, access.size,
                    (nearest ? *nearest : allocation).object());
    });
  }
  return ruling;
}

bool Bounds::is_stale(const CheckedAllocation& allocation) {
  if (allocation.first_stale_call == 0) return true;
  const RunningDispatch& dispatch = *wave_->workgroup->dispatch;
  if (dispatch_and_call_.first != dispatch.id)
    dispatch_and_call_ = {dispatch.id,
                          facts_.call_of(dispatch.ring, dispatch.launch.packet().index)};
  return dispatch_and_call_.second >= allocation.first_stale_call;
}

Ruling Bounds::check_unmapped(const Access& access, LaneMask lanes) {
  constexpr uint64_t kNarrowMiss = 64 << 10, kFarthestOverrun = uint64_t{1} << 32;
  const AddressRange bytes = first_bytes(access, lanes);
  const std::string deed = deed_of(access.direction, access.size);
  const auto nearest = allocations_.nearest(bytes.begin);
  const uint64_t distance = nearest ? distance_between(nearest->range, bytes.begin) : UINT64_MAX;
  const bool is_narrow = std::min(distance, kLocalAperture.begin - bytes.begin) <= kNarrowMiss;

  if (const std::optional<Object> freed = is_narrow ? std::nullopt : released_at(bytes.begin)) {
    return {report(FindingKind::UseAfterFree, access, lanes, [&](Finding& finding) {
      blame_use_after_free(finding, deed, bytes.begin, *freed);
    })};
  }
  const Verdict verdict = report(FindingKind::OutOfBounds, access, lanes, [&](Finding& finding) {
    // Unoptimised code makes flat addresses, which a negative index takes out of their aperture.
    if (kLocalAperture.contains(bytes.begin + INT32_MAX)) {
      blame_variable(finding, Space::Local, access.direction, bytes + -kLocalAperture.begin, {});
    } else if (kPrivateAperture.contains(bytes.begin + INT32_MAX)) {
      finding.what = describe_overrun(deed, bytes, kPrivateAperture, "private memory");
    } else if (distance < kFarthestOverrun) {
      blame_overrun(finding, deed, {bytes.begin}, access.size, nearest->object());
    } else {
      finding.what = strfmt("{} at {:#x}, where the GPU has no memory", deed, bytes.begin);
    }
  });
  return {.verdict = verdict,
          .spared = is_narrow && reporter_.wants(FindingKind::OutOfBounds) ? lanes : 0};
}

std::optional<Object> Bounds::released_at(uint64_t address) const {
  std::optional<Object> newest;
  uint64_t its_call = 0;
  for (const auto& [object, call] : facts_.allocations()) {
    if (object.freed_at == 0 || !object.range.contains(address) || call < its_call) continue;
    newest = object;
    its_call = call;
  }
  return newest;
}

const findings::Intent& Bounds::intent_of(const Access& access) {
  const uint64_t pc = access.instruction.address, key = pc | (access.space == Space::Local);
  auto& [recent_key, intent] = recent_intents_[pc / 4 % recent_intents_.size()];
  if (std::exchange(recent_key, key) != key)
    intent =
        &kernel_->intent(pc, address_space_of(access.space), access.direction != Direction::Load);
  return *intent;
}

LaneMask Bounds::strays(const Access& access, LaneMask lanes,
                        const findings::VariableLayout& layout) {
  if (layout.variables.empty()) return 0;
  const AddressRange extent = access.extent();
  LaneMask guilty = 0;
  for (const AddressRange gap : layout.padding) {
    if (!overlap(gap, extent)) continue;
    guilty |= lanes_where(access, lanes, [&](AddressRange bytes) {
      return access.direction == Direction::Load ? gap.contains(bytes.begin) : overlap(gap, bytes);
    });
  }
  const findings::Intent& intent = intent_of(access);
  if (intent.variables.empty() || has(intent.variables, extent)) return guilty;

  const auto begins_in = [](const std::vector<Object>& variables) {
    return [&](AddressRange bytes) { return has(variables, {bytes.begin, bytes.begin + 1}); };
  };
  const LaneMask meant = lanes_where(access, lanes, begins_in(intent.variables));
  // A wide access or a pair may serve other lines too, but then in all its lanes.
  const bool may_be_merged = access.size > intent.element_size ||
                             access.instruction.operation->movement.route == Route::LocalPair;
  if (may_be_merged && meant == 0) return guilty;
  // What is in no variable may be a constant of the compiler's.
  return guilty | lanes_where(access, lanes & ~meant, begins_in(layout.variables));
}

void Bounds::blame_variable(Finding& finding, Space space, Direction direction, AddressRange bytes,
                            const findings::Intent& intent) {
  const bool is_local = space == Space::Local;
  const AddressRange segment{0, packet().group_segment_size};
  const findings::VariableLayout& layout = is_local ? kernel_facts_->shared : kernel_facts_->device;
  const bool is_negative = is_local && static_cast<int64_t>(bytes.begin) < 0;
  const uint64_t address = is_negative ? 0 : bytes.begin;

  std::optional<Object> meant;
  for (Object variable : intent.variables.empty() ? layout.variables : intent.variables) {
    if (is_local) variable.range.end = std::min(variable.range.end, segment.end);
    const auto is_next = [&](AddressRange gap) {
      return gap.begin == variable.range.end && overlap(gap, bytes);
    };
    // Without the source, only a variable that borders on the place is a likely one.
    const bool is_likely =
        !intent.variables.empty() || std::ranges::any_of(layout.padding, is_next) ||
        (is_negative ? variable.range.begin == 0
                     : variable.range.end == segment.end && bytes.end > segment.end);
    if (is_likely && !variable.range.empty() &&
        (!meant ||
         distance_between(variable.range, address) < distance_between(meant->range, address)))
      meant = variable;
  }
  const std::string deed = deed_of(direction, bytes.size());
  finding.what =
      meant ? describe_overrun(deed, bytes, meant->range)
            : describe_overrun(deed, bytes, segment,
                               strfmt("the block's {} bytes of shared memory", segment.end));
  if (!meant) return;
  if (!is_negative) finding.address = {bytes.begin, address_space_of(space)};
  finding.object = meant;
}

Ruling Bounds::check_local(const Access& access) {
  const LaneMask lanes = access.addresses.lanes;
  Ruling ruling = divide(access, lanes, {0, packet().group_segment_size});
  const LaneMask guilty = outside(ruling, lanes) | strays(access, lanes, kernel_facts_->shared);
  if (guilty == 0) [[likely]]
    return ruling;
  ruling.inside &= ~guilty;
  ruling.verdict = report(FindingKind::OutOfBounds, access, guilty, [&](Finding& finding) {
    blame_variable(finding, access.space, access.direction, first_bytes(access, guilty),
                   intent_of(access));
  });
  return ruling;
}

/// Otherwise an index has gone astray.
bool Bounds::is_overflow(uint64_t offset) {
  // A function that calls no other uses its frame without moving the stack pointer.
  constexpr uint64_t kLargestFrame = 128 << 10;
  const WaveState& wave = wave_->state();
  const uint64_t top = stack_pointer_of(wave);
  if (wave.calls.empty()) return kernel_facts_->has_dynamic_stack && offset < top;
  return offset < top + kLargestFrame && (kernel_facts_->has_dynamic_stack || is_recursing(wave) ||
                                          top > packet().private_segment_size);
}

Ruling Bounds::check_private(const Access& access) {
  const WaveState& wave = access.wave;
  const LaneMask lanes = access.addresses.lanes;
  const uint64_t room = wave.private_memory.size() >> std::countr_zero(wave.lane_count);
  Ruling ruling = divide(access, lanes, {0, room});
  const LaneMask guilty = outside(ruling, lanes);
  if (guilty == 0) [[likely]]
    return ruling;

  const AddressRange bytes = first_bytes(access, guilty);
  const uint64_t limit = packet().private_segment_size;
  if (!is_overflow(bytes.begin)) {
    ruling.verdict = report(FindingKind::OutOfBounds, access, guilty, [&](Finding& finding) {
      finding.what = describe_overrun(deed_of(access.direction, access.size), bytes, {0, limit},
                                      strfmt("the work-item's {} bytes of private memory", limit));
    });
    return ruling;
  }
  // A function turns on every lane to save registers.
  const LaneMask callers = wave.calls.empty() ? guilty : wave.calls.back().exec;
  ruling.verdict = report(FindingKind::StackOverflow, access, callers, [&](Finding& finding) {
    const uint64_t needed = std::max(bytes.end, stack_pointer_of(wave));
    finding.what = strfmt("the stack needs at least {} bytes at call depth {}, and its limit is {}",
                          needed, wave.calls.size() + wave.unrecorded_calls, limit);
    finding.notes = stack_advice(kernel_facts_->code_object_version, needed);
  });
  return ruling;
}

std::optional<Object> Bounds::shared_variable_at(uint64_t offset) const {
  for (Object variable : kernel_facts_->shared.variables) {
    variable.range.end = std::min<uint64_t>(variable.range.end, packet().group_segment_size);
    if (variable.range.contains(offset)) return variable;
  }
  return std::nullopt;
}

Verdict Bounds::report_overhang(const Use& use) {
  const Origin& origin = use.origin;
  const AddressRange bytes = AddressRange{0, origin.size} + origin.address;
  return reporter_.report(FindingKind::OutOfBounds, *wave_, origin.pc, use.lanes,
                          [&](Finding& finding) {
                            const auto allocation = allocations_.nearest(bytes.begin);
                            if (origin.space == Space::Global && allocation) {
                              blame_overrun(finding, deed_of(Direction::Load, origin.size),
                                            {bytes.begin}, origin.size, allocation->object());
                            } else {
                              blame_variable(finding, origin.space, Direction::Load, bytes, {});
                            }
                          });
}

}  // namespace wavestep::vgpu
