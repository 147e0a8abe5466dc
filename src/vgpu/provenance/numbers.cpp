#include "vgpu/provenance/numbers.h"

#include <cmath>
#include <ranges>
#include <unordered_map>

#include "support/format.h"
#include "support/text.h"
#include "vgpu/isa/half.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu::provenance {
namespace {

template <class Wave>
auto& register_of(Wave& wave, const Cell& cell) {
  if (cell.slot >= kFirstScalarSlot) return wave.scalars[cell.slot - kFirstScalarSlot];
  const bool is_agpr = cell.slot >= kFirstAgprSlot;
  return wave.rows[is_agpr ? wave.vgpr_count + cell.slot - kFirstAgprSlot : cell.slot][cell.lane];
}

unsigned width_of(Format format) {
  return format == Format::Double ? 64 : format == Format::Float ? 32 : 16;
}

double value_of(Format format, uint64_t bits) {
  switch (format) {
    case Format::Half: return std::bit_cast<Half>(static_cast<uint16_t>(bits));
    case Format::Brain: return std::bit_cast<BrainFloat>(static_cast<uint16_t>(bits));
    case Format::Float: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    default: return std::bit_cast<double>(bits);
  }
}

/// The element with this index, of those that begin in `slot`.
Cell element_at(Format format, unsigned slot, unsigned lane, unsigned index) {
  const unsigned width = std::min(width_of(format), 32U);
  const unsigned bit = (index + 1) * width_of(format) - width;
  return {slot + bit / 32, slot >= kFirstScalarSlot ? 0 : lane, bit % 32, width};
}

std::optional<Format> format_of(Type type) {
  if (!type || !type.is_float()) return std::nullopt;
  if (type.kind == Kind::Double) return Format::Double;
  return type.kind == Kind::Half || type.kind == Kind::PackedHalf ? Format::Half : Format::Float;
}

/// The type with which a name ends.
std::optional<Format> format_named(std::string_view word) {
  if (word.ends_with("_1k")) word.remove_suffix(3);
  if (word.ends_with("bf16")) return Format::Brain;
  if (word.ends_with("f16")) return Format::Half;
  if (word.ends_with("f32")) return Format::Float;
  return word.ends_with("f64") ? std::optional(Format::Double) : std::nullopt;
}

Arithmetic arithmetic_named(std::string_view name) {
  using enum Arithmetic;
  constexpr std::pair<std::string_view, Arithmetic> kByPrefix[] = {
      {"add_", Add},         {"sub_", Subtract},   {"subrev_", SubtractReversed},
      {"mul_", Multiply},    {"fma", MultiplyAdd}, {"ma", MultiplyAdd},
      {"div_fixup", Divide}, {"div_scale", Scale}, {"rcp_", Reciprocal},
      {"sqrt_", Root},       {"log_", Logarithm},  {"rsq_", ReciprocalRoot},
      {"cvt_", Convert},     {"cmp", Compare},
  };
  name.remove_prefix(name.starts_with("v_pk_") ? 5 : name.starts_with("v_dual_") ? 7 : 2);
  for (const auto& [prefix, arithmetic] : kByPrefix) {
    if (name.starts_with(prefix) && !name.starts_with("max")) return arithmetic;
  }
  return Other;
}

Signature work_out(const Operation& operation) {
  const std::string_view name = operation.name;
  if (!name.starts_with("v_") || name.starts_with("v_cndmask") || name.starts_with("v_pk_mov") ||
      name.starts_with("v_mov")) {
    return {};
  }
  Signature signature{.result = format_of(operation.result)};
  for (unsigned i = 0; i < 3; ++i) signature.sources[i] = format_of(operation.sources[i]);
  // The types of these operations say only how many registers they take.
  if (operation.has(Matrix) || name.find("_bf16") != name.npos) {
    const std::string_view sums = name.substr(0, name.find('_', name.find('_', 2) + 1));
    signature.result = format_named(sums);
    signature.sources = {format_named(name), format_named(name), signature.result};
  }
  if (signature.result || signature.sources[0]) signature.arithmetic = arithmetic_named(name);
  return signature;
}

bool is_packed(Type type) {
  return type.kind == Kind::PackedHalf || type.kind == Kind::PackedFloat ||
         type.kind == Kind::PackedShort;
}

/// Which element of a source stands in the place of number `index`.
unsigned selected(Select select, unsigned index) {
  switch (select) {
    case Select::Word1:
    case Select::WidenedWord1:
    case Select::HighTwice: return 1;
    case Select::Swapped: return 1 - index;
    case Select::All: return index;
    default: return 0;
  }
}

Operand operand_at(Execution& x, const Source& source, Format format, unsigned lane,
                   unsigned index) {
  if (source.select == Select::WidenedWord0 || source.select == Select::WidenedWord1) {
    format = Format::Half;
  }
  const unsigned element = selected(source.select, index);
  Operand operand{.format = format};
  if (source.file <= File::Scalar) {
    operand.top = element_at(format, slot_of(source.file, source.value), lane, element);
    operand.value = Number{format, *operand.top}.read(*x.wave);
  } else {
    operand.value = value_of(format, x.scalar_pair(source) >> element * width_of(format) % 64);
  }
  if (source.absolute) operand.value = std::abs(operand.value);
  if (index == 0 ? source.negate : source.negate_high) operand.value = -operand.value;
  return operand;
}

std::vector<Operand> matrix_operands(Execution& x, const Instruction& in) {
  const Signature& signature = signature_of(*in.operation);
  std::vector<Operand> operands;
  for (unsigned i = 0; i < 3; ++i) {
    Source source{.value = in.sources[i].value, .file = in.sources[i].file};
    if (i == 2 && in.operation->has(Sparse)) {
      source = {.value = in.destination.index, .file = in.destination.file};
    }
    if (!signature.sources[i] || !holds_rows(source.file)) continue;
    const Format format = *signature.sources[i];
    const unsigned registers =
        i == 2 ? result_registers(in, *x.wave) : in.operation->sources[i].dwords;
    for (unsigned lane = 0; lane < x.wave->lane_count; ++lane) {
      for (unsigned index = 0; index < 32 * registers / width_of(format); ++index)
        operands.push_back(operand_at(x, source, format, lane, index));
    }
  }
  return operands;
}

std::string text_of(const Operand& operand) {
  if (std::isnan(operand.value)) return "nan";
  return operand.format == Format::Double ? strfmt("{}", operand.value)
                                          : strfmt("{}", static_cast<float>(operand.value));
}

}  // namespace

findings::CodePlace place_of(const WaveState& wave, uint64_t pc) {
  findings::CodePlace place{pc};
  for (const Call& call : wave.calls | std::views::reverse)
    place.return_addresses.push_back(call.return_address);
  return place;
}

bool is_choice(const Instruction& in) {
  const std::string_view name = in.operation->name;
  return name.ends_with("cndmask_b32") || name.starts_with("s_cselect");
}

uint32_t Cell::read(const WaveState& wave) const {
  return register_of(wave, *this) >> position & first_lanes(width);
}

void Cell::write(WaveState& wave, uint32_t bits) const {
  const uint32_t mask = first_lanes(width) << position;
  uint32_t& whole = register_of(wave, *this);
  whole = (whole & ~mask) | (bits << position & mask);
}

double Number::read(const WaveState& wave) const {
  if (format != Format::Double) return value_of(format, top.read(wave));
  return value_of(format, uint64_t{top.read(wave)} << 32 | Cell{top.slot - 1, top.lane}.read(wave));
}

Cell Number::exponent() const {
  const unsigned width = format == Format::Double ? 11 : format == Format::Half ? 5 : 8;
  return {top.slot, top.lane, top.position + top.width - 1 - width, width};
}

const Signature& signature_of(const Operation& operation) {
  thread_local std::unordered_map<const Operation*, Signature> known;
  const auto found = known.find(&operation);
  return found != known.end() ? found->second : known[&operation] = work_out(operation);
}

unsigned result_registers(const Instruction& in, const WaveState& wave) {
  if (in.destination.file == File::None) return 0;
  return in.operation->result.dwords * (in.operation->has(Matrix) ? kLanes / wave.lane_count : 1);
}

std::vector<Number> results_of(const Instruction& in, const WaveState& wave, unsigned lane) {
  const std::optional<Format> format = signature_of(*in.operation).result;
  if (!format || in.destination.file == File::None) return {};
  const unsigned slot = slot_of(in.destination.file, in.destination.index);
  if (!is_packed(in.operation->result) && !in.operation->has(Matrix)) {
    return {{*format, element_at(*format, slot, lane, in.output.select == Select::Word1 ? 1 : 0)}};
  }
  std::vector<Number> results(32 * result_registers(in, wave) / width_of(*format));
  for (unsigned index = 0; index < results.size(); ++index)
    results[index] = {*format, element_at(*format, slot, lane, index)};
  return results;
}

std::vector<Operand> operands_of(Execution& x, const Instruction& in, const Number& result) {
  const Operation& operation = *in.operation;
  if (operation.has(Matrix)) return matrix_operands(x, in);
  const Signature& signature = signature_of(operation);
  const bool is_second = is_packed(operation.result) &&
                         (result.top.position != 0 ||
                          result.top.slot != slot_of(in.destination.file, in.destination.index));
  std::vector<Operand> operands;
  for (unsigned i = 0; i < 3; ++i) {
    if (!signature.sources[i]) continue;
    unsigned lane = result.top.lane;
    if (i == 0 && in.dpp.control != Dpp::kOff) lane = source_lanes(x, in, 0)[lane];
    const auto add = [&](unsigned index) {
      operands.push_back(lane < kLanes
                             ? operand_at(x, in.sources[i], *signature.sources[i], lane, index)
                             : Operand{});
    };
    if (is_packed(operation.sources[i])) {
      add(is_second ? 1 : 0);
      if (!is_packed(operation.result)) add(1);
    } else if (!is_packed(operation.result) || is_second == (i == 1)) {
      add(0);
    }
  }
  if (signature.arithmetic == Arithmetic::Divide) return {operands[2], operands[1]};
  return operands;
}

std::string describe(const Operation& operation, std::span<const Operand> operands) {
  if (operation.has(Matrix)) return "a matrix product";
  std::vector<std::string> x;
  for (const Operand& operand : operands) x.push_back(text_of(operand));
  if (x.empty()) return {};
  // Compilers scale these operands first, so only the sign is sure to be the program's.
  const std::string scaled = operands[0].value < 0 ? " of a negative number" : '(' + x[0] + ')';
  switch (signature_of(operation).arithmetic) {
    using enum Arithmetic;
    case Add: return join(x, " + ");
    case Subtract: return join(x, " - ");
    case SubtractReversed: return x[1] + " - " + x[0];
    case Multiply: return join(x, " * ");
    case MultiplyAdd: return x[0] + " * " + x[1] + " + " + x.back();
    case Divide: return join(x, " / ");
    case Reciprocal: return "1 / " + x[0];
    case Root: return "sqrt" + scaled;
    case ReciprocalRoot: return (operands[0].value < 0 ? "sqrt" : "1 / sqrt") + scaled;
    case Logarithm: return "log2" + scaled;
    case Convert: return "converting " + x[0];
    default: return strfmt("{}({})", operation.name, join(x, ", "));
  }
}

std::string describe_as_division(std::span<const Operand> factors, size_t reciprocal) {
  const Operand denominator{1 / factors[reciprocal].value, factors[reciprocal].format};
  return text_of(factors[1 - reciprocal]) + " / " + text_of(denominator);
}

}  // namespace wavestep::vgpu::provenance
