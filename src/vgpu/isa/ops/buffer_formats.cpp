// Buffer instructions that convert between registers and the channels of a packed format.

#include <cmath>
#include <numeric>
#include <optional>

#include "vgpu/isa/ops/buffer.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/signature.h"

namespace wavestep::vgpu {
namespace {

/// What a channel's bits mean. Numbered as on gfx9.
enum class Number : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float = 7 };

struct Layout {
  std::array<uint8_t, 4> widths;  ///< Of the channels, from the lowest bit up.
  uint8_t rdna_numbers;           ///< A bit for each `Number` that RDNA has with it.
};

constexpr uint8_t kFixed = 0x3f, kAny = 0xbf, kWhole = 0xb0;

/// By gfx9's data format. RDNA counts through the pairs of layout and number that it has.
constexpr Layout kLayouts[] = {
    {{}, 1},
    {{8}, kFixed},
    {{16}, kAny},
    {{8, 8}, kFixed},
    {{32}, kWhole},
    {{16, 16}, kAny},
    {{11, 11, 10}, 0x80},
    {{10, 11, 11}, 0x80},
    {{2, 10, 10, 10}, 0x33},
    {{10, 10, 10, 2}, kFixed},
    {{8, 8, 8, 8}, kFixed},
    {{32, 32}, kWhole},
    {{16, 16, 16, 16}, kAny},
    {{32, 32, 32}, kWhole},
    {{32, 32, 32, 32}, kWhole},
};

class DataFormat {
 public:
  /// Nothing for a reserved code. Code 0 has no channels: the buffer is not bound.
  static std::optional<DataFormat> find(unsigned code, const Arch& arch) {
    unsigned rdna_code = 0;
    for (unsigned pair = 0; pair < 8 * std::size(kLayouts); ++pair) {
      const DataFormat format(kLayouts[pair / 8], static_cast<Number>(pair % 8));
      const bool on_rdna = (format.layout_.rdna_numbers >> pair % 8 & 1) != 0;
      if (arch.is_rdna() ? on_rdna && rdna_code++ == code : pair == code) {
        return format.makes_sense() ? std::optional(format) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  unsigned size() const { return position(4) / 8; }
  bool has(unsigned channel) const { return layout_.widths[channel] != 0; }
  bool is_integer() const { return number_ == Number::Uint || number_ == Number::Sint; }
  bool is_signed() const {
    return number_ != Number::Float && (static_cast<int>(number_) & 1) != 0;
  }

  /// A channel as a 32-bit integer or float. `data` holds the elements, a dword to a row.
  u32 load(const Row* data, unsigned lane, unsigned channel) const {
    const unsigned width = layout_.widths[channel], first = position(channel);
    const u32 top = data[first / 32][lane] >> first % 32 << (32 - width);
    const i64 value = (is_signed() ? i64{static_cast<i32>(top)} : i64{top}) >> (32 - width);
    if (is_integer() || (number_ == Number::Float && width == 32)) return value;
    if (number_ == Number::Float) return to_bits<float>(from_bits<Half>(value << dropped(width)));
    if (!is_normalised()) return to_bits(static_cast<float>(value));
    return to_bits(
        static_cast<float>(std::max(static_cast<double>(value) / greatest(width), -1.0)));
  }

  /// The reverse, into bits that are zero.
  void store(Row* data, unsigned lane, unsigned channel, u32 value) const {
    const unsigned width = layout_.widths[channel], first = position(channel);
    data[first / 32][lane] |= (narrow(value, width) & ~0U >> (32 - width)) << first % 32;
  }

 private:
  DataFormat(const Layout& layout, Number number) : layout_(layout), number_(number) {}

  bool makes_sense() const {
    if (number_ == Number::Float) return (layout_.rdna_numbers & 0x80) != 0 || size() == 0;
    return number_ <= Number::Sint;
  }
  bool is_normalised() const { return number_ <= Number::Snorm; }
  unsigned position(unsigned channel) const {
    return std::accumulate(layout_.widths.begin(), layout_.widths.begin() + channel, 0U);
  }
  double greatest(unsigned width) const { return std::ldexp(1, width - is_signed()) - 1; }
  /// Floats of fewer than 16 bits are halves without a sign and without their last bits.
  static unsigned dropped(unsigned width) { return width < 16 ? 15 - width : 0; }

  u32 narrow(u32 bits, unsigned width) const {
    double value = from_bits<float>(bits);
    if (number_ == Number::Float) {
      if (width == 32) return bits;
      return Half(width < 16 && value < 0 ? 0 : value).bits >> dropped(width);
    }
    const double most = greatest(width);
    if (is_integer()) value = is_signed() ? i64{static_cast<i32>(bits)} : i64{bits};
    if (is_normalised()) value = std::nearbyint(std::clamp(value, -1.0, 1.0) * most);
    if (std::isnan(value)) return 0;
    return static_cast<i64>(std::clamp(value, is_signed() ? -most - 1 : 0, most));
  }

  Layout layout_;
  Number number_;
};

/// The variant of an operation: how many values each lane has, and in what form.
constexpr unsigned kCountMask = 7, kHalves = 8, kTyped = 16;

/// One formatted load or store.
class FormattedAccess {
 public:
  FormattedAccess(Execution& x, const Instruction& in, const DataFormat& format)
      : x_(x), in_(in), format_(format), lanes_(x, in, format.size(), true) {}

  void load() {
    if (!move(Direction::Load)) return;
    Row* registers = x_.rows(in_.destination);
    for_each_lane(x_.exec(), [&](unsigned lane) {
      for (unsigned index = 0; index < count(); ++index)
        put(registers, lane, index, fetch(lane, index));
    });
  }

  void store() {
    std::fill_n(data(), 4, Row{});
    for_each_lane(x_.exec(), [&](unsigned lane) {
      for (unsigned index = 0; index < count(); ++index) {
        const unsigned channel = selector(index) - kFirstChannel;
        if (channel < 4 && format_.has(channel))
          format_.store(data(), lane, channel, take(lane, index));
      }
    });
    move(Direction::Store);
  }

 private:
  static constexpr unsigned kOne = 1, kFirstChannel = 4;

  unsigned count() const { return in_.operation->variant & kCountMask; }
  bool in_halves() const { return (in_.operation->variant & kHalves) != 0; }
  unsigned first_half() const { return in_.operation->movement.part == Part::HighHalf ? 1 : 0; }
  Row* data() const { return x_.temporaries.data(); }
  unsigned dwords() const { return (format_.size() + 3) / 4; }
  LaneMask in_range() const { return dwords() == 0 ? 0 : lanes_.by_dwords_in_range[dwords()]; }

  unsigned selector(unsigned index) const {
    if ((in_.operation->variant & kTyped) != 0) return kFirstChannel + index;
    return BufferDescriptor(*x_.wave, in_.scalar).selectors() >> 3 * index & 7;
  }

  bool move(Direction direction) {
    if (in_range() == 0) return true;
    Addresses addresses;
    lanes_.survey(x_, dwords(), addresses);
    return x_.access(
        Space::Global, addresses,
        {.direction = direction, .size = format_.size(), .result = data(), .data = data()});
  }

  u32 fetch(unsigned lane, unsigned index) const {
    if (selector(index) == kOne) return format_.is_integer() ? 1 : to_bits(1.0F);
    const unsigned channel = selector(index) - kFirstChannel;
    const bool present = channel < 4 && format_.has(channel) && has_lane(in_range(), lane);
    return present ? format_.load(data(), lane, channel) : 0;
  }

  void put(Row* registers, unsigned lane, unsigned index, u32 value) const {
    if (!in_halves()) {
      registers[index][lane] = value;
      return;
    }
    const u32 bits = format_.is_integer() ? value & 0xffff : Half(from_bits<float>(value)).bits;
    const unsigned half = first_half() + index, shift = half % 2 * 16;
    u32& dword = registers[half / 2][lane];
    dword = (dword & ~(0xffffU << shift)) | bits << shift;
  }

  u32 take(unsigned lane, unsigned index) const {
    const Row* registers = x_.rows(in_.sources[1]);
    if (!in_halves()) return registers[index][lane];
    const unsigned half = first_half() + index;
    const u16 bits = registers[half / 2][lane] >> half % 2 * 16;
    if (!format_.is_integer()) return to_bits<float>(from_bits<Half>(bits));
    return format_.is_signed() ? static_cast<i16>(bits) : bits;
  }

  Execution& x_;
  const Instruction& in_;
  DataFormat format_;
  BufferLanes lanes_;
};

void formatted(Execution& x, const Instruction& in) {
  const bool typed = (in.operation->variant & kTyped) != 0;
  const std::optional<DataFormat> format = DataFormat::find(
      typed ? in.format : BufferDescriptor(*x.wave, in.scalar).format(), *x.wave->arch);
  if (!format) return stop_as_illegal(x, in);
  FormattedAccess access(x, in, *format);
  in.operation->movement.direction == Direction::Load ? access.load() : access.store();
}

void add_both_ways(Catalogue& catalogue, const std::string& values, unsigned variant, Part part) {
  const std::string prefix = (variant & kTyped) != 0 ? "tbuffer_" : "buffer_";
  const unsigned count = variant & kCountMask;
  const Type type = dwords((variant & kHalves) != 0 ? (count + 1) / 2 : count);
  const auto size = static_cast<uint8_t>(4 * type.dwords);
  catalogue.add(prefix + "load_format_" + values,
                {.handler = formatted,
                 .result = type,
                 .variant = variant,
                 .movement = {Direction::Load, size, false, part}});
  catalogue.add(prefix + "store_format_" + values,
                {.handler = formatted,
                 .sources = {kNone, type},
                 .variant = variant,
                 .movement = {Direction::Store, size, false, part}});
}

}  // namespace

void add_buffer_formats(Catalogue& catalogue) {
  for (const unsigned typed : {0U, kTyped}) {
    for (unsigned count = 1; count <= 4; ++count) {
      const std::string values("xyzw", count);
      add_both_ways(catalogue, values, typed | count, Part::Whole);
      add_both_ways(catalogue, "d16_" + values, typed | count | kHalves, Part::Whole);
    }
  }
  add_both_ways(catalogue, "d16_hi_x", 1 | kHalves, Part::HighHalf);
}

}  // namespace wavestep::vgpu
