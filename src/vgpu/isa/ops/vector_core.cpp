// The vector instructions that programs spend their time in, written with Highway.

#include <functional>

#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/lanewise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/vector_core.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

/// One dword of a source, like `Execution::read` but in this target's instructions.
class Input {
 public:
  HWY_INLINE Input(Execution& x, const Instruction& in, unsigned index, unsigned dword = 0) {
    const Source& source = in.sources[index];
    if (holds_rows(source.file)) {
      row_ = x.rows(source) + dword;
    } else {
      row_ = &x.broadcasts[2 * index + dword];
      const U value = splat(x.scalar(source, dword));
      WAVESTEP_EACH_PIECE(i) set_piece(*row_, i, value);
    }
  }

  HWY_INLINE U operator[](unsigned piece) const { return piece_of(*row_, piece); }

 private:
  Row* row_;
};

template <class V>
HWY_INLINE V as(U bits) {
  return hn::BitCast(hn::DFromV<V>(), bits);
}

template <class V>
HWY_INLINE U bits(V value) {
  return hn::BitCast(kU32, value);
}

template <class V>
HWY_INLINE void compute(V (*function)(V), Execution& x, const Instruction& in, unsigned dword,
                        Pieces& out) {
  const Input a(x, in, 0, dword);
  WAVESTEP_EACH_PIECE(i) out[i] = bits(function(as<V>(a[i])));
}

template <class V>
HWY_INLINE void compute(V (*function)(V, V), Execution& x, const Instruction& in, unsigned dword,
                        Pieces& out) {
  const Input a(x, in, 0, dword), b(x, in, 1, dword);
  WAVESTEP_EACH_PIECE(i) out[i] = bits(function(as<V>(a[i]), as<V>(b[i])));
}

template <class V>
HWY_INLINE void compute(V (*function)(V, V, V), Execution& x, const Instruction& in, unsigned dword,
                        Pieces& out) {
  const Input a(x, in, 0, dword), b(x, in, 1, dword), c(x, in, 2, dword);
  WAVESTEP_EACH_PIECE(i) out[i] = bits(function(as<V>(a[i]), as<V>(b[i]), as<V>(c[i])));
}

template <auto Function>
HWY_FLATTEN void on_rows(Execution& x, const Instruction& in) {
  Pieces out;
  compute(Function, x, in, 0, out);
  out.write_to(*x.rows(in.destination), x.exec());
}

template <class V, class... Args>
constexpr Operation typed(V (*)(Args...), std::string_view name, Handler handler, unsigned traits) {
  constexpr Type kType = std::is_same_v<V, F> ? kF32 : kB32;
  return {name, handler, kType, {(static_cast<void>(sizeof(Args)), kType)...}, traits};
}

template <auto Function>
constexpr Operation row(std::string_view name, unsigned traits = 0) {
  return typed(Function, name, on_rows<Function>, traits);
}

U mov(U a) { return a; }
U bit_not(U a) { return hn::Not(a); }
U bit_and(U a, U b) { return a & b; }
U bit_or(U a, U b) { return a | b; }
U bit_xor(U a, U b) { return a ^ b; }
U xnor(U a, U b) { return hn::Not(a ^ b); }
U or3(U a, U b, U c) { return a | b | c; }
U and_or(U a, U b, U c) { return (a & b) | c; }
U bfi(U mask, U a, U b) { return (mask & a) | hn::AndNot(mask, b); }

U lshlrev(U count, U a) { return a << (count & splat(31)); }
U lshrrev(U count, U a) { return a >> (count & splat(31)); }
U ashrrev(U count, U a) { return bits(as<I>(a) >> as<I>(count & splat(31))); }
U lshl_add(U a, U count, U b) { return lshlrev(count, a) + b; }
U lshl_or(U a, U count, U b) { return lshlrev(count, a) | b; }
U add_lshl(U a, U b, U count) { return lshlrev(count, a + b); }
U lshlrev_b16(U count, U a) { return (a << (count & splat(15))) & splat(0xffff); }
U lshrrev_b16(U count, U a) { return (a & splat(0xffff)) >> (count & splat(15)); }
U bfe_u32(U a, U offset, U width) {
  return lshrrev(offset, a) & (lshlrev(width, splat(1)) - splat(1));
}
/// The bits of `high` that a right shift brings into `low`.
U alignbit(U high, U low, U count) {
  return lshrrev(count, low) | lshlrev(hn::Not(count), high + high);
}

template <class V>
V add(V a, V b) {
  return a + b;
}
template <class V>
V sub(V a, V b) {
  return a - b;
}
template <class V>
V subrev(V a, V b) {
  return b - a;
}
template <class V>
V mul(V a, V b) {
  return a * b;
}
template <class V>
V min(V a, V b) {
  return hn::Min(a, b);
}
template <class V>
V max(V a, V b) {
  return hn::Max(a, b);
}
U add3(U a, U b, U c) { return a + b + c; }
U xad(U a, U b, U c) { return (a ^ b) + c; }

U mul_u24(U a, U b) { return (a & splat(0xffffff)) * (b & splat(0xffffff)); }
U mad_u24(U a, U b, U c) { return mul_u24(a, b) + c; }
U signed_24(U a) { return ashrrev(splat(8), hn::ShiftLeft<8>(a)); }
U mul_i24(U a, U b) { return signed_24(a) * signed_24(b); }
U mad_i24(U a, U b, U c) { return mul_i24(a, b) + c; }

#if HWY_TARGET == HWY_AVX2
F fma(F a, F b, F c) { return hn::MulAdd(a, b, c); }

U mul_hi_u32(U a, U b) {
  const hn::Repartition<uint64_t, decltype(kU32)> wide;
  const U a_odd = bits(hn::ShiftRight<32>(hn::BitCast(wide, a)));
  const U b_odd = bits(hn::ShiftRight<32>(hn::BitCast(wide, b)));
  return hn::OddEven(bits(hn::MulEven(a_odd, b_odd)), bits(hn::ShiftRight<32>(hn::MulEven(a, b))));
}
#else
// Below AVX2, MulAdd rounds twice.
static_assert(kPieceLanes == 1);
F fma(F a, F b, F c) {
  return hn::Set(kFloat, std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
}
U mul_hi_u32(U a, U b) { return splat(MultiplyHigh<u32>{}(hn::GetLane(a), hn::GetLane(b))); }
#endif

U sign_of(U a) { return bits(hn::BroadcastSignBit(as<I>(a))); }
U mul_hi_i32(U a, U b) { return mul_hi_u32(a, b) - (sign_of(a) & b) - (sign_of(b) & a); }

HWY_FLATTEN void cndmask(Execution& x, const Instruction& in) {
  const Input a(x, in, 0), b(x, in, 1);
  const LaneMask chosen = x.scalar_pair(in.sources[2]);
  Pieces out;
  WAVESTEP_EACH_PIECE(i) out[i] = hn::IfThenElse(mask_of(chosen, i), b[i], a[i]);
  out.write_to(*x.rows(in.destination), x.exec());
}

/// In the top bit.
U carry_of(U a, U b, U sum) { return (a & b) | hn::AndNot(sum, a | b); }

/// Subtraction is addition of the complement, with the carries inverted.
template <bool Subtracts, bool Reversed, bool CarriesIn>
HWY_FLATTEN void add_with_carry(Execution& x, const Instruction& in) {
  const Input a(x, in, Reversed ? 1 : 0), b(x, in, Reversed ? 0 : 1);
  const LaneMask exec = x.exec(), carries_in = CarriesIn ? x.scalar_pair(in.sources[2]) : 0;
  Pieces out, carries;
  WAVESTEP_EACH_PIECE(i) {
    const U minus_carry = CarriesIn ? hn::VecFromMask(kU32, mask_of(carries_in, i)) : splat(0);
    out[i] = Subtracts ? a[i] - b[i] + minus_carry : a[i] + b[i] - minus_carry;
    carries[i] = carry_of(a[i], Subtracts ? hn::Not(b[i]) : b[i], out[i]);
  }
  x.wave->set_mask(in.scalar, (Subtracts ? ~carries.signs() : carries.signs()) & exec);
  out.write_to(*x.rows(in.destination), exec);
}

HWY_INLINE void write_pair(Execution& x, const Instruction& in, const Pieces& low,
                           const Pieces& high) {
  const LaneMask exec = x.exec();
  Row* rows = x.rows(in.destination);
  low.write_to(rows[0], exec);
  high.write_to(rows[1], exec);
}

template <bool Signed>
HWY_FLATTEN void mad_64_32(Execution& x, const Instruction& in) {
  const Input a(x, in, 0), b(x, in, 1), c_low(x, in, 2), c_high(x, in, 2, 1);
  Pieces low, high, carries;
  WAVESTEP_EACH_PIECE(i) {
    const U product_low = a[i] * b[i];
    const U product_high = Signed ? mul_hi_i32(a[i], b[i]) : mul_hi_u32(a[i], b[i]);
    low[i] = product_low + c_low[i];
    high[i] =
        product_high + c_high[i] + hn::ShiftRight<31>(carry_of(product_low, c_low[i], low[i]));
    const U carry = carry_of(product_high, c_high[i], high[i]);
    carries[i] = Signed ? carry ^ product_high ^ c_high[i] : carry;
  }
  const LaneMask carried = carries.signs() & x.exec();
  write_pair(x, in, low, high);
  x.wave->set_mask(in.scalar, carried);
}

enum class Shift : uint8_t { Left, Right, Arithmetic };

template <Shift Way>
HWY_FLATTEN void shift_64(Execution& x, const Instruction& in) {
  const Input count(x, in, 0), a_low(x, in, 1), a_high(x, in, 1, 1);
  Pieces low, high;
  WAVESTEP_EACH_PIECE(i) {
    const U n = count[i];
    const Mask far = hn::TestBit(n, splat(32));
    if constexpr (Way == Shift::Left) {
      const U shifted = lshlrev(n, a_low[i]);
      const U crossing = lshrrev(hn::Not(n), hn::ShiftRight<1>(a_low[i]));
      low[i] = hn::IfThenZeroElse(far, shifted);
      high[i] = hn::IfThenElse(far, shifted, lshlrev(n, a_high[i]) | crossing);
    } else {
      const U shifted = Way == Shift::Right ? lshrrev(n, a_high[i]) : ashrrev(n, a_high[i]);
      low[i] = hn::IfThenElse(far, shifted, alignbit(a_high[i], a_low[i], n));
      high[i] = hn::IfThenElse(far, Way == Shift::Right ? splat(0) : sign_of(a_high[i]), shifted);
    }
  }
  write_pair(x, in, low, high);
}

HWY_FLATTEN void lshl_add_64(Execution& x, const Instruction& in) {
  const Input a_low(x, in, 0), a_high(x, in, 0, 1), count(x, in, 1);
  const Input c_low(x, in, 2), c_high(x, in, 2, 1);
  Pieces low, high;
  WAVESTEP_EACH_PIECE(i) {
    const U n = count[i] & splat(7), shifted = a_low[i] << n;
    low[i] = shifted + c_low[i];
    high[i] = ((a_high[i] << n) | lshrrev(hn::Not(n), hn::ShiftRight<1>(a_low[i]))) + c_high[i] +
              hn::ShiftRight<31>(carry_of(shifted, c_low[i], low[i]));
  }
  write_pair(x, in, low, high);
}

template <auto Function>
HWY_FLATTEN void on_both_rows(Execution& x, const Instruction& in) {
  Pieces low, high;
  compute(Function, x, in, 0, low);
  compute(Function, x, in, 1, high);
  write_pair(x, in, low, high);
}

/// A double lies in two rows. The compiler pairs them up well, given this target's instructions.
template <class Function>
HWY_FLATTEN void on_doubles(Execution& x, const Instruction& in) {
  apply_to_lanes<Function>(x, in, typename SignatureOf<Function>::Indexes{});
}

struct FusedDoubles {
  double operator()(double a, double b, double c) const { return __builtin_fma(a, b, c); }
};

/// The outcomes that make a comparison true. An opcode's low bits are such a set.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8, ToExec = 16 };

/// Moves a value to where a comparison of signed dwords orders it rightly.
template <class T>
HWY_INLINE auto ordered(U value) {
  if constexpr (sizeof(T) == 2) value = hn::ShiftLeft<16>(value);
  if constexpr (std::is_integral_v<T>) {
    return as<I>(std::is_signed_v<T> ? value : value ^ splat(1U << 31));
  } else {
    return as<F>(value);
  }
}

/// The lanes in which source `first` is less than the other one, or equal to it.
template <class T, Outcome Wanted>
HWY_INLINE LaneMask lanes_where(Execution& x, const Instruction& in, unsigned first,
                                unsigned dword = 0) {
  if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, double>) {
    const LaneSources sources(x, in);
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const double a = sources.get<T>(first, lane), b = sources.get<T>(1 - first, lane);
      lanes |= LaneMask{Wanted == Less ? a < b : a == b} << lane;
    }
    return lanes;
  } else if constexpr (sizeof(T) == 8) {
    using High = std::conditional_t<std::is_signed_v<T>, i32, u32>;
    const LaneMask by_low =
        lanes_where<u32, Equal>(x, in, first, 1) & lanes_where<u32, Wanted>(x, in, first);
    return Wanted == Less ? by_low | lanes_where<High, Less>(x, in, first, 1) : by_low;
  } else {
    const Input a(x, in, first, dword), b(x, in, 1 - first, dword);
    Pieces holds;
    WAVESTEP_EACH_PIECE(i) {
      const auto left = ordered<T>(a[i]), right = ordered<T>(b[i]);
      holds[i] = hn::VecFromMask(
          kU32, hn::RebindMask(kU32, Wanted == Less ? left < right : left == right));
    }
    return holds.signs();
  }
}

HWY_INLINE void write_outcome(Execution& x, const Instruction& in, LaneMask lanes) {
  lanes &= x.exec();
  x.wave->set_mask(in.scalar, lanes);
  if ((in.operation->variant & ToExec) != 0) x.wave->set_exec(lanes);
}

template <class T>
HWY_FLATTEN void compare(Execution& x, const Instruction& in) {
  // By way of the complement, integers need only one test and floats none for being unordered.
  const unsigned outcomes = in.operation->variant & ~ToExec;
  const bool inverted =
      std::is_integral_v<T> ? std::popcount(outcomes) > 1 : (outcomes & Unordered) != 0;
  const unsigned tested = inverted ? ~outcomes : outcomes;
  LaneMask lanes = 0;
  if ((tested & Equal) != 0) lanes = lanes_where<T, Equal>(x, in, 0);
  if ((tested & Less) != 0) lanes |= lanes_where<T, Less>(x, in, 0);
  if ((tested & Greater) != 0) lanes |= lanes_where<T, Less>(x, in, 1);
  write_outcome(x, in, inverted ? ~lanes : lanes);
}

template <class T>
void compare_class(Execution& x, const Instruction& in) {
  const LaneSources sources(x, in);
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    lanes |= LaneMask{sources.get<u32>(1, lane) >> class_of(sources.get<T>(0, lane)) & 1} << lane;
  }
  write_outcome(x, in, lanes);
}

void add_comparisons(Catalogue& catalogue, std::string_view suffix, Type type, Handler handler,
                     Handler classify) {
  static constexpr std::string_view kFloatNames[] = {"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                     "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                     "nle", "neq", "nlt", "tru"};
  static constexpr std::string_view kIntegerNames[] = {"f",  "lt", "eq", "le",
                                                       "gt", "ne", "ge", "t"};
  using Names = std::span<const std::string_view>;
  const Names names = type.is_float() ? Names(kFloatNames) : Names(kIntegerNames);
  for (const unsigned to_exec : {0U, unsigned{ToExec}}) {
    const auto add_one = [&](const Operation& operation) {
      catalogue.add(to_exec != 0 ? "v_cmpx_" : "v_cmp_", {&operation, 1}, suffix);
    };
    for (unsigned outcomes = 0; outcomes < names.size(); ++outcomes) {
      add_one({names[outcomes], handler, kNone, {type, type}, WritesMask, outcomes | to_exec});
    }
    if (classify != nullptr) add_one({"class", classify, kNone, {type, kB32}, WritesMask, to_exec});
  }
}

template <class T>
void add_comparisons(Catalogue& catalogue, std::string_view suffix) {
  Handler classify = nullptr;
  if constexpr (!std::is_integral_v<T>) classify = compare_class<T>;
  add_comparisons(catalogue, suffix, kTypeOf<T>, compare<T>, classify);
}

constexpr Type kF64 = kTypeOf<double>, kI64 = kTypeOf<i64>, kPair = kTypeOf<Packed<float>>;

constexpr Operation kOperations[] = {
    row<mov>("v_mov_b32"),
    row<mov>("v_accvgpr_read_b32", FromAgpr),
    row<mov>("v_accvgpr_write_b32", ToAgpr),
    row<mov>("v_accvgpr_mov_b32", FromAgpr | ToAgpr),
    {"v_mov_b64", on_both_rows<mov>, kB64, {kB64}},
    {"v_cndmask_b32", cndmask, kB32, {kB32, kB32, kB64}, ReadsMask},

    row<bit_not>("v_not_b32"),
    row<bit_and>("v_and_b32"),
    row<bit_or>("v_or_b32"),
    row<bit_xor>("v_xor_b32"),
    row<xnor>("v_xnor_b32"),
    row<or3>("v_or3_b32"),
    row<and_or>("v_and_or_b32"),
    row<bfi>("v_bfi_b32"),
    row<bfe_u32>("v_bfe_u32"),
    row<alignbit>("v_alignbit_b32"),
    row<lshlrev>("v_lshlrev_b32"),
    row<lshrrev>("v_lshrrev_b32"),
    row<ashrrev>("v_ashrrev_i32"),
    row<lshlrev_b16>("v_lshlrev_b16"),
    row<lshrrev_b16>("v_lshrrev_b16"),
    row<lshl_add>("v_lshl_add_u32"),
    row<lshl_or>("v_lshl_or_b32"),
    row<add_lshl>("v_add_lshl_u32"),
    {"v_lshl_add_u64", lshl_add_64, kB64, {kB64, kB32, kB64}},
    {"v_lshlrev_b64", shift_64<Shift::Left>, kB64, {kB32, kB64}},
    {"v_lshrrev_b64", shift_64<Shift::Right>, kB64, {kB32, kB64}},
    {"v_ashrrev_i64", shift_64<Shift::Arithmetic>, kI64, {kB32, kI64}},

    row<add<U>>("v_add_u32"),
    row<sub<U>>("v_sub_u32"),
    row<subrev<U>>("v_subrev_u32"),
    row<add<U>>("v_add_i32"),
    row<sub<U>>("v_sub_i32"),
    row<add3>("v_add3_u32"),
    row<xad>("v_xad_u32"),
    {"v_add_co_u32", add_with_carry<false, false, false>, kB32, {kB32, kB32}, WritesMask},
    {"v_sub_co_u32", add_with_carry<true, false, false>, kB32, {kB32, kB32}, WritesMask},
    {"v_subrev_co_u32", add_with_carry<true, true, false>, kB32, {kB32, kB32}, WritesMask},
    {"v_addc_co_u32",
     add_with_carry<false, false, true>,
     kB32,
     {kB32, kB32, kB64},
     WritesMask | ReadsMask},
    {"v_subb_co_u32",
     add_with_carry<true, false, true>,
     kB32,
     {kB32, kB32, kB64},
     WritesMask | ReadsMask},
    {"v_subbrev_co_u32",
     add_with_carry<true, true, true>,
     kB32,
     {kB32, kB32, kB64},
     WritesMask | ReadsMask},
    row<min<U>>("v_min_u32"),
    row<max<U>>("v_max_u32"),
    row<min<I>>("v_min_i32"),
    row<max<I>>("v_max_i32"),
    row<mul<U>>("v_mul_lo_u32"),
    row<mul_hi_u32>("v_mul_hi_u32"),
    row<mul_hi_i32>("v_mul_hi_i32"),
    row<mul_u24>("v_mul_u32_u24"),
    row<mul_i24>("v_mul_i32_i24"),
    row<mad_u24>("v_mad_u32_u24"),
    row<mad_i24>("v_mad_i32_i24"),
    {"v_mad_u64_u32", mad_64_32<false>, kB64, {kB32, kB32, kB64}, WritesMask},
    {"v_mad_i64_i32", mad_64_32<true>, kI64, {kB32, kB32, kI64}, WritesMask},

    row<add<F>>("v_add_f32"),
    row<sub<F>>("v_sub_f32"),
    row<subrev<F>>("v_subrev_f32"),
    row<mul<F>>("v_mul_f32"),
    row<fma>("v_fma_f32"),
    row<fma>("v_fmac_f32", Accumulates),
    row<fma>("v_fmaak_f32", LiteralAddend),
    row<fma>("v_fmamk_f32", LiteralFactor),
    row<fma>("v_fma_mix_f32", MixesPrecision),
    {"v_pk_add_f32", on_both_rows<add<F>>, kPair, {kPair, kPair}},
    {"v_pk_mul_f32", on_both_rows<mul<F>>, kPair, {kPair, kPair}},
    {"v_pk_fma_f32", on_both_rows<fma>, kPair, {kPair, kPair, kPair}},
    {"v_add_f64", on_doubles<std::plus<double>>, kF64, {kF64, kF64}},
    {"v_mul_f64", on_doubles<std::multiplies<double>>, kF64, {kF64, kF64}},
    {"v_fma_f64", on_doubles<FusedDoubles>, kF64, {kF64, kF64, kF64}},
    {"v_fmac_f64", on_doubles<FusedDoubles>, kF64, {kF64, kF64, kF64}, Accumulates},
};

}  // namespace

void add_for_target(Catalogue& catalogue) {
  catalogue.add(kOperations);
  add_comparisons<i16>(catalogue, "_i16");
  add_comparisons<u16>(catalogue, "_u16");
  add_comparisons<i32>(catalogue, "_i32");
  add_comparisons<u32>(catalogue, "_u32");
  add_comparisons<i64>(catalogue, "_i64");
  add_comparisons<u64>(catalogue, "_u64");
  add_comparisons<Half>(catalogue, "_f16");
  add_comparisons<float>(catalogue, "_f32");
  add_comparisons<double>(catalogue, "_f64");
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_for_target);

void add_vector_core(Catalogue& catalogue) { HWY_DYNAMIC_DISPATCH(add_for_target)(catalogue); }

}  // namespace wavestep::vgpu
#endif
