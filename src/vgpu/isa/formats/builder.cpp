#include "vgpu/isa/formats/builder.h"

#include "vgpu/isa/execution.h"
#include "vgpu/isa/half.h"
#include "vgpu/isa/modifiers.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kFlatScratchCode = 102, kRdnaNullCode = 124, kRdnaM0Code = 125;
constexpr unsigned kLastPositiveCode = 192, kLastNegativeCode = 208;
constexpr unsigned kFirstApertureCode = 235, kFirstFloatCode = 240, kFirstStatusCode = 251;

constexpr std::array kApertureBounds = {kLocalAperture.begin, kLocalAperture.end - 1,
                                        kPrivateAperture.begin, kPrivateAperture.end - 1};
/// The last is the hardware's 1/(2 pi), which is one unit below the nearest double.
constexpr std::array kFloats = {0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0x1.45f306dc9c882p-3};
/// VCCZ, EXECZ and SCC.
constexpr std::array kStatusBits = {10U, 9U, 0U};

Source constant_of(uint64_t bits) {
  return {.value = static_cast<uint32_t>(bits), .high = static_cast<uint32_t>(bits >> 32)};
}

uint64_t float_bits(double value, Type type) {
  if (type.kind == Kind::Half || type.kind == Kind::PackedHalf) return Half(value).bits;
  if (type.dwords == 1 || type.kind == Kind::Float || type.kind == Kind::PackedFloat) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return std::bit_cast<uint64_t>(value);
}

uint64_t widen_literal(uint32_t literal, Kind kind) {
  if (kind == Kind::Double) return uint64_t{literal} << 32;
  if (kind == Kind::Signed) return int64_t{static_cast<int32_t>(literal)};
  return literal;
}

}  // namespace

bool is_inline_float(unsigned code) { return code - kFirstFloatCode < kFloats.size(); }

Instruction decode_with(std::span<const Format> formats, const OpcodeTable& opcodes,
                        const Arch& arch, InstructionWords words) {
  for (const Format& format : formats) {
    if (words[0] >> (32 - format.prefix_width) != format.prefix) continue;
    Builder builder(format, opcodes, arch, words);
    format.decode(builder);
    return builder.finish();
  }
  return {.handler = stop_as_illegal};
}

Builder::Builder(const Format& format, const OpcodeTable& opcodes, const Arch& arch,
                 InstructionWords words)
    : opcodes_(opcodes),
      arch_(arch),
      words_(words),
      format_dwords_(format.dwords),
      takes_literal_(format.takes_literal) {
  in.dwords = format.dwords;
}

bool Builder::choose(OpcodeSpace space, unsigned number) {
  const Opcode opcode = opcodes_.find(space, number);
  in.operation = opcode.operation;
  saturating_ = opcode.saturating;
  if (in.operation == nullptr) return false;
  unimplemented_ = unimplemented_ || in.operation->handler == nullptr;
  return in.operation->handler != nullptr;
}

void Builder::saturate() {
  if (saturating_ != nullptr) in.operation = saturating_;
}

Source Builder::source(unsigned code, Type type) {
  if (!type || is_null(code)) return {};
  if (code >= kFirstVgprCode) return row_source(File::Vector, code - kFirstVgprCode, type);
  if (code >= kFirstConstantCode) return constant(code, type);
  return {.value = scalar_registers(code, type.dwords), .file = File::Scalar};
}

Source Builder::constant(unsigned code, Type type) {
  if (code <= kLastPositiveCode) return constant_of(code - kFirstConstantCode);
  if (code <= kLastNegativeCode) return constant_of(int64_t{kLastPositiveCode} - code);
  if (const unsigned index = code - kFirstApertureCode; index < kApertureBounds.size()) {
    return constant_of(kApertureBounds[index]);
  }
  if (is_inline_float(code)) return constant_of(float_bits(kFloats[code - kFirstFloatCode], type));
  if (const unsigned index = code - kFirstStatusCode; index < kStatusBits.size()) {
    return {.value = kStatusBits[index], .file = File::Status};
  }
  if (code == kLiteralCode && takes_literal_) {
    in.dwords = format_dwords_ + 1;
    return constant_of(widen_literal(word(format_dwords_), type.kind));
  }
  mark_illegal();
  return {};
}

Source Builder::row_source(File file, unsigned index, Type type) {
  if (!type) return {};
  return {.value = row_destination(file, index, type).index, .file = file};
}

Destination Builder::row_destination(File file, unsigned index, Type type) {
  if (!type) return {};
  uint16_t& needed = file == File::Vector ? in.vgprs : in.agprs;
  needed = std::max<unsigned>(needed, index + type.dwords);
  if (needed > amdgpu::kMaxVgprs) mark_illegal();
  return {file, static_cast<uint8_t>(index)};
}

Destination Builder::scalar_destination(unsigned code, Type type) {
  if (!type) return {};
  return {File::Scalar, scalar_registers(code, type.dwords)};
}

uint8_t Builder::scalar_registers(unsigned code, unsigned count) {
  if (is_null(code)) return kDiscarded;
  // A lane mask is named as a pair, but takes one register in wave32.
  const bool may_be_one = count == 2 && arch_.wave_size == 32;
  if (code + (may_be_one ? 1 : count) > kFirstConstantCode) mark_illegal();
  if (arch_.is_rdna()) return code == kRdnaM0Code ? kM0 : code;
  const unsigned half = code - kFlatScratchCode;
  return half < 2 ? kFlatScratch + half : code;
}

bool Builder::is_null(unsigned code) const { return arch_.is_rdna() && code == kRdnaNullCode; }

unsigned Builder::extend() {
  takes_literal_ = false;
  in.dwords = format_dwords_ + 1;
  return 32 * format_dwords_;
}

Instruction Builder::finish() {
  if (in.operation == nullptr || illegal_ || unimplemented_) {
    const bool valid = in.operation != nullptr && !illegal_;
    return {.dwords = in.dwords,
            .operation = in.operation,
            .handler = valid ? stop_as_unimplemented : stop_as_illegal};
  }
  if (in.handler == nullptr) in.handler = handler_for(in);
  return in;
}

}  // namespace wavestep::vgpu
