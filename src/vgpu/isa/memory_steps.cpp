#include "vgpu/isa/memory_steps.h"

#include <utility>

#include "vgpu/isa/ops/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/memory_steps.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/simd-inl.h"

#if HWY_TARGET == HWY_AVX2
#include "vgpu/isa/piece_moves-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
namespace {

// The operands of these steps.
constexpr unsigned kAddress = 0, kBase = 1, kData = 2, kSecondData = 3;

HWY_INLINE Row* rows_of(const Execution& x, Operand operand) {
  return reinterpret_cast<Row*>(operand.in(x));
}

HWY_INLINE uint64_t pair_of(const Execution& x, Operand operand) {
  uint64_t value = 0;
  std::memcpy(&value, operand.in(x), sizeof value);
  return value;
}

/// Leaves this access to the handler, and prepares the way for the next.
[[gnu::noinline]] Step* miss(Execution& x, Step* step, uint64_t address) {
  x.memory.clear(step->site, step->instruction->operation->movement.direction, address);
  return by_handler(x, step);
}

/// Whether each active lane has `start + lane * stride` in `row`.
HWY_INLINE bool lies_on_line(const WaveState& wave, const Row& row, uint32_t start, uint32_t stride,
                             const Row* high = nullptr, uint32_t wanted_high = 0) {
  const size_t halves = wave.lane_count / kHalfLanes;
  U expected = splat(start) + multiples_of(stride);
  size_t half = 0;
  do {
    HalfRow agrees;
    WAVESTEP_EACH_PIECE_OF_HALF(i) {
      const unsigned piece = half * (kHalfLanes / kPieceLanes) + i;
      agrees[i] = hn::VecFromMask(kU32, piece_of(row, piece) == expected);
      if (high != nullptr)
        agrees[i] &= hn::VecFromMask(kU32, piece_of(*high, piece) == splat(wanted_high));
      expected += splat(stride * kPieceLanes);
    }
    if ((~agrees.signs() & wave.scalars[kExec + half]) != 0) return false;
  } while (++half < halves);
  return true;
}

/// The addresses of a vector memory instruction, as a common part plus a dword for each lane.
template <Route Way>
class Lanes {
 public:
  static constexpr bool kIsLocal = Way == Route::Local || Way == Route::LocalPair;

  HWY_INLINE Lanes(const Execution& x, const Step& step, unsigned first)
      : low(*rows_of(x, step.sources[kAddress])), common_(int64_t{step.number}) {
    if constexpr (Way == Route::Based) common_ += pair_of(x, step.sources[kBase]);
    if constexpr (kHasHigh) {
      top_ = (&low)[1][first];
      common_ += uint64_t{top_} << 32;
    }
    if constexpr (Way == Route::LocalPair) common_ = 0;
  }

  HWY_INLINE bool lie_on_line(const WaveState& wave, uint32_t start, uint32_t stride) const {
    return lies_on_line(wave, low, start, stride, kHasHigh ? &low + 1 : nullptr, top_);
  }

  /// Whether the lanes of each piece are `stride` apart. All must be active.
  HWY_INLINE bool lie_in_tiles(const WaveState& wave, uint32_t stride) const {
    const U steps = multiples_of(stride);
    U differences = splat(0);
    for (size_t piece = 0; piece < wave.lane_count / kPieceLanes;) {
      WAVESTEP_EACH_PIECE_OF_HALF(i) {
        differences |= piece_of(low, piece) ^ (splat(low[piece * kPieceLanes]) + steps);
        if constexpr (kHasHigh) differences |= piece_of((&low)[1], piece) ^ splat(top_);
        ++piece;
      }
    }
    return hn::AllTrue(kU32, differences == splat(0));
  }

  /// The least and the greatest of the dwords with which the pieces start.
  HWY_INLINE std::pair<uint32_t, uint32_t> extremes(const WaveState& wave) const {
    U least = piece_of(low, 0), greatest = least;
    for (size_t piece = 0; piece < wave.lane_count / kPieceLanes;) {
      WAVESTEP_EACH_PIECE_OF_HALF(i) {
        least = hn::Min(least, piece_of(low, piece));
        greatest = hn::Max(greatest, piece_of(low, piece++));
      }
    }
    return {hn::GetLane(least), hn::GetLane(greatest)};
  }

  /// In LDS they wrap.
  HWY_INLINE uint64_t address(uint32_t dword) const {
    return kIsLocal ? static_cast<uint32_t>(common_ + dword) : common_ + dword;
  }
  HWY_INLINE bool is_in(AddressRange aperture) const {
    return Way == Route::Flat && top_ == aperture.begin >> 32;
  }

  /// Null unless the step may touch all the bytes.
  HWY_INLINE std::byte* find(Execution& x, const Step& step, Direction direction, uint64_t address,
                             uint64_t size) const {
    if (kIsLocal) return x.memory.local().find(address, size);
    if (is_in(kLocalAperture)) return x.memory.local().find(address - kLocalAperture.begin, size);
    return x.memory.clearing(step.site, direction).find(address, size);
  }

  HWY_INLINE Step* give_up(Execution& x, Step* step, uint32_t dword) const {
    if (kIsLocal || is_in(kLocalAperture) || is_in(kPrivateAperture)) return by_handler(x, step);
    return miss(x, step, address(dword));
  }

  const Row& low;

 private:
  static constexpr bool kHasHigh = Way == Route::Global || Way == Route::Flat;

  uint64_t common_;
  uint32_t top_ = 0;
};

/// Waves run too many instructions between their accesses for the processor to overlap them, and
/// its own prefetching ends with each page. So fetch what the next waves are likely to want, and
/// what this one will if it keeps its stride.
HWY_INLINE void prefetch(Clearing& clearing, const std::byte* host, size_t size) {
  constexpr uintptr_t kAhead = 1024, kLine = 64;
  const auto address = reinterpret_cast<uintptr_t>(host);
  const uintptr_t stride = address - std::exchange(clearing.last_access, address);
  const bool leaps = stride == std::exchange(clearing.last_stride, stride) && stride > 16 * kAhead;
  const uintptr_t wanted = address + (leaps ? 4 * stride : kAhead + size);
  for (uintptr_t line = 0; line < size; line += kLine)
    __builtin_prefetch(reinterpret_cast<const void*>(wanted + line));  // NOLINT(*-int-to-ptr)
}

/// Each lane has the same dwords of its own private memory, where they make whole rows.
template <Direction Way, unsigned Size>
HWY_INLINE Step* move_private_rows(Execution& x, Step* step, uint64_t base, uint32_t offset) {
  const WaveState& wave = *x.wave;
  constexpr unsigned kDwords = Size / 4;
  const uint64_t row_size = swizzle_private(4, 0, wave.lane_count);
  std::byte* const host = x.memory.find_private(base + offset / 4 * row_size, kDwords * row_size);
  if (offset % 4 != 0) return by_handler(x, step);
  if (host == nullptr) {
    x.memory.clear_private();
    return by_handler(x, step);
  }
  for (unsigned dword = 0; dword != kDwords; ++dword) {
    std::byte* const row = host + dword * row_size;
    if constexpr (Way == Direction::Store) {
      store_row_alone(wave, row, rows_of(x, step->sources[kData])[dword]);
    } else {
      load_rows<1>(wave, rows_of(x, step->results[0]) + dword,
                   [&](size_t piece, U(&value)[1])
                       HWY_ATTR { Layout<4, 4>::load(row + piece * sizeof(U), value); });
    }
  }
  return next(x, step);
}

template <Route Via, Direction Way, unsigned Size>
HWY_FLATTEN Step* private_access(Execution& x, Step* step) {
  const WaveState& wave = *x.wave;
  const Instruction& in = *step->instruction;
  const LaneMask exec = wave.exec();
  if (exec == 0) return next(x, step);
  uint64_t base = wave.pair(kFlatScratch);
  uint32_t offset = step->number;
  if constexpr (Via == Route::Buffer) {
    const BufferDescriptor descriptor(wave, in.scalar);
    if (!descriptor.is_private()) return by_handler(x, step);
    base = descriptor.base() + x.scalar(in.sources[2]);
  } else if (in.has_base) {
    offset += wave.scalars[in.scalar];
  }
  if (holds_rows(step->sources[kAddress].file())) {
    const Row& offsets = *rows_of(x, step->sources[kAddress]);
    const uint32_t first = offsets[std::countr_zero(exec)];
    if (!lies_on_line(wave, offsets, first, 0)) return by_handler(x, step);
    offset += first;
  }
  return move_private_rows<Way, Size>(x, step, base, offset);
}

/// Moves the rows of an access whose pieces begin at `start(piece)`.
template <Route Via, Direction Way, unsigned Size, unsigned Stride, class Start>
HWY_INLINE void move(Execution& x, const Step& step, Start start) {
  using Pieces = Layout<Size, Stride>;
  constexpr unsigned kElements = Via == Route::LocalPair ? 2 : 1;
  // The two elements' offsets are in dwords.
  const auto offset = [number = static_cast<uint32_t>(step.number)](unsigned element) {
    return kElements == 1 ? 0 : 4 * (number >> 16 * element & 0xffff);
  };
  if constexpr (Way == Direction::Load) {
    constexpr unsigned kCount = kElements * Pieces::kDwords;
    load_rows<kCount>(
        *x.wave, rows_of(x, step.results[0]), [&](size_t piece, U(&all)[kCount]) HWY_ATTR {
          WAVESTEP_UNROLLED for (unsigned element = 0; element < kElements; ++element) {
            U values[Pieces::kDwords];
            Pieces::load(start(piece) + offset(element), values);
            WAVESTEP_UNROLLED for (unsigned i = 0; i < Pieces::kDwords; ++i) {
              all[element * Pieces::kDwords + i] = values[i];
            }
          }
        });
  } else {
    for (unsigned element = 0; element < kElements; ++element) {
      const Row* rows = rows_of(x, step.sources[kData + element]);
      if constexpr (Stride == 0) {
        Pieces::store_lane(start(0) + offset(element), rows, std::bit_width(x.exec()) - 1);
      } else {
        store_rows<Size>(*x.wave, rows,
                         [&](size_t piece) { return start(piece) + offset(element); });
      }
    }
  }
}

/// How much further than the addresses themselves an access reaches.
template <Route Via>
HWY_INLINE uint64_t reach_of(const Step& step) {
  const uint32_t offsets = step.number;
  return Via == Route::LocalPair ? 4 * std::max(offsets & 0xffff, offsets >> 16) : 0;
}

/// Each piece lies evenly, wherever the others do. Two-dimensional workgroups give that.
template <Route Via, Direction Way, unsigned Size, unsigned Stride>
HWY_INLINE Step* access_tiles(Execution& x, Step* step) {
  const WaveState& wave = *x.wave;
  const Lanes<Via> lanes(x, *step, 0);
  if (!lanes.lie_in_tiles(wave, Stride)) return by_handler(x, step);
  const auto [least, greatest] = lanes.extremes(wave);
  constexpr uint64_t kExtent = Layout<Size, Stride>::extent(kPieceLanes);
  if (greatest > UINT32_MAX - kExtent) return by_handler(x, step);
  const uint64_t size = greatest - least + kExtent + reach_of<Via>(*step);
  std::byte* const lowest = lanes.find(x, *step, Way, lanes.address(least), size);
  if (lowest == nullptr) return lanes.give_up(x, step, least);
  move<Via, Way, Size, Stride>(x, *step, [&, least = least](size_t piece) {
    return lowest + (lanes.low[piece * kPieceLanes] - least);
  });
  return next(x, step);
}

template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] HWY_FLATTEN Step* access_unevenly(Execution& x, Step* step) {
  if (x.exec() != x.wave->all_lanes) return by_handler(x, step);
  const Row& low = *rows_of(x, step->sources[kAddress]);
  const uint32_t stride = low[1] - low[0];
  if (stride == Size) return access_tiles<Via, Way, Size, Size>(x, step);
  if constexpr (Way == Direction::Load) {
    if (stride == 0) return access_tiles<Via, Way, Size, 0>(x, step);
  }
  return by_handler(x, step);
}

/// All the lanes lie evenly. The places of those that are inactive must be cleared too.
template <Route Via, Direction Way, unsigned Size, unsigned Stride>
HWY_INLINE Step* access_line(Execution& x, Step* step, unsigned first) {
  using Pieces = Layout<Size, Stride>;
  const WaveState& wave = *x.wave;
  const Lanes<Via> lanes(x, *step, first);
  const uint32_t dword = lanes.low[first], before = first * Stride;
  if (!lanes.lie_on_line(wave, dword - before, Stride))
    return access_unevenly<Via, Way, Size>(x, step);
  if constexpr (Stride == 0 && Size >= 4) {
    if (const uint64_t address = lanes.address(dword); lanes.is_in(kPrivateAperture)) {
      if (!kPrivateAperture.contains(address)) return by_handler(x, step);
      return move_private_rows<Way, Size>(x, step, wave.pair(kFlatScratch), address);
    }
  }
  const uint64_t size = Pieces::extent(wave.lane_count);
  std::byte* const host =
      lanes.find(x, *step, Way, lanes.address(dword) - before, size + reach_of<Via>(*step));
  if (host == nullptr) return lanes.give_up(x, step, dword);
  if constexpr (!Lanes<Via>::kIsLocal && Stride != 0)
    prefetch(x.memory.clearing(step->site, Way), host, size);
  if constexpr (Via == Route::Local && Way == Direction::Store && Stride == 4) {
    store_row_alone(wave, host, *rows_of(x, step->sources[kData]));
  } else {
    move<Via, Way, Size, Stride>(x, *step,
                                 [&](size_t piece) { return host + piece * Pieces::kPieceStride; });
  }
  return next(x, step);
}

/// Guesses the pattern from the first and the last active lane.
template <Route Via, Direction Way, unsigned Size>
HWY_FLATTEN Step* access(Execution& x, Step* step) {
  const LaneMask exec = x.exec();
  if (exec == 0) return next(x, step);
  const Row& low = *rows_of(x, step->sources[kAddress]);
  const unsigned first = std::countr_zero(exec), last = std::bit_width(exec) - 1;
  const int64_t span = int64_t{low[last]} - low[first], gaps = last - first;
  if (span == 0) return access_line<Via, Way, Size, 0>(x, step, first);
  if (span == Size * gaps) return access_line<Via, Way, Size, Size>(x, step, first);
  if constexpr (Way == Direction::Load && Size > 4) {
    if (span == 4 * gaps) return access_line<Via, Way, Size, 4>(x, step, first);
  }
  return access_unevenly<Via, Way, Size>(x, step);
}

template <unsigned Size>
Step* scalar_load(Execution& x, Step* step) {
  const uint64_t address = (pair_of(x, step->sources[kBase]) + step->number) & ~uint64_t{3};
  const std::byte* host = x.memory.clearing(step->site, Direction::Load).find(address, Size);
  if (host == nullptr) return miss(x, step, address);
  std::memcpy(step->results[0].in(x), host, Size);
  return next(x, step);
}

template <unsigned... Sizes, class Choose>
StepFunction for_size(unsigned size, Choose choose) {
  StepFunction chosen = nullptr;
  ((chosen = size == Sizes ? choose(std::integral_constant<unsigned, Sizes>()) : chosen), ...);
  return chosen;
}

template <Route Via, Direction Way>
StepFunction function_for(unsigned size) {
  if constexpr (Via == Route::Buffer || Via == Route::Scratch) {
    return for_size<4, 8, 12, 16>(size, [](auto n) { return private_access<Via, Way, n>; });
  } else if constexpr (Via == Route::LocalPair) {
    return for_size<4, 8>(size, [](auto n) { return access<Via, Way, n>; });
  } else {
    return for_size<1, 2, 4, 8, 12, 16>(size, [](auto n) { return access<Via, Way, n>; });
  }
}

template <Direction Way>
StepFunction function_for(Route route, unsigned size) {
  switch (route) {
    case Route::Flat: return function_for<Route::Flat, Way>(size);
    case Route::Global: return function_for<Route::Global, Way>(size);
    case Route::Based: return function_for<Route::Based, Way>(size);
    case Route::Local: return function_for<Route::Local, Way>(size);
    case Route::LocalPair: return function_for<Route::LocalPair, Way>(size);
    case Route::Scratch: return function_for<Route::Scratch, Way>(size);
    case Route::Buffer: return function_for<Route::Buffer, Way>(size);
    default: return nullptr;
  }
}

}  // namespace

Step step_for_target(const Instruction& in) {
  const Movement& movement = in.operation->movement;
  const auto operand = [](const Source& source) { return Operand(source.file, source.value); };
  Step step{.instruction = &in, .number = in.offset};
  step.results[0] = {in.destination.file, in.destination.index};
  step.sources[kBase] = {File::Scalar, in.scalar};
  if (movement.route == Route::Scalar) {
    if (in.sources[2].file != File::Constant || in.sources[2].value != 0) return {};
    step.run = for_size<4, 8, 16, 32, 64>(movement.size, [](auto n) { return scalar_load<n>; });
    return step;
  }
  step.sources[kAddress] = operand(in.sources[0]);
  step.sources[kData] = operand(in.sources[1]);
  if (movement.route == Route::LocalPair) {
    step.sources[kSecondData] = operand(in.sources[2]);
    const int unit = static_cast<int>(movement.size / 4 * in.operation->variant);
    step.number = (in.offset & 0xff) * unit | (in.offset >> 8) * unit << 16;
  }
  const Route route =
      movement.route == Route::Global && in.has_base ? Route::Based : movement.route;
  step.run = movement.direction == Direction::Load
                 ? function_for<Direction::Load>(route, movement.size)
                 : function_for<Direction::Store>(route, movement.size);
  return step;
}
#else
Step step_for_target(const Instruction&) { return {}; }
#endif

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(step_for_target);

std::optional<Step> memory_step(const Instruction& in) {
  const Movement& movement = in.operation->movement;
  const bool needs_fence = movement.direction == Direction::Load && in.coherent;
  if (movement.route == Route::None || movement.direction == Direction::Atomic || needs_fence ||
      movement.sign_extends || movement.part != Part::Whole || in.has_index) {
    return std::nullopt;
  }
  const Step step = HWY_DYNAMIC_DISPATCH(step_for_target)(in);
  return step.run != nullptr ? std::optional(step) : std::nullopt;
}

}  // namespace wavestep::vgpu
#endif
