#include "vgpu/isa/dependence.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "support/error.h"
#include "vgpu/isa/gfx11/opcodes.h"
#include "vgpu/isa/gfx9/opcodes.h"

namespace wavestep::vgpu {
namespace {

using F = Formula;
using Table = std::map<std::string, Dependence, std::less<>>;

F operator~(const F& x) { return {Term::Not, {x}}; }
F operator&(const F& x, const F& y) { return {Term::And, {x, y}}; }
F operator|(const F& x, const F& y) { return {Term::Or, {x, y}}; }
F operator^(const F& x, const F& y) { return {Term::Xor, {x, y}}; }
F operator+(const F& x, const F& y) { return {Term::Add, {x, y}}; }
F operator-(const F& x, const F& y) { return {Term::Subtract, {x, y}}; }
F operator*(const F& x, const F& y) { return {Term::Multiply, {x, y}}; }
F operator<<(const F& x, const F& count) { return {Term::ShiftLeft, {x, count}}; }
F operator>>(const F& x, const F& count) { return {Term::ShiftRight, {x, count}}; }

F leaf(Term term, uint64_t number = 0) { return F({term, number}); }
F mix(const F& x) { return {Term::Mix, {x}}; }
F place(const F& x, const F& position) { return {Term::Place, {x, position}}; }
F field(const F& x, const F& position, const F& width) {
  return {Term::Field, {x, position, width}};
}
F signed_field(const F& x, const F& position, const F& width) {
  return {Term::SignedField, {x, position, width}};
}
F extended(const F& x, unsigned width) { return signed_field(x, 0, width); }
F shift_signed(const F& x, unsigned width, const F& count) {
  return {Term::ShiftRightSigned, {extended(x, width), count & (width - 1)}};
}
F choose(const F& bit, const F& x, const F& y) { return {Term::Choose, {bit, x, y}}; }
F equal(const F& x, const F& y) { return {Term::Equal, {x, y}}; }
F reversed(const F& x, unsigned width) { return field({Term::Reverse, {x}}, 64 - width, width); }
F halves(const F& low, const F& high) { return (low & 0xffff) | place(high & 0xffff, 16); }
F carry_of(const F& sum) { return field(sum, 32, 1); }

/// The operands, and the other leaves.
struct Leaves {
  const F a = leaf(Term::Source, 0), b = leaf(Term::Source, 1), c = leaf(Term::Source, 2);
  const F previous = leaf(Term::Previous), result = leaf(Term::Result);
  const F scc = leaf(Term::Scc), vcc = leaf(Term::Vcc), exec = leaf(Term::Exec);
};

class Rows : Leaves {
 public:
  Rows() {
    add_vector_moves();
    add_vector_logic();
    add_vector_arithmetic();
    add_cross_lane();
    add_scalar_arithmetic();
    add_scalar_logic(32);
    add_scalar_logic(64);
    add_control();
  }

  Dependence of(const Operation& operation) const;

 private:
  /// `names` has spaces between them. A `#` in one stands for `width`.
  void add(std::string_view names, const Dependence& dependence, unsigned width = 0);
  void add(std::string_view names, const F& value, const F& flag = {}, unsigned width = 0) {
    add(names, {.result = value, .flag = flag}, width);
  }

  void add_vector_moves();
  void add_vector_logic();
  void add_vector_arithmetic();
  void add_cross_lane();
  void add_scalar_arithmetic();
  void add_scalar_logic(unsigned width);
  void add_control();
  F comparison(const Operation& operation) const;

  Table table_;
};

void Rows::add(std::string_view names, const Dependence& dependence, unsigned width) {
  for (size_t begin = 0, end = 0; begin < names.size(); begin = end + 1) {
    end = std::min(names.find(' ', begin), names.size());
    std::string name(names.substr(begin, end - begin));
    if (const size_t mark = name.find('#'); mark != name.npos)
      name.replace(mark, 1, std::to_string(width));
    invariant(Catalogue::instance().find(name) != nullptr, "a dependence is that of an operation");
    table_.emplace(std::move(name), dependence);
  }
}

void Rows::add_vector_moves() {
  add("v_mov_b16 v_mov_b32 v_mov_b64 v_cvt_u32_u16", a);
  add("v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", a);
  add("v_cvt_i32_i16", extended(a, 16));
  add("v_cndmask_b16 v_cndmask_b32", choose(c, b, a));
  add("v_pack_b32_f16", halves(a, b));
  add("v_pk_mov_b32", field(a, 0, 32) | place(b, 32));
  add("v_perm_b32", F(Term::Bytes, {place(a, 32) | b, c}));
  add("v_alignbit_b32", (place(a, 32) | b) >> (c & 31));
  add("v_alignbyte_b32", field(place(a, 32) | b, place(c & 3, 3), 32));
  add("v_bfe_u32", field(a, b & 31, c & 31));
  add("v_bfe_i32", signed_field(extended(a, 32), b & 31, c & 31));
  add("v_bfrev_b32", reversed(a, 32));
  for (unsigned byte = 0; byte < 4; ++byte)
    add("v_cvt_f32_ubyte#", mix(field(a, 8 * byte, 8)), {}, byte);
  add("v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32",
      place(mix(a) & 0xff, place(b & 3, 3)) | (c & ~place(0xff, place(b & 3, 3))));
}

void Rows::add_vector_logic() {
  add("v_not_b16 v_not_b32", ~a);
  add("v_and_b16 v_and_b32", a & b);
  add("v_or_b16 v_or_b32", a | b);
  add("v_xor_b16 v_xor_b32 v_xnor_b32", a ^ b);
  add("v_or3_b32", a | b | c);
  add("v_xor3_b32", a ^ b ^ c);
  add("v_and_or_b32", (a & b) | c);
  add("v_bfi_b32", (a & b) | (~a & c));
  add("v_lshl_or_b32", (a << (b & 31)) | c);
  for (const unsigned width : {16, 32, 64}) {
    add("v_lshlrev_b#", b << (a & (width - 1)), {}, width);
    add("v_lshrrev_b#", b >> (a & (width - 1)), {}, width);
    add("v_ashrrev_i#", shift_signed(b, width, a), {}, width);
  }
  add("v_pk_lshlrev_b16", {Shape::Elements, b << (a & 15)});
  add("v_pk_lshrrev_b16", {Shape::Elements, b >> (a & 15)});
  add("v_pk_ashrrev_i16", {Shape::Elements, shift_signed(b, 16, a)});
}

void Rows::add_vector_arithmetic() {
  add("v_add_u16 v_add_i16 v_add_u32 v_add_i32", a + b);
  add("v_sub_u16 v_sub_i16 v_sub_u32 v_sub_i32", a - b);
  add("v_subrev_u16 v_subrev_u32", b - a);
  add("v_pk_add_u16 v_pk_add_i16", {Shape::Elements, a + b});
  add("v_pk_sub_u16 v_pk_sub_i16", {Shape::Elements, a - b});
  add("v_add3_u32", a + b + c);
  add("v_xad_u32", (a ^ b) + c);
  add("v_lshl_add_u32", (a << (b & 31)) + c);
  add("v_lshl_add_u64", (a << (b & 7)) + c);
  add("v_add_lshl_u32", (a + b) << (c & 31));
  for (const auto& [name, sum] : {std::pair{"v_add_co_u32", a + b},
                                  {"v_sub_co_u32", a - b},
                                  {"v_subrev_co_u32", b - a},
                                  {"v_addc_co_u32", a + b + c},
                                  {"v_subb_co_u32", a - b - c},
                                  {"v_subbrev_co_u32", b - a - c}}) {
    add(name, sum, carry_of(sum));
  }

  const F unsigned_24 = field(a, 0, 24) * field(b, 0, 24);
  const F signed_24 = extended(a, 24) * extended(b, 24);
  add("v_mul_lo_u16 v_mul_lo_u32", a * b);
  add("v_pk_mul_lo_u16", {Shape::Elements, a * b});
  add("v_mul_u32_u24", unsigned_24);
  add("v_mul_i32_i24", signed_24);
  add("v_mul_hi_u32_u24 v_mul_hi_i32_i24", mix(unsigned_24));
  add("v_mad_u32_u24", unsigned_24 + c);
  add("v_mad_i32_i24", signed_24 + c);
  add("v_mad_u16 v_mad_i16 v_mad_legacy_u16 v_mad_legacy_i16 v_mad_u32_u16", a * b + c);
  add("v_mad_u64_u32", a * b + c, mix(result));
  add("v_mad_i64_i32", extended(a, 32) * extended(b, 32) + c, mix(result));
  add("v_bcnt_u32_b32 v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32", mix(mix(a) | b));
}

void Rows::add_cross_lane() {
  add("v_readlane_b32 v_readfirstlane_b32", Dependence{Shape::ReadsLane});
  add("v_writelane_b32", Dependence{Shape::WritesLane});
  add("v_swap_b16 v_swap_b32", Dependence{Shape::Swaps});
  add("v_permlane16_b32 v_permlanex16_b32 v_permlane64_b32 ds_swizzle_b32",
      Dependence{Shape::Permutes});
  add("ds_permute_b32 ds_bpermute_b32", {.shape = Shape::Permutes, .moved = 1});
}

void Rows::add_scalar_arithmetic() {
  const F both = mix(mix(a) | b);
  for (const auto& [name, sum] : {std::pair{"s_add_u32", a + b},
                                  {"s_sub_u32", a - b},
                                  {"s_addc_u32", a + b + scc},
                                  {"s_subb_u32", a - b - scc}}) {
    add(name, sum, carry_of(sum));
  }
  add("s_add_i32 s_addk_i32", a + b, both);
  add("s_sub_i32", a - b, both);
  for (const unsigned shift : {1, 2, 3, 4}) add("s_lshl#_add_u32", (a << shift) + b, both, shift);
  add("s_mul_i32 s_mulk_i32", a * b);
  add("s_min_i32 s_min_u32 s_max_i32 s_max_u32 s_absdiff_i32", both, both);
  add("s_abs_i32", mix(a), mix(a));

  add("s_movk_i32", a);
  add("s_cmovk_i32", choose(scc, a, previous));
  add("s_sext_i32_i8", extended(a, 8));
  add("s_sext_i32_i16", extended(a, 16));
  add("s_pack_ll_b32_b16", halves(a, b));
  add("s_pack_lh_b32_b16", halves(a, b >> 16));
  add("s_pack_hl_b32_b16", halves(a >> 16, b));
  add("s_pack_hh_b32_b16", halves(a >> 16, b >> 16));
}

void Rows::add_scalar_logic(unsigned width) {
  const auto plain = [&](std::string_view names, const F& value) { add(names, value, {}, width); };
  const auto tested = [&](std::string_view names, const F& value) {
    add(names, value, equal(result, 0), width);
  };
  const F count = b & (width - 1), bit = place(1, a & (width - 1));
  plain("s_mov_b#", a);
  plain("s_cmov_b#", choose(scc, a, previous));
  plain("s_cselect_b#", choose(scc, a, b));
  plain("s_brev_b#", reversed(a, width));
  plain("s_bitset0_b#", previous & ~bit);
  plain("s_bitset1_b#", previous | bit);
  tested("s_not_b#", ~a);
  tested("s_lshl_b#", a << count);
  tested("s_lshr_b#", a >> count);
  tested("s_ashr_i#", shift_signed(a, width, b));
  tested("s_bfe_u#", field(a, count, field(b, 16, 7)));
  tested("s_bfe_i#", signed_field(extended(a, width), count, field(b, 16, 7)));
  tested("s_wqm_b# s_quadmask_b# s_bcnt0_i32_b# s_bcnt1_i32_b#", mix(a));
  add("s_bitcmp0_b# s_bitcmp1_b#", {}, equal(field(a, count, 1), 0), width);

  const auto logic = [&](const F& y) {
    return std::map<std::string, F>{{"and", a & y},    {"or", a | y},     {"xor", a ^ y},
                                    {"andn2", a & ~y}, {"orn2", a | ~y},  {"nand", ~(a & y)},
                                    {"nor", ~(a | y)}, {"xnor", ~(a ^ y)}};
  };
  const auto steers = [&](const std::string& names, const F& lanes) {
    add(names, {.result = 0, .flag = 0, .steering = lanes & (~uint64_t{0} >> (64 - width))}, width);
  };
  for (const auto& [name, value] : logic(b)) tested("s_" + name + "_b#", value);
  for (const auto& [name, lanes] : logic(exec)) steers("s_" + name + "_saveexec_b#", lanes);
  steers("s_andn1_saveexec_b# s_andn1_wrexec_b#", ~a & exec);
  steers("s_orn1_saveexec_b#", ~a | exec);
  steers("s_andn2_wrexec_b#", a & ~exec);
}

void Rows::add_control() {
  add("s_cbranch_scc0 s_cbranch_scc1", {.steering = scc});
  add("s_cbranch_vccz s_cbranch_vccnz", {.steering = equal(vcc, 0)});
  add("s_setpc_b64", {.steering = a});
  add("s_swappc_b64", {.result = 0, .steering = a});
}

/// From a name such as v_cmp_lt_i32. Only whether it holds matters, and not which way.
F Rows::comparison(const Operation& operation) const {
  const std::string_view name = operation.name;
  const size_t last = name.rfind('_'), before = name.rfind('_', last - 1);
  const std::string_view relation = name.substr(before + 1, last - before - 1);
  const char type = name[last + 1];
  if (relation == "f" || relation == "t" || relation == "tru") return 0;
  if (type == 'f') return mix(a) | mix(b);

  const auto operand = [&](unsigned index) {
    const Type its = operation.sources[index];
    const F value = leaf(Term::Source, index);
    return type == 'i' ? extended(value, its.is_16_bit() ? 16 : 32 * its.dwords) : value;
  };
  const Term less = type == 'i' ? Term::LessSigned : Term::Less;
  if (relation == "lt" || relation == "ge") return {less, {operand(0), operand(1)}};
  if (relation == "gt" || relation == "le") return {less, {operand(1), operand(0)}};
  return equal(operand(0), operand(1));
}

bool is_packed(Type type) {
  return type.kind == Kind::PackedShort || type.kind == Kind::PackedHalf ||
         type.kind == Kind::PackedFloat;
}

Dependence Rows::of(const Operation& operation) const {
  if (const auto row = table_.find(operation.name); row != table_.end()) return row->second;
  if (operation.movement.size != 0) return {Shape::Memory};
  if (operation.has(Matrix)) return {Shape::Matrix};
  if (operation.name.substr(1).starts_with("_cmp")) return {.flag = comparison(operation)};

  F all = 0;
  for (unsigned index = 0; index < 3; ++index) {
    if (operation.sources[index]) all = all | mix(leaf(Term::Source, index));
  }
  Dependence dependence;
  if (operation.result) dependence.result = all;
  if (operation.has(WritesMask)) dependence.flag = all;
  if (is_packed(operation.result)) {
    if (operation.sources[0].kind == operation.result.kind) {
      dependence.shape = Shape::Elements;
    } else if (operation.result.dwords == 1 && operation.sources[1]) {
      dependence.result = halves(mix(a), mix(b));
    }
  }
  return dependence;
}

bool is_named_with(const Operation& operation, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return operation.name.find(part) != std::string_view::npos;
  });
}

}  // namespace

AtomicEffect effect_of_atomic(const Operation& operation) {
  if (is_named_with(operation, {"_cmps"})) return AtomicEffect::Compares;
  if (is_named_with(operation, {"_swap", "xchg"})) return AtomicEffect::Replaces;
  return is_named_with(operation, {"_and", "_or", "_mskor"}) ? AtomicEffect::Masks
                                                             : AtomicEffect::Computes;
}

bool is_identity_with_zero(const Operation& operation) {
  return is_named_with(operation, {"_add", "_or"}) && !is_named_with(operation, {"_f", "_bf"});
}

const Dependence& dependence_of(const Operation& operation) {
  static const auto kAll = [] {
    const Rows rows;
    std::unordered_map<const Operation*, Dependence> all;
    for (const auto& [name, each] : Catalogue::instance().all()) all.emplace(&each, rows.of(each));
    for (const OpcodeTable* table :
         {&gfx9::opcodes(Encoding::Cdna2), &gfx9::opcodes(Encoding::Cdna3), &gfx11::opcodes()}) {
      for (const OpcodeTable::Renamed& each : table->renamed()) {
        if (each.original != nullptr) all.emplace(&each.operation, rows.of(*each.original));
      }
    }
    return all;
  }();
  return kAll.at(&operation);
}

}  // namespace wavestep::vgpu
