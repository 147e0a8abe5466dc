// Flat, global, scratch, buffer and scalar memory instructions: how each finds its addresses.

#include <functional>

#include "vgpu/isa/ops/buffer.h"
#include "vgpu/isa/ops/consecutive.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/movements.h"

namespace wavestep::vgpu {
namespace {

template <Space Segment>
void flat_or_global(Execution& x, const Instruction& in) {
  const LaneMask exec = x.exec();
  if (exec == 0) return;
  const Row* rows = x.rows(in.sources[0]);
  Addresses addresses;
  x.moves.survey(rows[0], in.has_base ? nullptr : &rows[1], exec, addresses);
  addresses.origin += (in.has_base ? x.wave->pair(in.scalar) : 0) + in.offset;
  move_data(x, in, Segment, addresses, x.wave->pair(kFlatScratch));
}

void global_by_lane_number(Execution& x, const Instruction& in) {
  if (x.exec() == 0) return;
  Addresses addresses = consecutive_dwords(x);
  addresses.origin += (in.has_base ? x.wave->pair(in.scalar) : 0) + in.offset;
  move_data(x, in, Space::Global, addresses);
}

/// `offsets` may be null.
void move_private(Execution& x, const Instruction& in, u64 base, const Row* offsets,
                  u32 common_offset) {
  Addresses addresses(x.exec(), 0);
  if (addresses.lanes == 0) return;
  if (offsets != nullptr) x.moves.survey(*offsets, nullptr, addresses.lanes, addresses);
  addresses.origin += common_offset + in.offset;
  move_data(x, in, Space::Private, addresses, base);
}

void scratch(Execution& x, const Instruction& in) {
  move_private(x, in, x.wave->pair(kFlatScratch),
               holds_rows(in.sources[0].file) ? x.rows(in.sources[0]) : nullptr,
               in.has_base ? x.wave->scalars[in.scalar] : 0);
}

void buffer(Execution& x, const Instruction& in) {
  const BufferDescriptor descriptor(*x.wave, in.scalar);
  if (!descriptor.is_private() || in.has_index) return move_in_buffer(x, in);
  move_private(x, in, descriptor.base() + x.scalar(in.sources[2]),
               in.has_offset ? x.rows(in.sources[0]) : nullptr, 0);
}

/// Where a scalar instruction's data begins, and how many bytes are in range from there.
struct ScalarPlace {
  u64 address;
  u64 room = UINT64_MAX;
};

ScalarPlace at_pointer(const Execution& x, const Instruction& in) {
  return {(x.wave->pair(in.scalar) + in.offset + x.scalar(in.sources[2])) & ~u64{3}};
}

/// The offset in a register counts for a whole wave.
ScalarPlace in_scratch(const Execution& x, const Instruction& in) {
  return {(x.wave->pair(in.scalar) + in.offset + u64{kLanes} * x.scalar(in.sources[2])) & ~u64{3}};
}

ScalarPlace in_buffer(const Execution& x, const Instruction& in) {
  const BufferDescriptor buffer(*x.wave, in.scalar);
  const u64 offset = (i64{in.offset} + x.scalar(in.sources[2])) & ~u64{3};
  const u64 size = u64{buffer.records()} * std::max(buffer.stride(), 1U);
  return {(buffer.base() & ~u64{3}) + offset, size - std::min(offset, size)};
}

/// Dwords that are out of range read as zero.
template <ScalarPlace (*Locate)(const Execution&, const Instruction&)>
void scalar_load(Execution& x, const Instruction& in) {
  const ScalarPlace place = Locate(x, in);
  const std::span<u32> out(&x.wave->scalars[in.destination.index], in.operation->result.dwords);
  const size_t present = std::min<u64>(place.room / 4, out.size());
  if (!x.memory.load_scalars(place.address, out.first(present), x.exec())) {
    x.fault();
    return;
  }
  std::ranges::fill(out.subspan(present), 0);
}

/// Scalar stores and atomics are rare, so they borrow a lane of the vector path.
void update_scalars(Execution& x, const Instruction& in, ScalarPlace place) {
  const Movement& movement = in.operation->movement;
  Row* rows = x.temporaries.data();
  for (unsigned dword = 0; dword < in.operation->sources[1].dwords; ++dword)
    rows[dword][0] = x.scalar(in.sources[1], dword);
  const unsigned size = std::min<u64>(place.room & ~u64{3}, movement.size);
  const bool happens = movement.direction == Direction::Atomic ? size == movement.size : size != 0;
  const Transfer transfer{movement.direction, size, movement.atomic, rows, rows, rows + size / 4};
  if (happens && !x.access(Space::Global, Addresses(lane_bit(0), place.address), transfer)) {
    x.last_fault.lanes = x.exec();
  } else if (in.destination.file != File::None) {
    for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword)
      x.wave->scalars[in.destination.index + dword] = happens ? rows[dword][0] : 0;
  }
}

template <ScalarPlace (*Locate)(const Execution&, const Instruction&)>
void scalar_update(Execution& x, const Instruction& in) {
  update_scalars(x, in, Locate(x, in));
}

/// There are no caches, but programs use their maintenance to order memory.
void fence(Execution&, const Instruction&) { std::atomic_thread_fence(std::memory_order_seq_cst); }

constexpr Operation kLoadsAndStores[] = {
    load("load_ubyte", 1),
    signed_load("load_sbyte", 1),
    load("load_ushort", 2),
    signed_load("load_sshort", 2),
    load("load_dword", 4),
    load("load_dwordx2", 8),
    load("load_dwordx3", 12),
    load("load_dwordx4", 16),
    load("load_ubyte_d16", 1, Part::LowHalf),
    load("load_ubyte_d16_hi", 1, Part::HighHalf),
    signed_load("load_sbyte_d16", 1, Part::LowHalf),
    signed_load("load_sbyte_d16_hi", 1, Part::HighHalf),
    load("load_short_d16", 2, Part::LowHalf),
    load("load_short_d16_hi", 2, Part::HighHalf),
    store("store_byte", 1),
    store("store_byte_d16_hi", 1, Part::HighHalf),
    store("store_short", 2),
    store("store_short_d16_hi", 2, Part::HighHalf),
    store("store_dword", 4),
    store("store_dwordx2", 8),
    store("store_dwordx3", 12),
    store("store_dwordx4", 16),
};

template <class T>
struct CompareAndSwap {
  T operator()(T old, T data, T expected) const { return old == expected ? data : old; }
};

template <class T, class S = std::make_signed_t<T>>
constexpr Operation kIntegerAtomics[] = {
    atomic("atomic_swap", Exchange<T>{}),    atomic("atomic_cmpswap", CompareAndSwap<T>{}),
    atomic("atomic_add", std::plus<T>{}),    atomic("atomic_sub", std::minus<T>{}),
    atomic("atomic_smin", Min<S>{}),         atomic("atomic_umin", Min<T>{}),
    atomic("atomic_smax", Max<S>{}),         atomic("atomic_umax", Max<T>{}),
    atomic("atomic_and", std::bit_and<T>{}), atomic("atomic_or", std::bit_or<T>{}),
    atomic("atomic_xor", std::bit_xor<T>{}), atomic("atomic_inc", Increment<T>{}),
    atomic("atomic_dec", Decrement<T>{}),
};

constexpr Operation kDoubleAtomics[] = {
    atomic("atomic_add_f64", std::plus<double>{}),
    atomic("atomic_min_f64", MinNum<double>{}),
    atomic("atomic_max_f64", MaxNum<double>{}),
};

constexpr Operation kNarrowFloatAtomics[] = {
    atomic("atomic_add_f32", [](float a, float b) { return flushed(flushed(a) + flushed(b)); }),
    atomic("atomic_pk_add_f16", AddPairs<Half>{}),
    atomic("atomic_pk_add_bf16", AddPairs<BrainFloat>{}),
};

constexpr Operation kRdnaAtomics[] = {
    atomic("atomic_csub_u32", [](u32 old, u32 data) { return old - std::min(old, data); }),
    atomic("atomic_cmpswap_f32", CompareAndSwap<float>{}),
    atomic("atomic_min_f32", MinNum<float>{}),
    atomic("atomic_max_f32", MaxNum<float>{}),
};

constexpr Operation by_way_of_lds(Operation operation) {
  operation.traits |= ToLds;
  return operation;
}

constexpr Operation kLoadsToLds[] = {
    by_way_of_lds(load("load_lds_ubyte", 1)),  by_way_of_lds(signed_load("load_lds_sbyte", 1)),
    by_way_of_lds(load("load_lds_ushort", 2)), by_way_of_lds(signed_load("load_lds_sshort", 2)),
    by_way_of_lds(load("load_lds_dword", 4)),
};
constexpr Operation kStoreFromLds[] = {by_way_of_lds(store("store_lds_dword", 4))};
constexpr Operation kByLaneNumber[] = {load("load_addtid_b32", 4), store("store_addtid_b32", 4)};

constexpr Operation kScalarLoads[] = {load("load_dword", 4), load("load_dwordx2", 8),
                                      load("load_dwordx4", 16)};
constexpr Operation kWideScalarLoads[] = {load("load_dwordx8", 32), load("load_dwordx16", 64)};
constexpr Operation kScalarStores[] = {store("store_dword", 4), store("store_dwordx2", 8),
                                       store("store_dwordx4", 16)};

constexpr Operation kCacheControl[] = {
    {"buffer_wbl2", fence},
    {"buffer_invl2", fence},
    {"buffer_wbinvl1", fence},
    {"buffer_wbinvl1_vol", fence},
    {"s_dcache_inv", fence},
    {"s_dcache_inv_vol", fence},
    {"s_dcache_wb", fence},
    {"s_dcache_wb_vol", fence},
    {"buffer_inv", fence},
    {"buffer_gl1_inv", fence},
    {"s_gl1_inv", fence},
    // This cache serves one workgroup, whose waves never run at the same time.
    {"buffer_gl0_inv", do_nothing},
    // Hints.
    {"s_atc_probe", do_nothing},
    {"s_atc_probe_buffer", do_nothing},
    {"s_dcache_discard", do_nothing},
    {"s_dcache_discard_x2", do_nothing},
};

/// One way of finding addresses, which any movement can be combined with.
struct Addressing {
  std::string_view prefix;
  Handler handler;
  Route route = Route::None;
  Type base = kNone;  ///< Of a scalar instruction.

  void add(Catalogue& catalogue, std::span<const Operation> movements,
           std::string_view suffix = "") const {
    for (Operation operation : movements) {
      operation.handler = handler;
      operation.movement.route = route;
      operation.sources = {base, dwords(operation.sources[1].dwords + operation.sources[2].dwords)};
      catalogue.add(prefix, {&operation, 1}, suffix);
    }
  }
};

}  // namespace

void add_memory(Catalogue& catalogue) {
  constexpr Addressing kFlat{"flat_", flat_or_global<Space::Flat>, Route::Flat};
  constexpr Addressing kGlobal{"global_", flat_or_global<Space::Global>, Route::Global};
  constexpr Addressing kScratch{"scratch_", scratch, Route::Scratch};
  constexpr Addressing kBuffer{"buffer_", buffer, Route::Buffer};
  constexpr Addressing kGlobalByLane{"global_", global_by_lane_number};
  constexpr Addressing kScalarLoad{"s_", scalar_load<at_pointer>, Route::Scalar, kB64};
  constexpr Addressing kScalarBufferLoad{"s_buffer_", scalar_load<in_buffer>, Route::None,
                                         dwords(4)};
  constexpr Addressing kScalarScratchLoad{"s_scratch_", scalar_load<in_scratch>, Route::None, kB64};
  constexpr Addressing kScalarUpdate{"s_", scalar_update<at_pointer>, Route::None, kB64};
  constexpr Addressing kScalarBufferUpdate{"s_buffer_", scalar_update<in_buffer>, Route::None,
                                           dwords(4)};
  constexpr Addressing kScalarScratchUpdate{"s_scratch_", scalar_update<in_scratch>, Route::None,
                                            kB64};

  for (const Addressing& way : {kFlat, kGlobal, kScratch, kBuffer})
    way.add(catalogue, kLoadsAndStores);
  for (const Addressing& way : {kFlat, kGlobal, kBuffer, kScalarUpdate, kScalarBufferUpdate}) {
    way.add(catalogue, kIntegerAtomics<u32>);
    way.add(catalogue, kIntegerAtomics<u64>, "_x2");
  }
  for (const Addressing& way : {kFlat, kGlobal, kBuffer}) {
    way.add(catalogue, kDoubleAtomics);
    way.add(catalogue, kNarrowFloatAtomics);
    way.add(catalogue, kRdnaAtomics);
  }
  for (const Addressing& way : {kGlobal, kScratch}) way.add(catalogue, kLoadsToLds);
  kBuffer.add(catalogue, kStoreFromLds);
  kGlobalByLane.add(catalogue, kByLaneNumber);

  for (const Addressing& way : {kScalarLoad, kScalarBufferLoad, kScalarScratchLoad})
    way.add(catalogue, kScalarLoads);
  for (const Addressing& way : {kScalarLoad, kScalarBufferLoad})
    way.add(catalogue, kWideScalarLoads);
  for (const Addressing& way : {kScalarUpdate, kScalarBufferUpdate, kScalarScratchUpdate})
    way.add(catalogue, kScalarStores);
  catalogue.add(kCacheControl);
}

}  // namespace wavestep::vgpu
