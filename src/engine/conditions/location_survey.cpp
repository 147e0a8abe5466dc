#include "engine/conditions/location_survey.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <random>

#include "engine/inspect/variables.h"

namespace wavestep::engine {
namespace {

using symbols::Location;
using symbols::Piece;
using Op = FilterBuilder::Op;
using Format = FilterBuilder::Format;

constexpr unsigned kWordBits = 32, kLanes = 64;
/// A `__shared__` variable is looked for in each kernel that might have called its function.
constexpr size_t kMaxKernels = 32;

/// What all registers and memory hold in each trial, or zero for random numbers. Extremes show up
/// any extension, comparison or overflow. The lanes exist in waves of both sizes.
struct Trial {
  uint64_t contents;
  unsigned lane;
};
constexpr std::array<Trial, 8> kTrials{{{0, 0},
                                        {0, 31},
                                        {0, 6},
                                        {0, 12},
                                        {0, 21},
                                        {1, 1},
                                        {UINT64_MAX, 17},
                                        {0x8000'0000'8000'0000, 24}}};

bool is_sgpr(RegisterId id) {
  return (amdgpu::sgpr(0) <= id && id <= amdgpu::sgpr(63)) ||
         (amdgpu::sgpr(64) <= id && id < amdgpu::sgpr(amdgpu::kMaxSgprs));
}

/// A frame whose contents are invented as they are asked for.
class MadeUpFrame final : public symbols::FrameAccess {
 public:
  struct Reading {
    std::optional<RegisterId> register_id;
    Address address;
    unsigned bits = kWordBits;
    uint64_t value = 0;
  };

  MadeUpFrame(Trial trial, std::optional<uint64_t> kernel)
      : trial_(trial), kernel_(kernel), random_(trial.lane) {}

  std::optional<Bytes> read_register(RegisterId id) override {
    if (!is_sgpr(id) && !amdgpu::is_vector(id)) throw BeyondFilters();
    const auto known = std::ranges::find(readings, id, &Reading::register_id);
    const uint32_t value = known != readings.end() ? known->value : invent({.register_id = id});
    if (is_sgpr(id)) return to_bytes(value);
    std::array<uint32_t, kLanes> row{};
    std::ranges::generate(row, std::ref(random_));
    row[trial_.lane] = value;
    return to_bytes(row);
  }

  size_t read_memory(Address address, ByteSpan out) override {
    if (out.empty() || out.size() > sizeof(uint64_t)) throw BeyondFilters();
    const uint64_t value = invent({.address = address, .bits = 8 * unsigned(out.size())});
    std::copy_n(bytes_of(value).begin(), out.size(), out.begin());
    return out.size();
  }

  void write_register(RegisterId, ByteView) override { throw BeyondFilters(); }
  size_t write_memory(Address, ByteView) override { throw BeyondFilters(); }
  unsigned lane() override { return trial_.lane; }
  unsigned lane_count() override { return kLanes; }
  std::optional<uint64_t> kernel_entry() override {
    depends_on_kernel = true;
    return kernel_;
  }

  std::vector<Reading> readings;
  bool depends_on_kernel = false;

 private:
  uint64_t invent(Reading reading) {
    const uint64_t contents = trial_.contents != 0 ? trial_.contents : random_();
    reading.value = contents & UINT64_MAX >> (64 - reading.bits);
    return readings.emplace_back(reading).value;
  }

  Trial trial_;
  std::optional<uint64_t> kernel_;
  std::mt19937_64 random_;
};

/// One thing as each trial has it.
template <class T>
using Samples = std::array<T, kTrials.size()>;

/// The part that all trials agree on. Anything else is beyond a filter.
template <class T, class Part>
auto agreed(const Samples<T>& samples, Part part) {
  const auto first = std::invoke(part, samples[0]);
  for (const T& sample : samples) {
    if (std::invoke(part, sample) != first) throw BeyondFilters();
  }
  return first;
}

template <class T, class Part>
auto each(const Samples<T>& samples, Part part) {
  Samples<std::remove_cvref_t<std::invoke_result_t<Part, const T&>>> parts{};
  std::ranges::transform(samples, parts.begin(), part);
  return parts;
}

/// A variable's location in every trial, and the terms that explain the differences.
class Survey {
 public:
  Survey(FilterBuilder& builder, const Image& image, const symbols::Variable& variable, uint64_t pc,
         std::optional<uint64_t> kernel)
      : builder_(builder) {
    Samples<std::vector<MadeUpFrame::Reading>> readings;
    for (size_t i = 0; i < kTrials.size(); ++i) {
      MadeUpFrame frame(kTrials[i], kernel);
      locations_[i] = image.module->locate(variable, {frame, image.bias, pc});
      readings[i] = std::move(frame.readings);
      depends_on_kernel_ = frame.depends_on_kernel;
    }
    const size_t count = agreed(readings, [](const auto& all) { return all.size(); });
    for (size_t i = 0; i < count; ++i) {
      add_input(each(readings, [i](const auto& all) { return all[i]; }));
    }
  }

  bool depends_on_kernel() const { return depends_on_kernel_; }
  bool is_optimized_out() const { return agreed(locations_, is_undefined); }

  std::optional<Operand::InMemory> in_memory() const {
    if (!agreed(locations_, [](const Location& at) { return at.address().has_value(); })) {
      return std::nullopt;
    }
    return explain(each(locations_, [](const Location& at) { return *at.address(); }));
  }

  Term read(uint64_t bit_offset, Format format) const {
    const Samples<Location> parts = each(locations_, [&](const Location& at) {
      return at.advanced(bit_offset).truncated(format.bits);
    });
    const size_t count = agreed(parts, [](const Location& at) { return at.pieces.size(); });
    Term whole{};
    for (size_t i = 0, position = 0; i < count; position += parts[0].pieces[i++].bit_size) {
      const Term piece = read(each(parts, [i](const Location& at) { return at.pieces[i]; }));
      whole = i == 0 ? piece
                     : builder_.binary(
                           Op::Or, whole,
                           builder_.binary(Op::ShiftLeft, piece, builder_.constant(position)));
    }
    return builder_.field(whole, 0, format);
  }

 private:
  struct Input {
    Term term;
    Samples<uint64_t> values;
  };

  void add_input(const Samples<MadeUpFrame::Reading>& readings) {
    using Reading = MadeUpFrame::Reading;
    const Format format{.bits = static_cast<uint8_t>(agreed(readings, &Reading::bits))};
    Term term{};
    if (const std::optional<RegisterId> id = agreed(readings, &Reading::register_id)) {
      term = builder_.input(Op::Register, *id, format);
    } else {
      const auto [space, address] = explain(each(readings, &Reading::address));
      term = builder_.load(space, address, 0, format);
    }
    inputs_.push_back({term, each(readings, &Reading::value)});
  }

  /// An input, shifted right, plus a constant. The shift is for a value that the optimiser has
  /// rebuilt from another, and for stack pointers that count a whole wave's bytes.
  std::optional<Term> follow_input(const Samples<uint64_t>& numbers, uint8_t bits) const {
    constexpr unsigned kLeastBits = 8;  // Fewer could agree in every trial by chance.
    if (bits < kLeastBits) return std::nullopt;
    for (const Input& input : inputs_) {
      for (unsigned shift = 0; shift + kLeastBits <= kWordBits; ++shift) {
        Samples<uint64_t> distances{};
        std::ranges::transform(numbers, input.values, distances.begin(), [&](auto to, auto from) {
          return (to - (from >> shift)) & UINT64_MAX >> (64 - bits);
        });
        const bool fit = std::ranges::all_of(numbers, [&](auto n) { return n >> (bits - 1) <= 1; });
        if (fit && is_constant(distances)) {
          return builder_.plus(builder_.field(input.term, shift, {}), distances[0], {.bits = bits});
        }
      }
    }
    return std::nullopt;
  }

  static bool is_constant(const Samples<uint64_t>& numbers) {
    return std::ranges::count(numbers, numbers[0]) == std::ssize(numbers);
  }

  Operand::InMemory explain(const Samples<Address>& addresses) const {
    const AddressSpace space = agreed(addresses, &Address::space);
    const Samples<uint64_t> offsets = each(addresses, &Address::offset);
    if (is_constant(offsets)) return {space, builder_.constant(offsets[0])};
    for (const uint8_t bits : {64, 32}) {
      if (const std::optional<Term> term = follow_input(offsets, bits)) return {space, *term};
    }
    throw BeyondFilters();
  }

  Term read(const Samples<Piece>& pieces) const {
    const Format format{.bits = static_cast<uint8_t>(agreed(pieces, &Piece::bit_size))};
    switch (agreed(pieces, &Piece::kind)) {
      case Piece::Kind::Register: return read_register(pieces, format);
      case Piece::Kind::Implicit: return read_implicit(pieces, format);
      case Piece::Kind::Memory: {
        const auto [space, address] = explain(each(pieces, &Piece::address));
        return builder_.load(space, address, agreed(pieces, &Piece::bit_offset), format);
      }
      case Piece::Kind::Undefined: return builder_.input(Op::Doubt);
      case Piece::Kind::ImplicitPointer: break;
    }
    throw BeyondFilters();
  }

  Term read_register(Samples<Piece> pieces, Format format) const {
    const RegisterId id = agreed(pieces, &Piece::register_id);
    if (amdgpu::is_vector(id)) {
      for (size_t i = 0; i < pieces.size(); ++i)
        pieces[i].bit_offset -= kTrials[i].lane * kWordBits;
    } else if (!is_sgpr(id)) {
      throw BeyondFilters();
    }
    const uint64_t shift = agreed(pieces, &Piece::bit_offset);
    if (shift >= kWordBits || shift + format.bits > kWordBits) return builder_.input(Op::Doubt);
    return builder_.field(builder_.input(Op::Register, id, {.bits = kWordBits}), shift, format);
  }

  Term read_implicit(const Samples<Piece>& pieces, Format format) const {
    MadeUpFrame unused({}, std::nullopt);
    const Samples<symbols::Contents> contents = each(pieces, [&](const Piece& piece) {
      return symbols::read_bits({{piece}}, format.bits, unused);
    });
    if (!agreed(contents, [](const auto& read) { return read.gaps.empty(); })) {
      return builder_.input(Op::Doubt);
    }
    const auto numbers = each(contents, [](const auto& read) { return to_unsigned(read.bytes); });
    // With inputs, it may be a comparison that no trial happened to meet.
    if (inputs_.empty() && is_constant(numbers)) return builder_.constant(numbers[0]);
    if (const std::optional<Term> term = follow_input(numbers, format.bits)) return *term;
    throw BeyondFilters();
  }

  FilterBuilder& builder_;
  Samples<Location> locations_;
  std::vector<Input> inputs_;
  bool depends_on_kernel_ = false;
};

Operand::InMemory survey_in_each_kernel(FilterBuilder& builder, const Image& image,
                                        const symbols::Variable& variable, uint64_t pc) {
  if (image.module->kernels().size() > kMaxKernels) throw BeyondFilters();
  Term address = builder.input(Op::Doubt);
  for (const symbols::Kernel& kernel : image.module->kernels()) {
    const uint64_t entry = kernel.entry + image.bias;
    const auto place = Survey(builder, image, variable, pc, entry).in_memory();
    if (!place || place->space != AddressSpace::Local) continue;
    const Term is_it =
        builder.binary(Op::Equal, builder.input(Op::KernelEntry), builder.constant(entry));
    address = builder.select(is_it, place->address, address);
  }
  return {AddressSpace::Local, address};
}

}  // namespace

std::optional<Operand> survey_variable(FilterBuilder& builder, const Image& image,
                                       const symbols::Variable& variable, const Vantage& vantage) {
  std::optional<uint64_t> kernel;
  if (vantage.scope != nullptr && vantage.scope->function->outermost()->is_kernel) {
    kernel = vantage.scope->function->outermost()->entry + vantage.image->bias;
  }
  const uint64_t pc = variable.scope != nullptr ? vantage.pc : 0;
  const auto survey = std::make_shared<Survey>(builder, image, variable, pc, kernel);
  if (survey->depends_on_kernel() && !kernel) {
    return Operand{variable.type, survey_in_each_kernel(builder, image, variable, pc)};
  }
  if (survey->is_optimized_out()) return std::nullopt;
  if (const auto place = survey->in_memory()) return Operand{variable.type, *place};
  return Operand{variable.type,
                 [survey](uint64_t offset, Format format) { return survey->read(offset, format); }};
}

}  // namespace wavestep::engine
