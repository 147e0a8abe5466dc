#pragma once

#include "vgpu/isa/operation.h"

// The families of operations, each in the file of its name.

namespace wavestep::vgpu {

void add_scalar_alu(Catalogue& catalogue);
void add_control(Catalogue& catalogue);
void add_cross_lane(Catalogue& catalogue);
void add_memory(Catalogue& catalogue);
void add_buffer_formats(Catalogue& catalogue);
void add_rdna_vector(Catalogue& catalogue);

void add_vector_core(Catalogue& catalogue);
void add_comparisons(Catalogue& catalogue);
/// After all the others.
void add_shortcuts(Catalogue& catalogue);

void add_vector_integer(Catalogue& catalogue);
void add_vector_float(Catalogue& catalogue);
void add_vector_half(Catalogue& catalogue);
void add_transcendental(Catalogue& catalogue);
void add_division(Catalogue& catalogue);
void add_reductions(Catalogue& catalogue);
void add_byte_floats(Catalogue& catalogue);
void add_matrix(Catalogue& catalogue);
void add_data_share(Catalogue& catalogue);
void add_wave_sync(Catalogue& catalogue);

}  // namespace wavestep::vgpu
