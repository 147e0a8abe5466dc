#include "vgpu/check/order/polling.h"

#include <algorithm>
#include <vector>

#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

constexpr size_t kLongestLoop = 32;

bool is_load(const Instruction& in) {
  const Movement& movement = in.operation->movement;
  return movement.size != 0 && movement.direction == Direction::Load &&
         movement.route != Route::Scratch && movement.route != Route::Buffer;
}

bool fits_in_poll(const std::optional<Instruction>& in) {
  if (!in || in->operation == nullptr) return false;
  const std::string_view name = in->operation->name;
  return (in->operation->movement.size == 0 || is_load(*in)) && name != "s_barrier" &&
         name != "s_endpgm" && name != "s_swappc_b64" && name != "s_setpc_b64";
}

/// Up to the first that has no place in a poll.
std::vector<Instruction> code_from(const CodeCache& code, uint64_t address) {
  std::vector<Instruction> run;
  while (run.size() < kLongestLoop) {
    std::optional<Instruction> in = code.decode_at(address);
    if (!fits_in_poll(in)) break;
    address = run.emplace_back(std::move(*in)).next_address();
  }
  return run;
}

/// The part of the instruction that writes the register, if any does.
const Instruction* writer_in(const Instruction& in, unsigned slot) {
  if (in.dual) {
    const Instruction* const second = writer_in(in.dual->second, slot);
    const Destination postponed = in.dual->postponed;
    if (postponed.file != File::None && slot_of(postponed.file, postponed.index) == slot) {
      return &in.dual->first;
    }
    return second != nullptr ? second : writer_in(in.dual->first, slot);
  }
  if (in.destination.file > File::Scalar) return nullptr;
  const unsigned first = slot_of(in.destination.file, in.destination.index);
  return slot - first < in.operation->result.dwords ? &in : nullptr;
}

/// Whether the register is the same at the end of each round.
bool is_invariant(std::span<const Instruction> round, unsigned slot) {
  const Instruction* last = nullptr;
  for (const Instruction& in : round) {
    if (const Instruction* const writer = writer_in(in, slot)) last = writer;
  }
  if (last == nullptr) return true;
  if (last->operation->name != "v_mov_b32") return false;
  const Source& source = last->sources[0];
  return source.file == File::Constant ||
         (source.file == File::Scalar && is_invariant(round, slot_of(source.file, source.value)));
}

/// `rest` begins with the load.
bool is_in_polling_loop(const CodeCache& code, std::span<const Instruction> rest) {
  const Instruction& load = rest.front();
  const auto back = std::ranges::find_if(rest, [&](const Instruction& in) {
    const std::string_view name = in.operation->name;
    return (name == "s_branch" || name.starts_with("s_cbranch")) &&
           in.address + in.offset <= load.address;
  });
  if (back == rest.end()) return false;
  const std::vector<Instruction> start = code_from(code, back->address + back->offset);
  const auto again = std::ranges::find(start, load.address, &Instruction::address);
  if (again == start.end()) return false;

  std::vector<Instruction> round(rest.begin(), back);
  round.insert(round.end(), start.begin(), again);
  return std::ranges::all_of(address_registers(load), [&](Slots slots) {
    for (unsigned i = 0; i < slots.count; ++i) {
      if (!is_invariant(round, slots.first + i)) return false;
    }
    return true;
  });
}

}  // namespace

bool is_poll(const CodeCache& code, uint64_t pc) {
  const std::vector<Instruction> run = code_from(code, pc);
  if (run.empty() || !is_load(run.front())) return false;
  if (is_in_polling_loop(code, run)) return true;
  const auto next = std::find_if(run.begin() + 1, run.end(), is_load);
  return next != run.end() && next->operation == run.front().operation &&
         next->offset == run.front().offset && is_in_polling_loop(code, {next, run.end()});
}

}  // namespace wavestep::vgpu
