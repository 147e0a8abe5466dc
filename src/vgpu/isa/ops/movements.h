#pragma once

#include <atomic>

#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/floats.h"

// What loads, stores and atomics do, in any address space.

namespace wavestep::vgpu {

/// Carries out the instruction's movement. Gives false at a fault.
bool move_data(Execution& x, const Instruction& in, Space space, const Addresses& addresses,
               uint64_t private_base = 0);

constexpr Operation load(std::string_view name, uint8_t size, Part part = Part::Whole,
                         bool sign_extends = false) {
  return {.name = name,
          .result = dwords((size + 3) / 4),
          .movement = {Direction::Load, size, sign_extends, part}};
}

constexpr Operation signed_load(std::string_view name, uint8_t size, Part part = Part::Whole) {
  return load(name, size, part, true);
}

constexpr Operation store(std::string_view name, uint8_t size, Part part = Part::Whole) {
  return {.name = name,
          .sources = {kNone, dwords((size + 3) / 4)},
          .movement = {Direction::Store, size, false, part}};
}

/// `Update` gives the new value from the old one and one or two operands.
template <class Update>
class AtomicMover {
 public:
  using T = typename SignatureOf<Update>::Result;
  static constexpr bool kTwoOperands = SignatureOf<Update>::Indexes::size() == 3;

  static void move(const Block& block, const Transfer& transfer) {
    const LaneMask lanes = block.addresses.lanes;
    std::array<Bits, kLanes> old;
    if (block.addresses.pattern == Pattern::Uniform) {
      // All lanes in one step: a shared counter is the commonest case, and the most contended.
      update(block.contended, block.origin, [&](Bits value) {
        for_each_lane(lanes,
                      [&](unsigned lane) { value = apply(old[lane] = value, transfer, lane); });
        return value;
      });
    } else if (!block.contended && transfer.result == nullptr) {
      // Copies, which the compiler can tell that the updates leave alone.
      block.addresses.each_lane([origin = block.origin, transfer](size_t lane, int64_t distance) {
        update(false, origin + distance, [&](Bits value) { return apply(value, transfer, lane); });
      });
    } else {
      for_each_lane(lanes, [&old, block, transfer](unsigned lane) {
        update(block.contended, block.at(lane),
               [&](Bits value) { return apply(old[lane] = value, transfer, lane); });
      });
    }
    if (transfer.result == nullptr) return;
    for_each_lane(lanes, [&](unsigned lane) {
      transfer.result[0][lane] = old[lane];
      if constexpr (sizeof(T) == 8) transfer.result[1][lane] = old[lane] >> 32;
    });
  }

 private:
  using Bits = BitsOf<T>;

  static T operand(const Row* rows, size_t lane) {
    return from_bits<T>(rows[0][lane] | (sizeof(T) == 8 ? u64{rows[1][lane]} << 32 : 0));
  }

  static Bits apply(Bits old, const Transfer& transfer, size_t lane) {
    if constexpr (kTwoOperands) {
      return to_bits(Update{}(from_bits<T>(old), operand(transfer.data, lane),
                              operand(transfer.second, lane)));
    } else {
      return to_bits(Update{}(from_bits<T>(old), operand(transfer.data, lane)));
    }
  }

  template <class Change>
  static void update(bool contended, std::byte* place, Change change) {
    Bits value;
    if (contended) {
      const std::atomic_ref<Bits> cell(*reinterpret_cast<Bits*>(place));
      value = cell.load(std::memory_order_relaxed);
      while (!cell.compare_exchange_weak(value, change(value))) {
      }
    } else {
      std::memcpy(&value, place, sizeof value);
      value = change(value);
      std::memcpy(place, &value, sizeof value);
    }
  }
};

/// Two operands are the second and third sources.
template <class Update>
constexpr Operation atomic(std::string_view name, Update) {
  using Mover = AtomicMover<Update>;
  constexpr uint8_t kSize = sizeof(typename Mover::T);
  constexpr Type kType = dwords(kSize / 4);
  return {.name = name,
          .result = kType,
          .sources = {kNone, kType, Mover::kTwoOperands ? kType : kNone},
          .movement = {.direction = Direction::Atomic, .size = kSize, .atomic = Mover::move}};
}

template <class T>
struct Exchange {
  T operator()(T, T data) const { return data; }
};

template <class T>
struct AddPairs {
  Packed<T> operator()(Packed<T> a, Packed<T> b) const { return {a.low + b.low, a.high + b.high}; }
};

template <class T>
struct Increment {
  T operator()(T old, T limit) const { return old >= limit ? 0 : old + 1; }
};

template <class T>
struct Decrement {
  T operator()(T old, T limit) const { return old == 0 || old > limit ? limit : old - 1; }
};

}  // namespace wavestep::vgpu
