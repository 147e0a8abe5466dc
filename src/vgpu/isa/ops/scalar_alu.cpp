#include <functional>

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/relative.h"
#include "vgpu/isa/ops/signature.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {
namespace {

/// A result, and what SCC becomes.
struct WithScc {
  u32 value;
  bool scc;
};

template <class T>
T read(const Execution& x, const Source& source) {
  return static_cast<T>(sizeof(T) == 8 ? x.scalar_pair(source) : x.scalar(source));
}

template <class T>
void write(Execution& x, unsigned index, T value) {
  if constexpr (sizeof(T) == 8) {
    x.wave->set_pair(index, value);
  } else {
    x.wave->scalars[index] = value;
  }
}

template <class Function>
auto evaluate(const Execution& x, const Instruction& in) {
  using Types = SignatureOf<Function>;
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Function{}(read<typename Types::template Argument<Index>>(x, in.sources[Index])...);
  }(typename Types::Indexes{});
}

/// A function that gives `bool` sets only SCC, one that gives `WithScc` sets both, and any other
/// sets SCC to whether its result is non-zero if `Tests`.
template <class Function, bool Tests>
void execute(Execution& x, const Instruction& in) {
  const auto result = evaluate<Function>(x, in);
  if constexpr (std::is_same_v<decltype(result), const bool>) {
    x.wave->scc = result;
  } else if constexpr (std::is_same_v<decltype(result), const WithScc>) {
    write(x, in.destination.index, result.value);
    x.wave->scc = result.scc;
  } else {
    write(x, in.destination.index, result);
    if (Tests) x.wave->scc = result != 0;
  }
}

template <class Function, bool Tests = false>
constexpr Operation plain(std::string_view name, Function) {
  using Result = typename SignatureOf<Function>::Result;
  const Type result = std::is_same_v<Result, bool>      ? kNone
                      : std::is_same_v<Result, WithScc> ? kB32
                                                        : kTypeOf<Result>;
  return brief<execute<Function, Tests>>(name, result, SignatureOf<Function>::kSources);
}

template <class Function>
constexpr Operation tested(std::string_view name, Function function) {
  return plain<Function, true>(name, function);
}

/// Both the carry of an addition and the borrow of a subtraction show in the high half.
WithScc carried(u64 exact) { return {static_cast<u32>(exact), exact >> 32 != 0}; }
WithScc overflowed(i64 exact) {
  return {static_cast<u32>(exact), exact != static_cast<i32>(exact)};
}

template <class Function>
void with_carry_in(Execution& x, const Instruction& in) {
  const WithScc result =
      carried(Function{}(x.scalar(in.sources[0]), u64{x.scalar(in.sources[1])} + x.wave->scc));
  write(x, in.destination.index, result.value);
  x.wave->scc = result.scc;
}

template <class T>
void cselect(Execution& x, const Instruction& in) {
  write(x, in.destination.index, read<T>(x, in.sources[x.wave->scc ? 0 : 1]));
}

template <class T>
void cmov(Execution& x, const Instruction& in) {
  if (x.wave->scc) write(x, in.destination.index, read<T>(x, in.sources[0]));
}

template <class T, bool Set>
void bitset(Execution& x, const Instruction& in) {
  const T bit = T{1} << x.scalar(in.sources[0]) % kWidth<T>;
  const T before = read<T>(x, {.value = in.destination.index, .file = File::Scalar});
  write<T>(x, in.destination.index, Set ? before | bit : before & ~bit);
}

/// The destination gets the old EXEC (saveexec) or the new one (wrexec).
template <class Function, bool SavesOld>
void change_exec(Execution& x, const Instruction& in) {
  using T = typename SignatureOf<Function>::Result;
  const T before = read<T>(x, {.value = kExec, .file = File::Scalar});
  const T after = Function{}(read<T>(x, in.sources[0]), before);
  write(x, in.destination.index, SavesOld ? before : after);
  write(x, kExec, after);
  x.wave->scc = after != 0;
}

template <bool SavesOld = true, class Function>
constexpr Operation saveexec(std::string_view name, Function) {
  constexpr Type kType = kTypeOf<typename SignatureOf<Function>::Result>;
  return brief<change_exec<Function, SavesOld>>(name, kType, {kType});
}

/// Out of range, a source is s0 and a result is dropped.
template <class T, Relative Which>
void movrel(Execution& x, const Instruction& in) {
  const RelativeSteps steps(Which, *x.wave);
  const u64 last = x.wave->arch->sgprs - sizeof(T) / 4;
  Source source = in.sources[0];
  if (Which != Relative::Destination) {
    if (source.file != File::Scalar) return stop_as_illegal(x, in);
    source.value = u64{source.value} + steps.source <= last ? source.value + steps.source : 0;
  }
  const u64 destination = u64{in.destination.index} + steps.destination;
  if (Which == Relative::Source || destination <= last) write(x, destination, read<T>(x, source));
}

/// A bitwise function with its operands or its result inverted.
template <class T, template <class> class Function, bool First, bool Second, bool Result>
struct Inverted {
  T operator()(T a, T b) const {
    const T value = Function<T>{}(First ? ~a : a, Second ? ~b : b);
    return Result ? ~value : value;
  }
};

template <class T>
using AndN1 = Inverted<T, std::bit_and, true, false, false>;
template <class T>
using OrN1 = Inverted<T, std::bit_or, true, false, false>;
template <class T>
using AndN2 = Inverted<T, std::bit_and, false, true, false>;
template <class T>
using OrN2 = Inverted<T, std::bit_or, false, true, false>;
template <class T>
using Nand = Inverted<T, std::bit_and, false, false, true>;
template <class T>
using Nor = Inverted<T, std::bit_or, false, false, true>;
template <class T>
using Xnor = Inverted<T, std::bit_xor, false, false, true>;

template <class T>
struct ShiftLeft {
  T operator()(T a, u32 count) const { return a << count % kWidth<T>; }
};

template <class T>
struct ShiftRight {
  T operator()(T a, u32 count) const { return a >> count % kWidth<T>; }
};

template <class T>
struct ExtractField {
  T operator()(T a, u32 field) const {
    const unsigned width = field >> 16 & 0x7f;
    const T shifted = a >> field % kWidth<T>;
    if (width == 0 || width >= kWidth<T>) return width == 0 ? 0 : shifted;
    return static_cast<T>(shifted << (kWidth<T> - width)) >> (kWidth<T> - width);
  }
};

template <unsigned Shift>
struct ShiftAdd {
  WithScc operator()(u32 a, u32 b) const { return carried((u64{a} << Shift) + b); }
};

/// SCC says whether the first was chosen.
template <class T, template <class> class Better>
struct Choose {
  WithScc operator()(T a, T b) const {
    const bool first = Better<T>{}(a, b);
    return {static_cast<u32>(first ? a : b), first};
  }
};

template <class T>
struct QuadMask {
  T operator()(T a) const {
    T quads = 0;
    for (unsigned quad = 0; quad < kWidth<T> / 4; ++quad)
      quads |= T{(a >> 4 * quad & 15) != 0} << quad;
    return quads;
  }
};

template <class T>
struct WholeQuads {
  T operator()(T a) const { return ((a | a >> 1 | a >> 2 | a >> 3) & ~T{0} / 15) * 15; }
};

template <class T, bool Set>
struct TestBit {
  bool operator()(T a, u32 bit) const { return (a >> bit % kWidth<T> & 1) == Set; }
};

u32 magnitude(u32 a) { return static_cast<i32>(a) < 0 ? -a : a; }

u64 replicate_bits(u32 a) {
  u64 pairs = 0;
  for (unsigned bit = 0; bit < 32; ++bit) pairs |= u64{3} * (a >> bit & 1) << 2 * bit;
  return pairs;
}

constexpr auto kAddSigned = [](i32 a, i32 b) { return overflowed(i64{a} + b); };

constexpr Operation kArithmetic[] = {
    plain("s_add_u32", [](u32 a, u32 b) { return carried(u64{a} + b); }),
    plain("s_sub_u32", [](u32 a, u32 b) { return carried(u64{a} - b); }),
    plain("s_add_i32", kAddSigned),
    plain("s_addk_i32", kAddSigned),
    plain("s_sub_i32", [](i32 a, i32 b) { return overflowed(i64{a} - b); }),
    brief<with_carry_in<std::plus<u64>>>("s_addc_u32", kB32, {kB32, kB32}),
    brief<with_carry_in<std::minus<u64>>>("s_subb_u32", kB32, {kB32, kB32}),
    plain("s_lshl1_add_u32", ShiftAdd<1>{}),
    plain("s_lshl2_add_u32", ShiftAdd<2>{}),
    plain("s_lshl3_add_u32", ShiftAdd<3>{}),
    plain("s_lshl4_add_u32", ShiftAdd<4>{}),
    plain("s_min_i32", Choose<i32, std::less>{}),
    plain("s_min_u32", Choose<u32, std::less>{}),
    plain("s_max_i32", Choose<i32, std::greater>{}),
    plain("s_max_u32", Choose<u32, std::greater>{}),
    plain("s_mul_i32", std::multiplies<u32>{}),
    plain("s_mulk_i32", std::multiplies<u32>{}),
    plain("s_mul_hi_u32", MultiplyHigh<u32>{}),
    plain("s_mul_hi_i32", MultiplyHigh<i32>{}),
    tested("s_abs_i32", [](u32 a) { return magnitude(a); }),
    tested("s_absdiff_i32", [](u32 a, u32 b) { return magnitude(a - b); }),

    plain("s_movk_i32", Identity<u32>{}),
    {"s_cmovk_i32", cmov<u32>, kB32, {kB32}},
    plain("s_sext_i32_i8", [](u32 a) -> i32 { return static_cast<i32>(a << 24) >> 24; }),
    plain("s_sext_i32_i16", [](i16 a) -> i32 { return a; }),
    plain("s_pack_ll_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | b << 16; }),
    plain("s_pack_lh_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); }),
    plain("s_pack_hl_b32_b16", [](u32 a, u32 b) { return a >> 16 | b << 16; }),
    plain("s_pack_hh_b32_b16", [](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); }),
    plain("s_bitreplicate_b64_b32", [](u32 a) { return replicate_bits(a); }),
    plain("s_flbit_i32", FindHighestBit<i32>{}),
    plain("s_flbit_i32_i64", FindHighestBit<i64>{}),
    plain("s_cmp_eq_u64", std::equal_to<u64>{}),
    plain("s_cmp_lg_u64", std::not_equal_to<u64>{}),
    {"s_movrelsd_2_b32", movrel<u32, Relative::Apart>, kB32, {kB32}},
};

/// The names lack their last two characters, 32 or 64.
template <class T, class S = std::make_signed_t<T>>
constexpr Operation kEitherWidth[] = {
    plain("s_mov_b", Identity<T>{}),
    {"s_cmov_b", cmov<T>, kTypeOf<T>, {kTypeOf<T>}},
    brief<cselect<T>>("s_cselect_b", kTypeOf<T>, {kTypeOf<T>, kTypeOf<T>}),
    {"s_movrels_b", movrel<T, Relative::Source>, kTypeOf<T>, {kTypeOf<T>}},
    {"s_movreld_b", movrel<T, Relative::Destination>, kTypeOf<T>, {kTypeOf<T>}},
    tested("s_not_b", std::bit_not<T>{}),
    tested("s_and_b", std::bit_and<T>{}),
    tested("s_or_b", std::bit_or<T>{}),
    tested("s_xor_b", std::bit_xor<T>{}),
    tested("s_andn2_b", AndN2<T>{}),
    tested("s_orn2_b", OrN2<T>{}),
    tested("s_nand_b", Nand<T>{}),
    tested("s_nor_b", Nor<T>{}),
    tested("s_xnor_b", Xnor<T>{}),
    tested("s_lshl_b", ShiftLeft<T>{}),
    tested("s_lshr_b", ShiftRight<T>{}),
    tested("s_ashr_i", ShiftRight<S>{}),
    tested("s_bfe_u", ExtractField<T>{}),
    tested("s_bfe_i", ExtractField<S>{}),
    plain("s_bfm_b", BitFieldMask<T>{}),
    plain("s_brev_b", ReverseBits<T>{}),
    tested("s_wqm_b", WholeQuads<T>{}),
    tested("s_quadmask_b", QuadMask<T>{}),
    tested("s_bcnt0_i32_b", [](T a) { return std::popcount<T>(~a); }),
    tested("s_bcnt1_i32_b", [](T a) { return std::popcount(a); }),
    plain("s_ff0_i32_b", [](T a) { return FindLowestOne<T>{}(~a); }),
    plain("s_ff1_i32_b", FindLowestOne<T>{}),
    plain("s_flbit_i32_b", FindHighestBit<T>{}),
    {"s_bitset0_b", bitset<T, false>, kTypeOf<T>, {kB32}},
    {"s_bitset1_b", bitset<T, true>, kTypeOf<T>, {kB32}},
    plain("s_bitcmp0_b", TestBit<T, false>{}),
    plain("s_bitcmp1_b", TestBit<T, true>{}),

    saveexec("s_and_saveexec_b", std::bit_and<T>{}),
    saveexec("s_or_saveexec_b", std::bit_or<T>{}),
    saveexec("s_xor_saveexec_b", std::bit_xor<T>{}),
    saveexec("s_andn1_saveexec_b", AndN1<T>{}),
    saveexec("s_andn2_saveexec_b", AndN2<T>{}),
    saveexec("s_orn1_saveexec_b", OrN1<T>{}),
    saveexec("s_orn2_saveexec_b", OrN2<T>{}),
    saveexec("s_nand_saveexec_b", Nand<T>{}),
    saveexec("s_nor_saveexec_b", Nor<T>{}),
    saveexec("s_xnor_saveexec_b", Xnor<T>{}),
    saveexec<false>("s_andn1_wrexec_b", AndN1<T>{}),
    saveexec<false>("s_andn2_wrexec_b", AndN2<T>{}),
};

/// `Second` is narrower where the second operand is an immediate.
template <class T, class Second, template <class> class Relation>
struct Compare {
  bool operator()(T a, Second b) const { return Relation<T>{}(a, b); }
};

template <class T, class Second>
constexpr Operation kComparisons[] = {
    plain("eq", Compare<T, Second, std::equal_to>{}),
    plain("lg", Compare<T, Second, std::not_equal_to>{}),
    plain("gt", Compare<T, Second, std::greater>{}),
    plain("ge", Compare<T, Second, std::greater_equal>{}),
    plain("lt", Compare<T, Second, std::less>{}),
    plain("le", Compare<T, Second, std::less_equal>{}),
};

}  // namespace

void add_scalar_alu(Catalogue& catalogue) {
  catalogue.add(kArithmetic);
  catalogue.add("", kEitherWidth<u32>, "32");
  catalogue.add("", kEitherWidth<u64>, "64");
  catalogue.add("s_cmp_", kComparisons<i32, i32>, "_i32");
  catalogue.add("s_cmp_", kComparisons<u32, u32>, "_u32");
  catalogue.add("s_cmpk_", kComparisons<i32, i16>, "_i32");
  catalogue.add("s_cmpk_", kComparisons<u32, u16>, "_u32");
}

}  // namespace wavestep::vgpu
