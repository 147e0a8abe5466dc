// Flat, global, scratch, buffer and scalar memory instructions: how each finds its addresses.

#include <functional>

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

/// A buffer resource descriptor, in four SGPRs.
class Descriptor {
 public:
  Descriptor(const WaveState& wave, unsigned first) : words_(&wave.scalars[first]) {}

  u64 base() const { return words_[0] | u64{words_[1] & 0xffff} << 32; }
  u32 stride() const { return words_[1] >> 16 & 0x3fff; }
  bool swizzled() const { return words_[1] >> 31 != 0; }
  u32 records() const { return words_[2]; }
  bool adds_lane() const { return (words_[3] >> 23 & 1) != 0; }
  /// Interleaves a dword from each of 64 lanes.
  bool is_private() const {
    return swizzled() && adds_lane() && stride() == 0 && (words_[3] >> 21 & 3) == 3;
  }

 private:
  const u32* words_;
};

/// Where the lanes of an instruction fall in a plain buffer.
struct BufferLanes {
  BufferLanes(Execution& x, const Instruction& in, const Descriptor& buffer) {
    const Movement& movement = in.operation->movement;
    const u64 scalar_offset = x.scalar(in.sources[2]), dwords = (movement.size + 3) / 4;
    const bool all_or_nothing = movement.direction == Direction::Atomic;
    for_each_lane(x.exec(), [&](unsigned lane) {
      const u32 index =
          (in.has_index ? x.rows(in.sources[0])[0][lane] : 0) + (buffer.adds_lane() ? lane : 0);
      const u64 offset =
          scalar_offset +
          static_cast<u32>((in.has_offset ? x.rows(in.sources[0])[in.has_index][lane] : 0) +
                           in.offset);
      const u64 address = buffer.base() + u64{index} * buffer.stride() + offset;
      low[lane] = address;
      high[lane] = address >> 32;

      u64 count = offset < buffer.records() ? (buffer.records() - offset + 3) / 4 : 0;
      if (buffer.stride() != 0 && in.has_index) count = index < buffer.records() ? dwords : 0;
      by_dwords_in_range[count >= dwords ? dwords : all_or_nothing ? 0 : count] |= lane_bit(lane);
    });
  }

  Row low{};
  Row high{};
  std::array<LaneMask, 5> by_dwords_in_range{};
};

/// Calls `visit` with the addresses of the lanes that move equally much, and with the instruction
/// cut down to that, until it gives false.
template <class Visit>
bool each_group(Execution& x, const Instruction& in, const BufferLanes& lanes, Visit visit) {
  for (unsigned count = 1; count < lanes.by_dwords_in_range.size(); ++count) {
    if (lanes.by_dwords_in_range[count] == 0) continue;
    Addresses addresses;
    x.moves.survey(lanes.low, &lanes.high, lanes.by_dwords_in_range[count], addresses);
    Operation operation = *in.operation;
    operation.movement.size = std::min<unsigned>(operation.movement.size, 4 * count);
    Instruction shortened = in;
    shortened.operation = &operation;
    if (!visit(addresses, shortened)) return false;
  }
  return true;
}

/// Dwords that are out of range read as zero and are not written.
void linear_buffer(Execution& x, const Instruction& in, const Descriptor& buffer) {
  const BufferLanes lanes(x, in, buffer);
  const auto permitted = [&](const Addresses& addresses, const Instruction& part) {
    const Movement& movement = part.operation->movement;
    return x.memory.permits(Space::Global, addresses, {movement.direction, movement.size}, 0) ||
           x.fault();
  };
  const auto move = [&](const Addresses& addresses, const Instruction& part) {
    return move_data(x, part, Space::Global, addresses);
  };
  const bool several = std::ranges::count(lanes.by_dwords_in_range, 0) < 4;
  if ((several && !each_group(x, in, lanes, permitted)) || !each_group(x, in, lanes, move) ||
      in.destination.file == File::None)
    return;

  const Part part = in.operation->movement.part;
  const u32 kept = part == Part::Whole ? 0 : part == Part::LowHalf ? 0xffff0000 : 0xffff;
  LaneMask beyond = 0;
  for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword) {
    beyond |= lanes.by_dwords_in_range[dword];
    for_each_lane(beyond, [&](unsigned lane) { x.rows(in.destination)[dword][lane] &= kept; });
  }
}

void buffer(Execution& x, const Instruction& in) {
  const Descriptor descriptor(*x.wave, in.scalar);
  if (descriptor.is_private() && !in.has_index) {
    move_private(x, in, descriptor.base() + x.scalar(in.sources[2]),
                 in.has_offset ? x.rows(in.sources[0]) : nullptr, 0);
  } else if (descriptor.swizzled()) {
    stop_as_unimplemented(x, in);
  } else {
    linear_buffer(x, in, descriptor);
  }
}

u64 scalar_offset(const Execution& x, const Instruction& in) {
  return i64{in.offset} + x.scalar(in.sources[2]);
}

u64 scalar_address(const Execution& x, const Instruction& in) {
  return (x.wave->pair(in.scalar) + scalar_offset(x, in)) & ~u64{3};
}

void scalar_load(Execution& x, const Instruction& in) {
  const std::span<u32> out(&x.wave->scalars[in.destination.index], in.operation->result.dwords);
  if (!x.memory.load_scalars(scalar_address(x, in), out, x.exec())) x.fault();
}

void scalar_buffer_load(Execution& x, const Instruction& in) {
  const Descriptor buffer(*x.wave, in.scalar);
  const u64 offset = scalar_offset(x, in) & ~u64{3};
  const u64 size = u64{buffer.records()} * std::max(buffer.stride(), 1U);
  const std::span<u32> out(&x.wave->scalars[in.destination.index], in.operation->result.dwords);
  const size_t present = offset < size ? std::min<u64>((size - offset) / 4, out.size()) : 0;
  if (!x.memory.load_scalars(buffer.base() + offset, out.first(present), x.exec())) {
    x.fault();
    return;
  }
  std::ranges::fill(out.subspan(present), 0);
}

/// Scalar stores and atomics are rare, so they borrow a lane of the vector path.
void scalar_update(Execution& x, const Instruction& in) {
  const Movement& movement = in.operation->movement;
  Row* rows = x.temporaries.data();
  for (unsigned dword = 0; dword < in.operation->sources[1].dwords; ++dword)
    rows[dword][0] = x.scalar(in.sources[1], dword);
  const Transfer transfer{movement.direction,      movement.size, movement.atomic, rows, rows,
                          rows + movement.size / 4};
  if (!x.access(Space::Global, Addresses(lane_bit(0), scalar_address(x, in)), transfer)) {
    x.last_fault.lanes = x.exec();
  } else if (in.destination.file != File::None) {
    for (unsigned dword = 0; dword < in.operation->result.dwords; ++dword)
      x.wave->scalars[in.destination.index + dword] = rows[dword][0];
  }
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

template <class T, class S = std::make_signed_t<T>>
constexpr Operation kIntegerAtomics[] = {
    atomic("atomic_swap", Exchange<T>{}),
    atomic("atomic_cmpswap",
           [](T old, T data, T expected) { return old == expected ? data : old; }),
    atomic("atomic_add", std::plus<T>{}),
    atomic("atomic_sub", std::minus<T>{}),
    atomic("atomic_smin", Min<S>{}),
    atomic("atomic_umin", Min<T>{}),
    atomic("atomic_smax", Max<S>{}),
    atomic("atomic_umax", Max<T>{}),
    atomic("atomic_and", std::bit_and<T>{}),
    atomic("atomic_or", std::bit_or<T>{}),
    atomic("atomic_xor", std::bit_xor<T>{}),
    atomic("atomic_inc", Increment<T>{}),
    atomic("atomic_dec", Decrement<T>{}),
};

constexpr Operation kDoubleAtomics[] = {
    atomic("atomic_add_f64", std::plus<double>{}),
    atomic("atomic_min_f64", MinNum<double>{}),
    atomic("atomic_max_f64", MaxNum<double>{}),
};

constexpr Operation kNarrowFloatAtomics[] = {
    atomic("atomic_add_f32", [](float a, float b) { return flushed(flushed(a) + flushed(b)); }),
    atomic("atomic_pk_add_f16",
           [](Packed<Half> a, Packed<Half> b) {
             return Packed<Half>{a.low + b.low, a.high + b.high};
           }),
};

constexpr Operation kScalarLoads[] = {
    load("load_dword", 4),    load("load_dwordx2", 8),   load("load_dwordx4", 16),
    load("load_dwordx8", 32), load("load_dwordx16", 64),
};

constexpr Operation kScalarStores[] = {store("store_dword", 4), store("store_dwordx2", 8),
                                       store("store_dwordx4", 16)};

constexpr Operation kCacheControl[] = {
    {"buffer_wbl2", fence},        {"buffer_invl2", fence},    {"buffer_wbinvl1", fence},
    {"buffer_wbinvl1_vol", fence}, {"s_dcache_inv", fence},    {"s_dcache_inv_vol", fence},
    {"s_dcache_wb", fence},        {"s_dcache_wb_vol", fence},
};

/// One way of finding addresses, which any movement can be combined with.
struct Addressing {
  std::string_view prefix;
  Handler handler;
  Type base = kNone;  ///< Of a scalar instruction.

  void add(Catalogue& catalogue, std::span<const Operation> movements,
           std::string_view suffix = "") const {
    for (Operation operation : movements) {
      operation.handler = handler;
      operation.sources = {base, dwords(operation.sources[1].dwords + operation.sources[2].dwords)};
      catalogue.add(prefix, {&operation, 1}, suffix);
    }
  }
};

}  // namespace

void add_memory(Catalogue& catalogue) {
  constexpr Addressing kFlat{"flat_", flat_or_global<Space::Flat>};
  constexpr Addressing kGlobal{"global_", flat_or_global<Space::Global>};
  constexpr Addressing kScratch{"scratch_", scratch};
  constexpr Addressing kBuffer{"buffer_", buffer};
  constexpr Addressing kScalarLoad{"s_", scalar_load, kB64};
  constexpr Addressing kScalarBufferLoad{"s_buffer_", scalar_buffer_load, dwords(4)};
  constexpr Addressing kScalarUpdate{"s_", scalar_update, kB64};

  for (const Addressing& way : {kFlat, kGlobal, kScratch, kBuffer})
    way.add(catalogue, kLoadsAndStores);
  for (const Addressing& way : {kFlat, kGlobal, kBuffer, kScalarUpdate}) {
    way.add(catalogue, kIntegerAtomics<u32>);
    way.add(catalogue, kIntegerAtomics<u64>, "_x2");
  }
  for (const Addressing& way : {kFlat, kGlobal, kBuffer}) way.add(catalogue, kDoubleAtomics);
  for (const Addressing& way : {kGlobal, kBuffer}) way.add(catalogue, kNarrowFloatAtomics);
  for (const Addressing& way : {kScalarLoad, kScalarBufferLoad}) way.add(catalogue, kScalarLoads);
  kScalarUpdate.add(catalogue, kScalarStores);
  catalogue.add(kCacheControl);
}

}  // namespace wavestep::vgpu
