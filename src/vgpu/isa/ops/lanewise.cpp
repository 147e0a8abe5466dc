#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {

LaneSources::LaneSources(Execution& x, const Instruction& in) {
  for (unsigned index = 0; index < rows_.size(); ++index) {
    for (unsigned dword = 0; dword < in.operation->sources[index].dwords; ++dword) {
      rows_[index][dword] = &x.read(in, index, dword);
    }
  }
}

void LaneResults::commit(Execution& x, const Instruction& in) const {
  for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword)
    x.write(in, rows_[dword], dword);
}

}  // namespace wavestep::vgpu
