#include "target/hit_filter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

namespace wavestep::target {
namespace {

using Op = FilterStep::Op;
using Kind = FilterStep::Format::Kind;

constexpr unsigned kMaxLanes = 64;
constexpr LaneMask kEveryLane = first_lanes(kMaxLanes);
constexpr uint64_t kApertureSize = uint64_t{1} << 32;

/// The result of one step.
struct alignas(64) Column {
  std::array<uint64_t, kMaxLanes> numbers;
  LaneMask doubts;
  bool is_uniform;

  LaneMask nonzero_lanes() const {
    if (is_uniform) return numbers[0] != 0 ? kEveryLane : 0;
    // Most hits are false in every lane, which takes fewer instructions to see.
    uint64_t any = 0;
#pragma GCC unroll 8
    for (const uint64_t number : numbers) any |= number;
    LaneMask lanes = 0;
    for (unsigned lane = 0; any != 0 && lane < kMaxLanes; ++lane) {
      lanes |= LaneMask{numbers[lane] != 0} << lane;
    }
    return lanes;
  }
};

double decode_half(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return (bits & 0x8000) != 0 ? -size : size;
}

double real_in(uint64_t number) { return std::bit_cast<double>(number); }

/// By arithmetic, because not every processor can compare vectors of 64-bit integers.
uint64_t differ(uint64_t a, uint64_t b) { return ((a - b) | (b - a)) >> 63; }
uint64_t differ(double a, double b) { return a != b ? 1 : 0; }

/// A function of its own, so that the compiler knows that it may work on many lanes at once.
template <class Compute>
void fill_lanes(uint64_t* __restrict numbers, Compute compute) {
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kMaxLanes; ++lane) numbers[lane] = compute(lane);
}

/// One step of a filter, on one wave.
class StepRun {
 public:
  StepRun(WaveView& view, LaneMask lanes, const FilterStep& step, Column* columns, Column& out)
      : view_(view),
        lanes_(lanes),
        step_(step),
        a_(columns[step.a]),
        b_(columns[step.b]),
        c_(columns[step.c]),
        out_(out) {}

  void run() {
    out_.is_uniform = true;
    out_.doubts = 0;
    if (step_.op < Op::Load) return read_wave();
    out_.is_uniform = a_.is_uniform;
    out_.doubts = a_.doubts;
    if (step_.op == Op::Load) return load();
    if (step_.op < Op::Add) return convert();
    if (step_.op == Op::Select) return select();
    out_.is_uniform &= b_.is_uniform;
    out_.doubts |= b_.doubts;
    switch (step_.format.kind) {
      case Kind::Unsigned: return combine<uint64_t>();
      case Kind::Signed: return combine<int64_t>();
      case Kind::Real: return combine<double>();
    }
  }

 private:
  void broadcast(uint64_t number) {
    fill_lanes(out_.numbers.data(), [number](unsigned) { return number; });
  }

  /// Stores `compute(lane)` as it is.
  template <class Compute>
  void fill_raw(Compute compute) {
    if (out_.is_uniform) return broadcast(compute(0U));
    fill_lanes(out_.numbers.data(), compute);
  }

  /// Stores `compute(lane)` in the step's format.
  template <class Compute>
  void fill(Compute compute) {
    const unsigned bits = step_.format.bits;
    if constexpr (std::is_floating_point_v<decltype(compute(0U))>) {
      fill_raw([&](unsigned lane) {
        const double real = compute(lane);
        return std::bit_cast<uint64_t>(bits == 32 ? double{static_cast<float>(real)} : real);
      });
    } else {
      const uint64_t mask = UINT64_MAX >> (64 - bits);
      const uint64_t sign = step_.format.kind == Kind::Signed ? uint64_t{1} << (bits - 1) : 0;
      fill_raw([=](unsigned lane) {
        return ((static_cast<uint64_t>(compute(lane)) & mask) ^ sign) - sign;
      });
    }
  }

  void fill_with(uint64_t number) {
    fill([number](unsigned) { return number; });
  }

  void doubt(unsigned lane) { out_.doubts |= out_.is_uniform ? kEveryLane : lane_bit(lane); }

  void read_wave() {
    const uint64_t immediate = step_.immediate;
    switch (step_.op) {
      case Op::Constant: return broadcast(immediate);
      case Op::Register: return read_words(view_.register_words(immediate));
      case Op::Lane: out_.is_uniform = false; return fill([](unsigned lane) { return lane; });
      case Op::LaneCount: return fill_with(view_.wave.lane_count);
      case Op::KernelEntry: return fill_with(view_.dispatch().entry_address);
      case Op::ArgumentsAddress: return fill_with(view_.dispatch().arguments_address);
      case Op::WorkItemPosition: return read_positions();
      case Op::WorkgroupPosition: return fill_with(view_.wave.workgroup.at(immediate));
      case Op::WorkgroupSize: return fill_with(view_.dispatch().workgroup.at(immediate));
      case Op::GridSize: return fill_with(view_.dispatch().grid.at(immediate));
      default: return read_words({});
    }
  }

  void read_words(std::span<const uint32_t> words) {
    if (words.empty()) doubt(0);
    out_.is_uniform = words.size() <= 1;
    if (out_.is_uniform) return fill_with(words.empty() ? 0 : words[0]);
    std::array<uint32_t, kMaxLanes> padded;
    const uint32_t* row = words.data();
    if (words.size() < kMaxLanes) {
      std::fill(std::ranges::copy(words, padded.begin()).out, padded.end(), 0);
      row = padded.data();
    }
    fill([row](unsigned lane) { return row[lane]; });
  }

  void read_positions() {
    const Dim3& size = view_.workgroup_size;
    const unsigned axis = step_.immediate;
    const unsigned period = size.at(axis);
    const unsigned stride = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    const unsigned first = view_.wave.index_in_workgroup * view_.wave.lane_count;
    // By counting, since a division for each lane would take longer than many a kernel.
    unsigned position = first / stride % period, left = stride - first % stride;
    out_.is_uniform = false;
    out_.doubts = ~first_lanes(size[0] * size[1] * size[2] - first);
    if (stride == 1 && period - position >= view_.wave.lane_count) {
      return fill_raw([position](unsigned lane) { return position + lane; });
    }
    for (uint64_t& number : out_.numbers) {
      number = position;
      if (--left != 0) continue;
      left = stride;
      if (++position == period) position = 0;
    }
  }

  Address resolve(uint64_t offset) const {
    const auto space = static_cast<AddressSpace>(step_.immediate);
    if (space != AddressSpace::Global && space != AddressSpace::Generic) return {offset, space};
    if (offset - view_.local_aperture < kApertureSize) {
      return {offset - view_.local_aperture, AddressSpace::Local};
    }
    if (offset - view_.private_aperture < kApertureSize) {
      return {offset - view_.private_aperture, AddressSpace::PrivateLane};
    }
    return {offset};
  }

  /// The word of every lane that holds a private offset. None past the end.
  std::span<const uint32_t> private_row(uint64_t offset) {
    const ByteView memory = view_.private_memory();
    const size_t lanes = view_.wave.lane_count;
    if (offset / 4 >= memory.size() / 4 / lanes) return {};
    return {reinterpret_cast<const uint32_t*>(memory.data()) + offset / 4 * lanes, lanes};
  }

  bool read_memory(Address address, unsigned lane, ByteSpan out) {
    if (address.space == AddressSpace::Global) return view_.read_global(address.offset, out);
    if (address.space == AddressSpace::Local) {
      const ByteView memory = view_.local_memory();
      if (address.offset > memory.size() || out.size() > memory.size() - address.offset) {
        return false;
      }
      std::memcpy(out.data(), &memory[address.offset], out.size());
      return true;
    }
    if (address.space != AddressSpace::PrivateLane) return false;
    for (uint64_t offset = address.offset; !out.empty();) {
      const std::span<const uint32_t> row = private_row(offset);
      if (row.empty()) return false;
      const size_t count = std::min(out.size(), 4 - offset % 4);
      std::memcpy(out.data(), &bytes_of(row[lane])[offset % 4], count);
      out = out.subspan(count);
      offset += count;
    }
    return true;
  }

  void load() {
    const unsigned size = step_.format.bits / 8;
    if (const Address first = resolve(a_.numbers[0]);
        a_.is_uniform && first.space == AddressSpace::PrivateLane) {
      if (first.offset % 4 == 0 && size <= 4) return read_words(private_row(first.offset));
      out_.is_uniform = false;
    }
    fill([&](unsigned lane) {
      uint64_t number = 0;
      if ((out_.is_uniform || has_lane(lanes_ & ~a_.doubts, lane)) &&
          !read_memory(resolve(a_.numbers[lane]), lane, writable_bytes_of(number).first(size))) {
        doubt(lane);
      }
      return number;
    });
  }

  template <class From>
  void integer_to_real() {
    fill([&](unsigned lane) -> double {
      // Not through a double, which would round twice.
      const auto integer = static_cast<From>(a_.numbers[lane]);
      return step_.format.bits == 32 ? static_cast<float>(integer) : static_cast<double>(integer);
    });
  }

  void convert() {
    const uint64_t* const a = a_.numbers.data();
    switch (step_.op) {
      case Op::DecodeReal:
        if (step_.immediate == 16) return fill([a](unsigned lane) { return decode_half(a[lane]); });
        return fill([a](unsigned lane) {
          return double{std::bit_cast<float>(static_cast<uint32_t>(a[lane]))};
        });
      case Op::IntegerToReal:
        return step_.immediate != 0 ? integer_to_real<int64_t>() : integer_to_real<uint64_t>();
      case Op::RealToInteger:
        return fill([&](unsigned lane) -> int64_t {
          if (std::fabs(real_in(a[lane])) < 0x1p63) return static_cast<int64_t>(real_in(a[lane]));
          doubt(lane);
          return 0;
        });
      default:
        if (step_.format.kind != Kind::Real) return fill([a](unsigned lane) { return a[lane]; });
        return fill([a](unsigned lane) { return real_in(a[lane]); });
    }
  }

  void select() {
    const LaneMask chosen = a_.nonzero_lanes();
    out_.is_uniform &= b_.is_uniform && c_.is_uniform;
    out_.doubts |= (chosen & b_.doubts) | (~chosen & c_.doubts);
    fill_raw([&](unsigned lane) { return (a_.numbers[lane] != 0 ? b_ : c_).numbers[lane]; });
  }

  template <class T, class Operation>
  auto on_operands(Operation operation) const {
    return [a = a_.numbers.data(), b = b_.numbers.data(), operation](unsigned lane) {
      return operation(std::bit_cast<T>(a[lane]), std::bit_cast<T>(b[lane]));
    };
  }

  template <class T>
  void combine() {
    // Signed numbers wrap around as unsigned ones do.
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    switch (step_.op) {
      case Op::Add: return fill(on_operands<Wrapping>(std::plus()));
      case Op::Subtract: return fill(on_operands<Wrapping>(std::minus()));
      case Op::Multiply: return fill(on_operands<Wrapping>(std::multiplies()));
      case Op::Equal:
        return fill_raw(on_operands<Wrapping>([](auto a, auto b) { return differ(a, b) ^ 1; }));
      case Op::NotEqual:
        return fill_raw(on_operands<Wrapping>([](auto a, auto b) { return differ(a, b); }));
      case Op::Less: return fill_raw(on_operands<T>(std::less()));
      case Op::LessOrEqual: return fill_raw(on_operands<T>(std::less_equal()));
      default: break;
    }
    if constexpr (std::is_integral_v<T>) {
      combine_integers<T>();
    } else {
      fill(on_operands<T>(std::divides()));
    }
  }

  template <class T>
  void combine_integers() {
    switch (step_.op) {
      case Op::And: return fill(on_operands<uint64_t>(std::bit_and()));
      case Op::Or: return fill(on_operands<uint64_t>(std::bit_or()));
      case Op::Xor: return fill(on_operands<uint64_t>(std::bit_xor()));
      case Op::ShiftLeft:
        return fill(on_operands<uint64_t>([](auto a, auto b) { return b < 64 ? a << b : 0; }));
      case Op::ShiftRight:
        return fill(on_operands<T>([](T a, uint64_t b) { return b < 64 ? a >> b : a >> 63 >> 1; }));
      default: return divide<T>();
    }
  }

  template <class T>
  void divide() {
    const bool wants_remainder = step_.op == Op::Remainder;
    fill([&](unsigned lane) -> uint64_t {
      const uint64_t a = a_.numbers[lane], b = b_.numbers[lane];
      if (b == 0) {
        doubt(lane);
        return 0;
      }
      if ((a | b) <= UINT32_MAX) {  // Several times as fast on some processors.
        const auto x = static_cast<uint32_t>(a), y = static_cast<uint32_t>(b);
        return wants_remainder ? x % y : x / y;
      }
      if (std::is_signed_v<T> && b == UINT64_MAX) return wants_remainder ? 0 : -a;  // It may trap.
      const auto x = static_cast<T>(a), y = static_cast<T>(b);
      return wants_remainder ? x % y : x / y;
    });
  }

  WaveView& view_;
  LaneMask lanes_;
  const FilterStep& step_;
  const Column& a_;
  const Column& b_;
  const Column& c_;
  Column& out_;
};

}  // namespace

bool HitFilter::wants(WaveView& view) const {
  if (only_wave && view.wave.id != *only_wave) return false;
  if (std::ranges::count(passed_dispatches, view.wave.dispatch) != 0) return false;
  thread_local std::vector<Column> storage;
  if (storage.size() < steps.size()) storage.resize(steps.size());
  Column* const columns = storage.data();

  LaneMask lanes = view.active_lanes;
  for (size_t i = 0; i < steps.size(); ++i) {
    const FilterStep& step = steps[i];
    if (step.op != Op::Require) {
      StepRun(view, lanes, step, columns, columns[i]).run();
      continue;
    }
    if ((columns[step.a].doubts & lanes) != 0) return true;
    lanes &= columns[step.a].nonzero_lanes();
    if (lanes == 0) return false;
  }
  return true;
}

}  // namespace wavestep::target
