// Makes the steps of a vector operation from a function on pieces of rows. As in signature.h, the
// function's signature is all that the decoder needs to know about the operands.

#if defined(WAVESTEP_ROW_STEPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVESTEP_ROW_STEPS_INL_H
#undef WAVESTEP_ROW_STEPS_INL_H
#else
#define WAVESTEP_ROW_STEPS_INL_H
#endif

#include <cstring>
#include <utility>

#include "vgpu/isa/simd-inl.h"
#include "vgpu/isa/step.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

// The types of operands, beside U, I and F.

/// One register that holds something else than a 32-bit number.
template <Kind What>
struct One {
  U bits;
};
/// A pair of registers.
template <Kind What>
struct Two {
  U low;
  U high;
};
using Short = One<Kind::Short>;
using Wide = Two<Kind::Bits>;
using SignedWide = Two<Kind::Signed>;
using Double = Two<Kind::Double>;
using FloatPair = Two<Kind::PackedFloat>;

/// Part of a lane mask, in the top bits. The other bits are anything.
struct Flag {
  U signs;
};
template <class T>
struct Flagged {
  T value;
  Flag flag;
};

template <class T>
constexpr Type kOperandType = std::is_same_v<T, F> ? kF32 : kB32;
template <Kind What>
constexpr Type kOperandType<One<What>> = {What, 1};
template <Kind What>
constexpr Type kOperandType<Two<What>> = {What, 2};
template <>
inline constexpr Type kOperandType<Flag> = kB64;

/// How many of a step's operands it takes.
template <class T>
constexpr unsigned kSlots = std::is_same_v<T, Flag> ? 1 : kOperandType<T>.dwords;

template <class T>
struct ResultOf {
  static constexpr Type kType = kOperandType<T>;
  static constexpr bool kHasFlag = false;
};
template <class T>
struct ResultOf<Flagged<T>> : ResultOf<T> {
  static constexpr bool kHasFlag = true;
};
template <>
struct ResultOf<Flag> {
  static constexpr Type kType = kNone;
  static constexpr bool kHasFlag = true;
};

/// Reads an operand of the type `T`, whose first dword is the step's source number `Slot`.
template <class T, unsigned Slot, unsigned Broadcasts>
class Input {
 public:
  HWY_INLINE Input(const Execution& x, const Step& step) {
    for (unsigned i = 0; i < kSlots<T>; ++i) rows_[i] = step.sources[Slot + i].in(x);
  }

  HWY_INLINE T at(size_t half, unsigned piece) const {
    if constexpr (std::is_same_v<T, Flag>) {
      return {spread(rows_[0][half], piece)};
    } else if constexpr (kSlots<T> == 2) {
      return {dword<0>(half, piece), dword<1>(half, piece)};
    } else if constexpr (requires { T::bits; }) {
      return {dword<0>(half, piece)};
    } else {
      return as<T>(dword<0>(half, piece));
    }
  }

 private:
  template <unsigned Index>
  HWY_INLINE U dword(size_t half, unsigned piece) const {
    if constexpr ((Broadcasts >> (Slot + Index) & 1) != 0) return splat(*rows_[Index]);
    return hn::Load(kU32, rows_[Index] + half * kHalfLanes + piece * kPieceLanes);
  }

  const uint32_t* rows_[kSlots<T>];
};

/// Half of a result that has been computed and not yet written.
struct Output {
  HalfRow dwords[2];
  HalfRow flags;

  template <class T>
  HWY_INLINE void set(unsigned piece, T result) {
    if constexpr (std::is_same_v<T, Flag>) {
      flags[piece] = result.signs;
    } else if constexpr (ResultOf<T>::kHasFlag) {
      set(piece, result.value);
      set(piece, result.flag);
    } else if constexpr (kSlots<T> == 2) {
      dwords[0][piece] = result.low;
      dwords[1][piece] = result.high;
    } else if constexpr (requires { result.bits; }) {
      dwords[0][piece] = result.bits;
    } else {
      dwords[0][piece] = bits(result);
    }
  }
};

template <class Pointer>
struct RowFunction;

template <class Result, class... Args>
struct RowFunction<Result (*)(Args...)> : ResultOf<Result> {
  static constexpr unsigned kRows = ResultOf<Result>::kType.dwords;
  static constexpr unsigned kArity = sizeof...(Args);
  static constexpr std::array<Type, 3> kSources = {kOperandType<Args>...};
  static constexpr unsigned kTraits = (ResultOf<Result>::kHasFlag ? WritesMask : 0) |
                                      ((std::is_same_v<Args, Flag> || ...) ? ReadsMask : 0);

  static constexpr unsigned first_slot(unsigned index) {
    constexpr unsigned kCounts[] = {kSlots<Args>...};
    unsigned slot = 0;
    for (unsigned i = 0; i < index; ++i) slot += kCounts[i];
    return slot;
  }
  static constexpr unsigned slots_of(unsigned index) {
    return (1U << first_slot(index + 1)) - (1U << first_slot(index));
  }

  /// Computes the wave's halves one after the other. Calls `finish` with the flags of the active
  /// lanes, in a number as wide as the wave.
  template <auto Function, unsigned Broadcasts, class Finish, size_t... Index>
  static HWY_INLINE Step* apply(Execution& x, const Step& step, Finish finish,
                                std::index_sequence<Index...>) {
    return each_half<Function>(x, step, finish,
                               Input<Args, first_slot(Index), Broadcasts>(x, step)...);
  }

  template <auto Function, class Finish, class... Inputs>
  static HWY_INLINE Step* each_half(Execution& x, const Step& step, Finish finish,
                                    Inputs... inputs) {
    WaveState& wave = *x.wave;
    uint32_t* const rows[] = {kRows > 0 ? step.results[0].in(x) : nullptr,
                              kRows > 1 ? step.results[1].in(x) : nullptr};
    const uint32_t first = one_half<Function>(wave, step, rows, 0, inputs...);
    if (wave.lane_count == kHalfLanes) return finish(wave, first);
    const LaneMask second = one_half<Function>(wave, step, rows, 1, inputs...);
    return finish(wave, first | second << kHalfLanes);
  }

  template <auto Function, class... Inputs>
  static HWY_INLINE uint32_t one_half(const WaveState& wave, const Step& step,
                                      uint32_t* const* rows, size_t half, Inputs... inputs) {
    const uint32_t active = wave.scalars[kExec + half];
    Output out;
    WAVESTEP_EACH_PIECE_OF_HALF(i) out.set(i, Function(inputs.at(half, i)...));
    uint32_t flags = 0;
    if constexpr (ResultOf<Result>::kHasFlag) flags = out.flags.signs();
    write_half<kRows>(out.dwords, rows, half, active);
    return (kRows == 0 ? flags ^ step.number : flags) & active;
  }
};

template <auto Function, unsigned Broadcasts, class Finish>
HWY_INLINE Step* apply_to_rows(Execution& x, const Step& step, Finish finish) {
  using Types = RowFunction<decltype(Function)>;
  return Types::template apply<Function, Broadcasts>(x, step, finish,
                                                     std::make_index_sequence<Types::kArity>());
}

template <auto Function, unsigned Broadcasts>
HWY_FLATTEN Step* on_rows(Execution& x, Step* step) {
  using Types = RowFunction<decltype(Function)>;
  return apply_to_rows<Function, Broadcasts>(x, *step, [&x, step](WaveState& wave, auto flags) {
    if constexpr (Types::kHasFlag) std::memcpy(&wave.scalars[step->masks[0]], &flags, sizeof flags);
    if constexpr (!Types::kType) std::memcpy(&wave.scalars[step->masks[1]], &flags, sizeof flags);
    return next(x, step);
  });
}

/// The first takes only rows, as `execute_row_steps` needs.
template <auto Function, unsigned... Broadcasts>
constexpr RowStep kRowSteps[] = {{on_rows<Function, 0>, 0},
                                 {on_rows<Function, Broadcasts>, Broadcasts}...};

/// The baseline is only there to work, so it has no variants but those that are asked for.
template <auto Function, unsigned... Broadcasts>
constexpr std::span<const RowStep> row_steps() {
  using Types = RowFunction<decltype(Function)>;
  constexpr unsigned kValues = Types::kArity - ((Types::kTraits & ReadsMask) != 0 ? 1 : 0);
  if constexpr (sizeof...(Broadcasts) != 0 || HWY_TARGET != HWY_AVX2) {
    return kRowSteps<Function, Broadcasts...>;
  } else {
    return []<size_t... Index>(std::index_sequence<Index...>) -> std::span<const RowStep> {
      return kRowSteps<Function, Types::slots_of(Index)...>;
    }(std::make_index_sequence<kValues>());
  }
}

/// Unless `Broadcasts` lists the variants, there is one for each source that may be a scalar.
template <auto Function, unsigned... Broadcasts>
constexpr Operation row(std::string_view name, unsigned traits = 0) {
  using Types = RowFunction<decltype(Function)>;
  return {.name = name,
          .handler = execute_row_steps,
          .result = Types::kType,
          .sources = Types::kSources,
          .traits = traits | Types::kTraits,
          .row_steps = row_steps<Function, Broadcasts...>()};
}

HWY_INLINE U sign_of(U a) { return bits(hn::BroadcastSignBit(as<I>(a))); }

template <class M>
HWY_INLINE Flag flag_of(M mask) {
  return {hn::VecFromMask(kU32, hn::RebindMask(kU32, mask))};
}

/// Unsigned. The flag fills its lanes.
inline Flag less_u32(U a, U b) {
  return flag_of(as<I>(a ^ splat(1U << 31)) < as<I>(b ^ splat(1U << 31)));
}

HWY_INLINE U choose(Flag flag, U yes, U no) { return by_signs(flag.signs, yes, no); }

constexpr hn::ScalableTag<double> kDouble;
using D = hn::Vec<decltype(kDouble)>;

#if HWY_TARGET == HWY_AVX2
// A piece of doubles fills two vectors: lanes 0, 1, 4 and 5, and lanes 2, 3, 6 and 7.
HWY_INLINE D first_doubles(Double a) { return as<D>(hn::InterleaveLower(kU32, a.low, a.high)); }
HWY_INLINE D second_doubles(Double a) { return as<D>(hn::InterleaveUpper(kU32, a.low, a.high)); }
HWY_INLINE Double split(D first, D second) {
  const F a = as<F>(bits(first)), b = as<F>(bits(second));
  return {bits(F{_mm256_shuffle_ps(a.raw, b.raw, _MM_SHUFFLE(2, 0, 2, 0))}),
          bits(F{_mm256_shuffle_ps(a.raw, b.raw, _MM_SHUFFLE(3, 1, 3, 1))})};
}
#endif

/// Calls `Function` on the doubles themselves, which lie half in one row and half in the other.
template <auto Function, class... Args>
HWY_INLINE Double on_doubles(Args... values) {
#if HWY_TARGET == HWY_AVX2
  return split(Function(first_doubles(values)...), Function(second_doubles(values)...));
#else
  const auto join = [](Double value) {
    const uint64_t both = hn::GetLane(value.low) | uint64_t{hn::GetLane(value.high)} << 32;
    return hn::Set(kDouble, std::bit_cast<double>(both));
  };
  const auto both = std::bit_cast<uint64_t>(hn::GetLane(Function(join(values)...)));
  return {splat(both), splat(both >> 32)};
#endif
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
