#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu::gfx9 {

void decode_matrix(Builder& b) {
  const Operation& operation = b.operation();
  const Codes codes = long_form_codes(b);
  const auto file = [&](unsigned bit) { return b.bit(bit) ? File::Accumulator : File::Vector; };
  const std::array files = {file(59), file(60), operation.has(Sparse) ? File::Vector : file(15)};
  for (unsigned index = 0; index < 3; ++index) {
    const unsigned code = codes.sources[index];
    if (code >= kFirstVgprCode) {
      b.in.sources[index] =
          b.row_source(files[index], code - kFirstVgprCode, operation.sources[index]);
    } else if (index == 2 && code >= kFirstConstantCode) {
      b.in.sources[index] = b.source(code, operation.sources[index]);
    } else {
      b.mark_illegal();
    }
  }
  b.in.destination = b.row_destination(file(15), codes.destination, operation.result);
  b.in.offset = static_cast<int32_t>(b.field(14, 8) | b.field(63, 61) << 7);  // CBSZ, ABID, BLGP
}

}  // namespace wavestep::vgpu::gfx9
