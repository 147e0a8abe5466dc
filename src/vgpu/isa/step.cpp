#include "vgpu/isa/step.h"

namespace wavestep::vgpu {

Step* by_handler(Execution& x, Step* step) {
  const uint32_t mode = x.wave->mode;
  step->instruction->handler(x, *step->instruction);
  // A trace holds only for the MODE that it was made in.
  return x.flow != Flow::Next || x.wave->mode != mode ? step : next(x, step);
}

void execute_row_steps(Execution& x, const Instruction& in) {
  const auto find = [&](unsigned index, unsigned dword) -> Operand {
    const Source& source = in.sources[index];
    if (holds_rows(source.file)) return {source.file, source.value + dword};
    const unsigned temporary = kFirstBroadcast + 2 * index + dword;
    if (index == 2 && in.operation->has(ReadsMask)) {
      for (const unsigned half : {0, 1}) x.temporaries[temporary][half] = x.scalar(source, half);
    } else {
      x.read(in, index, dword);
    }
    return {File::Temporary, temporary};
  };
  std::array steps = {bind_rows(in, find), Step{.run = [](Execution&, Step* end) { return end; }}};
  in.operation->row_steps.front().run(x, steps.data());
}

}  // namespace wavestep::vgpu
