// Instructions on the workgroup's LDS. None of them can fault.

#include <functional>

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/movements.h"

namespace wavestep::vgpu {
namespace {

/// Gives false if no lane is active.
bool find_addresses(Execution& x, const Instruction& in, Addresses& addresses) {
  if (x.exec() == 0) return false;
  x.moves.survey(*x.rows(in.sources[0]), nullptr, x.exec(), addresses);
  return true;
}

void one_address(Execution& x, const Instruction& in) {
  Addresses addresses;
  if (!find_addresses(x, in, addresses)) return;
  addresses.origin += in.offset;
  move_data(x, in, Space::Local, addresses);
}

/// Two elements, each at its own eight-bit offset. The variant is the unit of those, in elements.
void two_addresses(Execution& x, const Instruction& in) {
  Addresses addresses;
  if (!find_addresses(x, in, addresses)) return;
  const Movement& movement = in.operation->movement;
  const u64 origin = addresses.origin, unit = u64{movement.size} * in.operation->variant;
  const auto aim_at = [&](unsigned element) -> const Addresses& {
    addresses.origin = origin + unit * (in.offset >> 8 * element & 0xff);
    return addresses;
  };
  Transfer transfer{movement.direction, movement.size, movement.atomic};
  if (x.memory.watches_local()) [[unlikely]] {
    bool allowed = x.memory.permits(Space::Local, aim_at(0), transfer, 0);
    allowed &= x.memory.permits(Space::Local, aim_at(1), transfer, 0);
    if (!allowed) {
      x.fault();
      return;
    }
  }
  for (unsigned element = 0; element < 2; ++element) {
    if (in.operation->result)
      transfer.result = x.rows(in.destination) + element * movement.size / 4;
    if (movement.direction != Direction::Load) transfer.data = x.rows(in.sources[1 + element]);
    x.access(Space::Local, aim_at(element), transfer);
  }
}

/// The first old value must not overwrite the second element's data.
void exchange_two(Execution& x, const Instruction& in) {
  Instruction aside = in;
  aside.destination = {File::Temporary, 0};
  two_addresses(x, aside);
  if (x.flow == Flow::Stop) return;
  for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword) {
    x.write(in, x.temporaries[dword], dword);
  }
}

constexpr Operation paired(Operation operation, unsigned unit) {
  operation.handler =
      operation.movement.direction == Direction::Atomic ? exchange_two : two_addresses;
  operation.variant = unit;
  operation.movement.route = Route::LocalPair;
  operation.result.dwords *= 2;
  operation.sources[2] = operation.sources[1];
  return operation;
}

u64 address_in_m0(const Execution& x, const Instruction& in) {
  return (x.wave->scalars[kM0] & 0xffff) + in.offset;
}

void address_by_lane(Execution& x, const Instruction& in) {
  if (x.exec() == 0) return;
  Row offsets;
  for (unsigned lane = 0; lane < kLanes; ++lane) offsets[lane] = 4 * lane;
  Addresses addresses;
  x.moves.survey(offsets, nullptr, x.exec(), addresses);
  addresses.origin += address_in_m0(x, in);
  move_data(x, in, Space::Local, addresses);
}

/// Changes a counter by the number of active lanes, each of which gets its old value.
void count_lanes(Execution& x, const Instruction& in) {
  const LaneMask exec = x.exec();
  if (exec == 0) return;
  const unsigned lane = std::countr_zero(exec);
  Row& value = x.temporaries[0];
  value[lane] = std::popcount(exec);
  const Transfer transfer{Direction::Atomic, 4, in.operation->movement.atomic, &value, &value};
  if (!x.access(Space::Local, Addresses(lane_bit(lane), address_in_m0(x, in)), transfer)) return;
  value.fill(u32{value[lane]});
  x.write(in, value);
}

constexpr Operation without_address(Operation operation, Handler handler) {
  operation.handler = handler;
  if (operation.result) operation.sources = {};
  return operation;
}

constexpr Operation kWithoutAddress[] = {
    without_address(load("read_addtid_b32", 4), address_by_lane),
    without_address(store("write_addtid_b32", 4), address_by_lane),
    without_address(atomic("append", std::plus<u32>{}), count_lanes),
    without_address(atomic("consume", std::minus<u32>{}), count_lanes),
};

/// Each dword of the data whose top bit is set is stored, without that bit.
u64 exchange_marked(u64 old, u64 data) {
  constexpr u64 kMarks = 0x8000000080000000;
  const u64 chosen = ((data & kMarks) >> 31) * 0xffffffff;
  return (old & ~chosen) | (data & chosen & ~kMarks);
}

constexpr Operation kLoadsAndStores[] = {
    load("read_u8", 1),
    signed_load("read_i8", 1),
    load("read_u16", 2),
    signed_load("read_i16", 2),
    load("read_b32", 4),
    load("read_b64", 8),
    load("read_b96", 12),
    load("read_b128", 16),
    load("read_u8_d16", 1, Part::LowHalf),
    load("read_u8_d16_hi", 1, Part::HighHalf),
    signed_load("read_i8_d16", 1, Part::LowHalf),
    signed_load("read_i8_d16_hi", 1, Part::HighHalf),
    load("read_u16_d16", 2, Part::LowHalf),
    load("read_u16_d16_hi", 2, Part::HighHalf),
    store("write_b8", 1),
    store("write_b8_d16_hi", 1, Part::HighHalf),
    store("write_b16", 2),
    store("write_b16_d16_hi", 2, Part::HighHalf),
    store("write_b32", 4),
    store("write_b64", 8),
    store("write_b96", 12),
    store("write_b128", 16),
    paired(load("read2_b32", 4), 1),
    paired(load("read2_b64", 8), 1),
    paired(load("read2st64_b32", 4), 64),
    paired(load("read2st64_b64", 8), 64),
    paired(store("write2_b32", 4), 1),
    paired(store("write2_b64", 8), 1),
    paired(store("write2st64_b32", 4), 64),
    paired(store("write2st64_b64", 8), 64),
    atomic("wrxchg_rtn_b32", Exchange<u32>{}),
    atomic("wrxchg_rtn_b64", Exchange<u64>{}),
    paired(atomic("wrxchg2_rtn_b32", Exchange<u32>{}), 1),
    paired(atomic("wrxchg2_rtn_b64", Exchange<u64>{}), 1),
    paired(atomic("wrxchg2st64_rtn_b32", Exchange<u32>{}), 64),
    paired(atomic("wrxchg2st64_rtn_b64", Exchange<u64>{}), 64),
    atomic("condxchg32_rtn_b64", [](u64 old, u64 data) { return exchange_marked(old, data); }),
    atomic("wrap_rtn_b32", [](u32 old, u32 a, u32 b) { return old >= a ? old - a : old + b; }),
};

template <class T>
struct CompareAndStore {
  T operator()(T old, T expected, T data) const { return old == expected ? data : old; }
};

/// RDNA3 has the operands the other way round.
template <class T>
struct StoreIfEqual {
  T operator()(T old, T data, T expected) const { return old == expected ? data : old; }
};

constexpr Operation kPackedAtomics[] = {atomic("pk_add_f", AddPairs<Half>{}),
                                        atomic("pk_add_bf", AddPairs<BrainFloat>{})};

/// The names lack the width.
template <class T, class Real, class S = std::make_signed_t<T>>
constexpr Operation kAtomics[] = {
    atomic("add_u", std::plus<T>{}),
    atomic("sub_u", std::minus<T>{}),
    atomic("rsub_u", [](T old, T data) { return data - old; }),
    atomic("inc_u", Increment<T>{}),
    atomic("dec_u", Decrement<T>{}),
    atomic("min_i", Min<S>{}),
    atomic("max_i", Max<S>{}),
    atomic("min_u", Min<T>{}),
    atomic("max_u", Max<T>{}),
    atomic("and_b", std::bit_and<T>{}),
    atomic("or_b", std::bit_or<T>{}),
    atomic("xor_b", std::bit_xor<T>{}),
    atomic("mskor_b", [](T old, T mask, T data) { return (old & ~mask) | data; }),
    atomic("cmpst_b", CompareAndStore<T>{}),
    atomic("cmpst_f", CompareAndStore<Real>{}),
    atomic("cmpstore_b", StoreIfEqual<T>{}),
    atomic("cmpstore_f", StoreIfEqual<Real>{}),
    atomic("add_f", std::plus<Real>{}),
    atomic("min_f", MinNum<Real>{}),
    atomic("max_f", MaxNum<Real>{}),
};

void add(Catalogue& catalogue, const std::string& name, Operation operation) {
  if (operation.handler == nullptr) {
    operation.handler = one_address;
    operation.movement.route = Route::Local;
  }
  operation.sources[0] = kB32;
  catalogue.add("ds_" + name, operation);
}

/// Each comes with and without the old value as a result.
void add_atomics(Catalogue& catalogue, std::span<const Operation> atomics, std::string_view width) {
  for (Operation operation : atomics) {
    const std::string name = std::string(operation.name).append(width);
    add(catalogue, std::string(name).insert(name.rfind('_'), "_rtn"), operation);
    operation.result = kNone;
    add(catalogue, name, operation);
  }
}

}  // namespace

void add_data_share(Catalogue& catalogue) {
  for (const Operation& operation : kLoadsAndStores)
    add(catalogue, std::string(operation.name), operation);
  catalogue.add("ds_", kWithoutAddress, "");
  add_atomics(catalogue, kPackedAtomics, "16");
  add_atomics(catalogue, kAtomics<u32, float>, "32");
  add_atomics(catalogue, kAtomics<u64, double>, "64");
}

}  // namespace wavestep::vgpu
