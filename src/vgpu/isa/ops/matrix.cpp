// The matrix instructions: MFMA and sparse MFMA on CDNA, WMMA on RDNA. All ignore EXEC.

#include "support/format.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/matrix_product.h"

namespace wavestep::vgpu {
namespace {

using E = Element;

/// What sets a matrix operation apart. It is kept as the operation's variant.
struct Form {
  Element a : 4;
  Element b : 4;
  Element sum : 4;
  unsigned side : 6;
  unsigned depth : 7;
  unsigned blocks : 5;
  unsigned flushes : 2;

  static Form of(const Instruction& in) { return std::bit_cast<Form>(in.operation->variant); }

  unsigned run() const { return side * depth * blocks / kLanes; }
  Type factor_type() const { return dwords(run() * bits_in(a) / 32); }
  Type sum_type(unsigned registers) const {
    const Kind kind = sum == E::Double ? Kind::Double : sum == E::Half ? Kind::Half : Kind::Float;
    return {kind, static_cast<uint8_t>(registers)};
  }
  Type sum_type() const { return sum_type(side * side * blocks / kLanes * bits_in(sum) / 32); }
};

/// With operands where the instruction has them, but for C.
MatrixProduct product_of(Execution& x, const Instruction& in, const Form& form, unsigned run) {
  return {.shape = {static_cast<u8>(form.side), static_cast<u8>(form.depth),
                    static_cast<u8>(form.blocks), static_cast<u8>(run)},
          .a = {form.a, x.rows(in.sources[0])},
          .b = {form.b, x.rows(in.sources[1])},
          .c = {form.sum},
          .d = x.rows(in.destination)};
}

void find_addend(Execution& x, const Source& source, MatrixProduct& product) {
  product.c_is_constant = !holds_rows(source.file);
  product.c.rows = product.c_is_constant ? x.temporaries.data() : x.rows(source);
  if (!product.c_is_constant) return;
  u32 bits = x.scalar(source);
  if (product.c.element == E::BrainFloat) bits >>= 16;
  x.temporaries[0].fill(bits_in(product.c.element) == 16 ? (bits & 0xffff) * 0x10001 : bits);
  if (product.c.element == E::Double) x.temporaries[1].fill(x.scalar(source, 1));
}

/// The CBSZ, ABID and BLGP fields.
struct Broadcasts {
  explicit Broadcasts(const Instruction& in)
      : group_bits(in.offset & 7), chosen(in.offset >> 3 & 15), pattern(in.offset >> 7) {}

  /// Groups of blocks share the A of one of them.
  unsigned lane_for_a(unsigned side, unsigned lane) const {
    const unsigned within_group = ((1U << group_bits) - 1) * side;
    return (lane & ~within_group) | (chosen * side & within_group);
  }

  unsigned lane_for_b(unsigned lane) const {
    switch (pattern) {
      case 1: return lane % 32;
      case 2: return lane % 32 + 32;
      case 3: return (lane + 16) % kLanes;
      default: return lane % 16 + 16 * (pattern - 4);
    }
  }

  unsigned group_bits;
  unsigned chosen;
  unsigned pattern;
};

template <class From>
void shuffle(Factor& factor, Type type, Row* room, From from) {
  for (unsigned dword = 0; dword < type.dwords; ++dword) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      room[dword][lane] = factor.rows[dword][from(lane)];
  }
  factor.rows = room;
}

bool saturates_by_mode(const WaveState& wave) {
  return wave.arch->encoding == Encoding::Cdna3 && (wave.mode & kModeSaturates) != 0;
}

void mfma(Execution& x, const Instruction& in) {
  const Form form = Form::of(in);
  const Broadcasts broadcasts(in);
  if (1U << broadcasts.group_bits > form.blocks) return stop_as_illegal(x, in);
  MatrixProduct product = product_of(x, in, form, form.run());
  find_addend(x, in.sources[2], product);
  if (broadcasts.group_bits != 0) {
    shuffle(product.a, form.factor_type(), &x.temporaries[2],
            [&](unsigned lane) { return broadcasts.lane_for_a(form.side, lane); });
  }
  if (broadcasts.pattern != 0) {
    shuffle(product.b, form.factor_type(), &x.temporaries[4],
            [&](unsigned lane) { return broadcasts.lane_for_b(lane); });
  }
  product.flushes_sums = form.flushes != 0;
  product.flushes_factors =
      form.a == E::Float ? !keeps_denormal_sources(x.wave->mode, Kind::Float) : form.flushes != 0;
  product.saturates = saturates_by_mode(*x.wave);
  compute(product);
}

/// There are no broadcasts, and the bits of BLGP negate A, B and C.
void mfma_of_doubles(Execution& x, const Instruction& in) {
  MatrixProduct product = product_of(x, in, Form::of(in), 1);
  find_addend(x, in.sources[2], product);
  product.layout = SumLayout::Rows;
  const unsigned negations = Broadcasts(in).pattern;
  product.a.negation = negations << 31;
  product.b.negation = negations >> 1 << 31;
  product.c.negation = negations >> 2 << 31;
  compute(product);
}

/// The index register has several sets of indexes, of which ABID may choose one.
void sparse_mfma(Execution& x, const Instruction& in) {
  if (!holds_rows(in.sources[2].file)) return stop_as_illegal(x, in);
  const Form form = Form::of(in);
  const Broadcasts fields(in);
  MatrixProduct product = product_of(x, in, form, form.run());
  product.c.rows = product.d;
  product.indexes = x.rows(in.sources[2]);
  if (fields.group_bits % 4 == 0) product.first_index_bit = fields.chosen * form.run() % 32;
  product.saturates = saturates_by_mode(*x.wave);
  compute(product);
}

void apply_signs(const Source& source, Factor& factor) {
  if (bits_in(factor.element) == 16) {
    factor.negation = (source.negate ? 1U << 15 : 0) | (source.negate_high ? 1U << 31 : 0);
  } else if (source.sign_extend) {
    factor.element = factor.element == E::U8 ? E::I8 : E::I4;
  }
}

constexpr unsigned kWmmaSide = 16;

/// Every sixteen lanes must hold the same A and B, so only the first are read.
void wmma(Execution& x, const Instruction& in) {
  constexpr unsigned kHighHalf = 1, kClamp = 2;
  const WaveState& wave = *x.wave;
  const Source& c = in.sources[2];
  // The decoder counts registers as for wave64.
  const unsigned last = std::max<unsigned>(in.destination.index, holds_rows(c.file) ? c.value : 0);
  if (last + kWmmaSide * kWmmaSide / wave.lane_count > wave.vgpr_count) {
    return stop_as_illegal(x, in);
  }
  MatrixProduct product = product_of(x, in, Form::of(in), kWmmaSide);
  find_addend(x, c, product);
  product.layout = SumLayout::Rows;
  product.lane_count = wave.lane_count;
  apply_signs(in.sources[0], product.a);
  apply_signs(in.sources[1], product.b);
  product.c.negation = c.negate ? kSignBit<float> : 0;
  product.c_is_absolute = c.negate_high;
  product.high_half = (in.offset & kHighHalf) != 0;
  product.saturates = (in.offset & kClamp) != 0 && product.c.element == E::I32;
  compute(product);
}

struct Size {
  unsigned side;
  unsigned depth;
  unsigned blocks = 1;
};

struct Factors {
  std::string_view name;
  Element a;
  Element b = a;

  Element sum() const { return a == E::Double ? a : a >= E::I8 ? E::I32 : E::Float; }
  Form form(Size size, bool flushes = false) const {
    return Form{a, b, sum(), size.side, size.depth, size.blocks, flushes};
  }
  std::string stem(Size size) const {
    const std::string_view sums = sum() == E::Double ? "f64" : sum() == E::I32 ? "i32" : "f32";
    return strfmt("{}_{}x{}x{}", sums, size.side, size.side, size.depth);
  }
};

Operation operation(Handler handler, Form form, Type sum, std::array<Type, 3> sources,
                    unsigned traits = 0) {
  return {{}, handler, sum, sources, traits | Matrix | Unmodified, std::bit_cast<unsigned>(form)};
}

Operation dense(Form form) {
  return operation(form.sum == E::Double ? mfma_of_doubles : mfma, form, form.sum_type(),
                   {form.factor_type(), form.factor_type(), form.sum_type()});
}

/// The sizes of a type whose lanes each hold `run` elements of a factor.
std::vector<Size> sizes_for(unsigned run, Element element) {
  if (element == E::Double) return {{16, 4}, {4, 4, 4}};
  return {{32, run, 2}, {16, run, 4}, {4, run, 16}, {32, 2 * run}, {16, 4 * run}};
}

void add_cdna2(Catalogue& catalogue, const Factors& factors, unsigned run) {
  for (const Size size : sizes_for(run, factors.a)) {
    catalogue.add(strfmt("v_mfma_{}{}", factors.stem(size), factors.name),
                  dense(factors.form(size, bits_in(factors.a) == 16)));
  }
}

enum class Blocks : uint8_t { One, Several, Any };

void add_cdna3(Catalogue& catalogue, const Factors& factors, unsigned run, Blocks wanted) {
  for (const Size size : sizes_for(run, factors.a)) {
    if (wanted == (size.blocks == 1 ? Blocks::Several : Blocks::One)) continue;
    const std::string blocks = size.blocks == 1 ? "" : strfmt("_{}b", size.blocks);
    catalogue.add(strfmt("v_mfma_{}{}_{}", factors.stem(size), blocks, factors.name),
                  dense(factors.form(size)));
  }
}

void add_sparse(Catalogue& catalogue, const Factors& factors) {
  const unsigned run = 128 / bits_in(factors.a);
  for (const Size size : {Size{32, 2 * run}, Size{16, 4 * run}}) {
    const Form form = factors.form(size);
    catalogue.add(strfmt("v_smfmac_{}_{}", factors.stem(size), factors.name),
                  operation(sparse_mfma, form, form.sum_type(), {kB64, dwords(4), kB32}, Sparse));
  }
}

void add_wmma(Catalogue& catalogue, std::string_view sums, Element sum, const Factors& factors) {
  Form form = factors.form({kWmmaSide, kWmmaSide});
  form.sum = sum;
  const Type factor = dwords(kWmmaSide * bits_in(form.a) / 32);
  const Type addend = form.sum_type(kWmmaSide * kWmmaSide / kLanes);
  catalogue.add(strfmt("v_wmma_{}_16x16x16_{}", sums, factors.name),
                operation(wmma, form, addend, {factor, factor, addend},
                          sum == E::I32 ? unsigned{ChoosesSigns} : 0));
}

}  // namespace

void add_matrix(Catalogue& catalogue) {
  constexpr Factors kF64{"f64", E::Double}, kF32{"f32", E::Float}, kF16{"f16", E::Half},
      kBf16{"bf16", E::BrainFloat}, kI8{"i8", E::I8};
  constexpr Factors kBytes[] = {kI8,
                                {"fp8_fp8", E::Fp8},
                                {"fp8_bf8", E::Fp8, E::Bf8},
                                {"bf8_fp8", E::Bf8, E::Fp8},
                                {"bf8_bf8", E::Bf8}};

  for (const Factors& factors : {kF64, kF32}) {
    add_cdna2(catalogue, factors, 1);
    add_cdna3(catalogue, factors, 1, Blocks::Any);
  }
  add_cdna2(catalogue, kBf16, 2);
  for (const Factors& factors : {kF16, kI8, Factors{"bf16_1k", E::BrainFloat}}) {
    add_cdna2(catalogue, factors, 4);
  }

  add_cdna3(catalogue, {"xf32", E::ShortFloat}, 2, Blocks::One);
  add_cdna3(catalogue, kI8, 4, Blocks::Several);
  for (const Factors& factors : kBytes) {
    add_cdna3(catalogue, factors, 8, Blocks::One);
    add_sparse(catalogue, factors);
  }
  for (const Factors& factors : {kF16, kBf16}) {
    add_cdna3(catalogue, factors, 4, Blocks::Any);
    add_sparse(catalogue, factors);
    add_wmma(catalogue, "f32", E::Float, factors);
    add_wmma(catalogue, factors.name, factors.a, factors);
  }
  add_wmma(catalogue, "i32", E::I32, {"iu8", E::U8});
  add_wmma(catalogue, "i32", E::I32, {"iu4", E::U4});
}

}  // namespace wavestep::vgpu
