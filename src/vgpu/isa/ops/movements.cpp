#include "vgpu/isa/ops/movements.h"

namespace wavestep::vgpu {
namespace {

/// Puts a loaded byte or short where the instruction wants it.
void place(const Movement& movement, const Row& before, Row& loaded) {
  const uint32_t sign = movement.sign_extends ? 1U << (8 * movement.size - 1) : 0;
  const unsigned shift = movement.part == Part::HighHalf ? 16 : 0;
  const uint32_t filled = movement.part == Part::Whole ? ~0U : 0xffffU << shift;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    loaded[lane] = (((loaded[lane] ^ sign) - sign) << shift & filled) | (before[lane] & ~filled);
  }
}

}  // namespace

bool move_data(Execution& x, const Instruction& in, Space space, const Addresses& addresses,
               uint64_t private_base) {
  const Movement& movement = in.operation->movement;
  Transfer transfer{movement.direction, movement.size, movement.atomic};
  if (in.destination.file != File::None) transfer.result = x.rows(in.destination);

  if (movement.direction == Direction::Load) {
    // A sequentially consistent load is a coherent one, and must not pass an earlier store.
    if (in.coherent) std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!movement.sign_extends && movement.part == Part::Whole)
      return x.access(space, addresses, transfer, private_base);
    Row& loaded = x.temporaries[0];
    const Row& before = *std::exchange(transfer.result, &loaded);
    if (!x.access(space, addresses, transfer, private_base)) return false;
    place(movement, before, loaded);
    x.moves.merge(*x.rows(in.destination), loaded, addresses.lanes);
    return true;
  }

  transfer.data = x.rows(in.sources[1]);
  if (movement.part == Part::HighHalf) {
    std::ranges::transform(*transfer.data, x.temporaries[0].begin(),
                           [](uint32_t value) { return value >> 16; });
    transfer.data = x.temporaries.data();
  }
  // Outside LDS, a second operand is in the registers after the first.
  transfer.second =
      holds_rows(in.sources[2].file) ? x.rows(in.sources[2]) : transfer.data + movement.size / 4;
  return x.access(space, addresses, transfer, private_base);
}

}  // namespace wavestep::vgpu
