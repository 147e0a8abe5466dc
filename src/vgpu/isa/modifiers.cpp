#include "vgpu/isa/modifiers.h"

#include <optional>

#include "vgpu/isa/execution.h"
#include "vgpu/isa/half.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/consecutive.h"

namespace wavestep::vgpu {
namespace {

constexpr int kNoLane = -1;

/// The lane that DPP reads for `lane`; nothing if the control is reserved.
std::optional<int> dpp_source(unsigned control, int lane) {
  const int row = lane & ~15, column = lane & 15, amount = static_cast<int>(control & 15);
  if (control >= Dpp::kEight) return (lane & ~7) + (control >> 3 * (lane & 7) & 7);
  if (control < 0x100) return (lane & ~3) + (control >> 2 * (lane & 3) & 3);  // quad_perm
  switch (control) {
    case 0x101 ... 0x10f: return column + amount < 16 ? lane + amount : kNoLane;  // row_shl
    case 0x111 ... 0x11f: return column >= amount ? lane - amount : kNoLane;      // row_shr
    case 0x121 ... 0x12f: return row + ((column - amount) & 15);                  // row_ror
    case 0x130: return lane < 63 ? lane + 1 : kNoLane;                            // wave_shl
    case 0x134: return (lane + 1) & 63;                                           // wave_rol
    case 0x138: return lane > 0 ? lane - 1 : kNoLane;                             // wave_shr
    case 0x13c: return (lane - 1) & 63;                                           // wave_ror
    case 0x140: return lane ^ 15;                                                 // row_mirror
    case 0x141: return lane ^ 7;                                                  // row_half_mirror
    case 0x142: return row > 0 ? row - 1 : kNoLane;                               // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : kNoLane;                                 // row_bcast:31
    case 0x150 ... 0x15f: return row + amount;                                    // row_newbcast
    case 0x160 ... 0x16f: return lane ^ amount;                                   // row_xmask
    default: return std::nullopt;
  }
}

/// Gives the lanes that are to be written.
LaneMask exchange_lanes(const Dpp& dpp, LaneMask exec, std::span<Row> value) {
  LaneMask written = 0;
  for (Row& row : value) {
    const Row before = row;
    for_each_lane(exec, [&](unsigned lane) {
      const int from = *dpp_source(dpp.control, static_cast<int>(lane));
      const bool present = from != kNoLane && (dpp.fetch_inactive || has_lane(exec, from));
      row[lane] = present ? before[from] : 0;
      if ((present || dpp.zero_if_absent) && (dpp.row_mask >> lane / 16 & 1) != 0 &&
          (dpp.bank_mask >> lane / 4 % 4 & 1) != 0) {
        written |= lane_bit(lane);
      }
    });
  }
  return written;
}

template <class Change>
void change_each(Row& row, Change change) {
  for (uint32_t& value : row) value = change(value);
}

void select_part(const Source& source, Row& row) {
  switch (source.select) {
    case Select::All: return;
    case Select::LowTwice:
      return change_each(row, [](uint32_t v) { return v << 16 | (v & 0xffff); });
    case Select::HighTwice:
      return change_each(row, [](uint32_t v) { return v >> 16 | (v & ~0xffff); });
    case Select::Swapped: return change_each(row, [](uint32_t v) { return v << 16 | v >> 16; });
    case Select::WidenedWord0:
    case Select::WidenedWord1:
      return change_each(row, [shift = source.select == Select::WidenedWord1 ? 16 : 0](uint32_t v) {
        return std::bit_cast<uint32_t, float>(
            std::bit_cast<Half>(static_cast<uint16_t>(v >> shift)));
      });
    default:
      const Field field = field_of(source.select);
      const uint32_t mask = (1U << field.width) - 1;
      const uint32_t sign = source.sign_extend ? 1U << (field.width - 1) : 0;
      change_each(row, [=](uint32_t v) { return ((v >> field.position & mask) ^ sign) - sign; });
  }
}

void change_signs(const Source& source, Type type, std::span<Row> value) {
  const auto change = [&](Row& row, uint32_t sign, bool negate) {
    if (!negate && !source.absolute) return;
    const uint32_t keep = source.absolute ? ~sign : ~0U, flip = negate ? sign : 0;
    change_each(row, [=](uint32_t v) { return (v & keep) ^ flip; });
  };
  constexpr uint32_t kLowSign = 1U << 15, kHighSign = 1U << 31;
  switch (type.kind) {
    case Kind::Short:
    case Kind::Half: return change(value[0], kLowSign, source.negate);
    case Kind::PackedShort:
    case Kind::PackedHalf:
      change(value[0], kLowSign, source.negate);
      return change(value[0], kHighSign, source.negate_high);
    case Kind::PackedFloat:
      change(value[0], kHighSign, source.negate);
      return change(value[1], kHighSign, source.negate_high);
    default: return change(value.back(), kHighSign, source.negate);
  }
}

/// Copies a source into temporaries, with its part selected.
std::span<Row> fetch(Execution& x, const Instruction& in, unsigned index) {
  const Source& source = in.sources[index];
  const Type type = in.operation->sources[index];
  const std::span<Row> value(&x.temporaries[2 * index], type.dwords);
  const auto copy = [&](unsigned to, unsigned from) {
    x.moves.merge(value[to], x.read(in, index, from), kAllLanes);
  };
  if (type.dwords == 2) {
    copy(0, source.select == Select::HighTwice || source.select == Select::Swapped ? 1 : 0);
    copy(1, source.select == Select::LowTwice || source.select == Select::Swapped ? 0 : 1);
  } else {
    copy(0, 0);
    select_part(source, value[0]);
  }
  return value;
}

/// Applies omod and clamp.
class Limiter {
 public:
  Limiter(const OutputModifiers& output, uint32_t mode, Kind kind)
      : clamp_(output.clamp), nan_is_zero_((mode & kModeDx10Clamp) != 0) {
    // Hardware ignores omod wherever it would break IEEE's rules.
    if ((mode & kModeIeee) == 0 && (denormal_mode(mode, kind) & 2) == 0) {
      factor_ = std::array{1.0, 2.0, 4.0, 0.5}[output.scale];
    }
  }

  template <class T, class Bits>
  Bits apply(Bits bits) const {
    double value = std::bit_cast<T>(bits) * factor_;
    if (clamp_ && (nan_is_zero_ || !std::isnan(value)))
      value = value > 0 ? std::min(value, 1.0) : 0;
    return std::bit_cast<Bits>(static_cast<T>(value));
  }

 private:
  bool clamp_;
  bool nan_is_zero_;
  double factor_ = 1;
};

void limit(const Limiter& limiter, Kind kind, std::span<Row> value) {
  if (kind == Kind::Double) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint64_t bits = limiter.apply<double>(value[0][lane] | uint64_t{value[1][lane]} << 32);
      value[0][lane] = bits;
      value[1][lane] = bits >> 32;
    }
  } else if (kind == Kind::Half || kind == Kind::PackedHalf) {
    change_each(value[0], [&](uint32_t v) {
      return limiter.apply<Half, uint16_t>(v) | uint32_t{limiter.apply<Half, uint16_t>(v >> 16)}
                                                    << 16;
    });
  } else {
    for (Row& row : value) change_each(row, [&](uint32_t v) { return limiter.apply<float>(v); });
  }
}

void place_part(const OutputModifiers& output, const Row& before, Row& row) {
  const Field field = field_of(output.select);
  const uint32_t mask = (1U << field.width) - 1;
  const uint32_t sign = output.unused == Unused::SignExtended ? 1U << (field.width - 1) : 0;
  const uint32_t kept = output.unused == Unused::Kept ? ~(mask << field.position) : 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    row[lane] = (((row[lane] & mask) ^ sign) - sign) << field.position | (before[lane] & kept);
  }
}

void finish_result(Execution& x, const Instruction& in) {
  const Type type = in.operation->result;
  const std::span<Row> value(&x.temporaries[kResultTemporary], type.dwords);
  if (in.output.clamp || in.output.scale != 0) {
    limit(Limiter(in.output, x.wave->mode, type.kind), type.kind, value);
  }
  if (in.output.select != Select::All) place_part(in.output, *x.rows(in.destination), value[0]);
  for (unsigned dword = 0; dword < type.dwords; ++dword) x.write(in, value[dword], dword);
}

void execute_modified(Execution& x, const Instruction& in) {
  const LaneMask exec = x.exec();
  const bool exchanges = in.dpp.control != Dpp::kOff;
  Instruction plain = in;
  for (unsigned index = 0; index < 3; ++index) {
    const bool exchanged = exchanges && index == 0;
    if (!in.sources[index].is_modified() && !exchanged) continue;
    const std::span<Row> value = fetch(x, in, index);
    if (exchanged) x.wave->set_exec(exchange_lanes(in.dpp, exec, value));
    change_signs(in.sources[index], in.operation->sources[index], value);
    plain.sources[index] = {.value = 2 * index, .file = File::Temporary};
  }
  if (in.output.any()) plain.destination = {File::Temporary, kResultTemporary};
  in.operation->handler(x, plain);
  if (in.output.any()) finish_result(x, in);
  const bool sets_exec = in.operation->has(WritesMask) && in.scalar == kExec;
  if (exchanges && !sets_exec) x.wave->set_exec(exec);
}

/// The data passes through a temporary, and each lane's dword follows the one before it in LDS.
void execute_with_lds(Execution& x, const Instruction& in) {
  if (x.exec() == 0) return;
  Addresses addresses = consecutive_dwords(x);
  addresses.origin += (x.wave->scalars[kM0] & 0xfffc) + in.offset;

  Row* data = &x.temporaries[kResultTemporary];
  Instruction plain = in;
  if (in.operation->movement.direction == Direction::Load) {
    plain.destination = {File::Temporary, kResultTemporary};
    in.operation->handler(x, plain);
    if (x.flow == Flow::Stop) return;
    x.access(Space::Local, addresses, {.direction = Direction::Store, .size = 4, .data = data});
  } else if (x.access(Space::Local, addresses, {.size = 4, .result = data})) {
    plain.sources[1] = {.value = kResultTemporary, .file = File::Temporary};
    in.operation->handler(x, plain);
  }
}

void execute_with_status(Execution& x, const Instruction& in) {
  Instruction plain = in;
  for (Source& source : plain.sources) {
    if (source.file != File::Status) continue;
    source.file = File::Constant;
    source.value = x.wave->status() >> source.value & 1;
  }
  handler_for(plain)(x, plain);
}

}  // namespace

Handler handler_for(const Instruction& in) {
  bool modified = in.output.any() || in.dpp.control != Dpp::kOff;
  for (const Source& source : in.sources) {
    if (source.file == File::Status) return execute_with_status;
    modified = modified || source.is_modified();
  }
  if (in.to_lds) return execute_with_lds;
  if (!modified) return in.operation->handler;
  return in.operation->has(Unmodified) ? stop_as_illegal : execute_modified;
}

bool is_dpp_control(unsigned control, const Arch& arch) {
  const bool crosses_rows = (0x130 <= control && control < 0x140) || (control | 1) == 0x143;
  const bool is_xmask = control >= 0x160;
  return dpp_source(control, 0).has_value() && !(arch.is_rdna() ? crosses_rows : is_xmask);
}

}  // namespace wavestep::vgpu
