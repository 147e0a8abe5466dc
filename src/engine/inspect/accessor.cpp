#include "engine/inspect/accessor.h"

#include "engine/inspect/view.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

std::string coordinates(const target::Dim3& position) {
  return strfmt("({},{},{})", position[0], position[1], position[2]);
}

}  // namespace

std::string lane_ranges(LaneMask lanes) {
  std::vector<std::string> ranges;
  while (lanes != 0) {
    const unsigned first = std::countr_zero(lanes);
    const unsigned end = first + std::countr_one(lanes >> first);
    ranges.push_back(end == first + 1 ? strfmt("{}", first) : strfmt("{}-{}", first, end - 1));
    lanes &= ~first_lanes(end);
  }
  return join(ranges, " ");
}

AccessPlace::AccessPlace(Process& process, const Thread& wave)
    : process_(process), wave_(wave.wave), pc_(process.pc(wave)) {
  // The instruction belongs to the innermost inlined call, even one that begins with it.
  const Image* image = process.program().image_at(pc_);
  const symbols::Scope* scope =
      image != nullptr ? image->module->scope_at(pc_ - image->bias) : nullptr;
  Stack stack(process, wave, 0, scope != nullptr ? scope->function : nullptr);
  source_ = users_frame(stack).source;
}

std::string AccessPlace::describe(LaneMask lanes) const {
  const std::string place = source_.file != nullptr && source_.line != 0
                                ? strfmt("{}:{}", source_.file->name, source_.line)
                                : strfmt("{:#x}", pc_);
  const std::string block = coordinates(wave_.workgroup);
  if (lanes == 0) return strfmt("a wave of block {}, at {}", block, place);

  const WaveGeometry geometry = process_.geometry_of(wave_);
  const std::string first = coordinates(geometry.position_of(std::countr_zero(lanes)));
  if (std::has_single_bit(lanes)) {
    return strfmt("lane {}, block {} thread {}, at {}", lane_ranges(lanes), block, first, place);
  }
  return strfmt("lanes [{}], block {} from thread {}, at {}", lane_ranges(lanes), block, first,
                place);
}

}  // namespace wavestep::engine
