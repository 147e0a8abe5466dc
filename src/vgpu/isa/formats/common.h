#pragma once

#include <optional>

#include "vgpu/isa/formats/builder.h"

// The formats, and the parts of formats, that all generations share.

namespace wavestep::vgpu {

// In scalar.cpp.
void decode_sop1(Builder& b);
void decode_sop2(Builder& b);
void decode_sopc(Builder& b);
void decode_sopk(Builder& b);
void decode_sopp(Builder& b);

// In memory.cpp. `data` is the file of the registers that are loaded or stored.

/// An atomic gives back the old value only when a bit asks for it.
Type memory_result(const Builder& b, bool returns);
void decode_ds_operands(Builder& b, File data, bool global_share);
/// Nothing if the number is reserved.
std::optional<OpcodeSpace> flat_segment(unsigned number);
/// `has_base` is set already. Only scratch can do without a vector address.
void decode_flat_operands(Builder& b, OpcodeSpace segment, File data, bool returns,
                          bool has_scratch_vgpr);
/// `has_index` and `has_offset` are set already.
void decode_buffer_operands(Builder& b, File data);

// In vector.cpp.

/// The codes of a vector instruction's operands, wherever its format keeps them.
struct Codes {
  unsigned destination = 0;
  std::array<unsigned, 3> sources{};
  unsigned mask = kVcc;
};

/// Of VOP1, VOP2 and VOPC.
Codes short_form_codes(const Builder& b);
/// Of VOP3 and VOP3P.
Codes long_form_codes(const Builder& b);
void decode_vector_operands(Builder& b, Codes codes);

/// The number of sources that modifiers can apply to.
unsigned value_count(const Operation& operation);
void decode_clamp_and_scale(Builder& b, bool clamp, unsigned scale);
void keep_other_half(Builder& b, bool high);

/// The DPP16 dword that starts at bit `first`, but for its source and its signs.
void decode_dpp_control(Builder& b, unsigned first);
/// The signs, which only the short forms take from it.
void decode_dpp_signs(Builder& b);
/// Operands and modifiers.
void decode_vop3_fields(Builder& b, Codes codes);
void decode_vop3p_fields(Builder& b, const Codes& codes);

}  // namespace wavestep::vgpu
