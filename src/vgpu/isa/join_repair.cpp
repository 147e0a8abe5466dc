#include "vgpu/isa/join_repair.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/observation.h"

namespace wavestep::vgpu {
namespace {

/// In bytes: enough for a reload of every VGPR, each with its own address.
constexpr uint64_t kLongestPrologue = uint64_t{20} * amdgpu::kMaxVgprs;

bool is_named(const Instruction& in, std::initializer_list<std::string_view> beginnings) {
  return in.operation != nullptr && std::ranges::any_of(beginnings, [&](std::string_view start) {
           return in.operation->name.starts_with(start);
         });
}

/// A loop that serves a few lanes at a time, as for a call through a pointer, ends with a move.
bool ends_waterfall(const Instruction& in) {
  return is_named(in, {"s_mov_b"}) && in.destination.index == kExec;
}

bool restores_exec(const Instruction& in) {
  return in.sources[0].file == File::Scalar &&
         (is_named(in, {"s_or_saveexec_"}) || ends_waterfall(in) ||
          (is_named(in, {"s_or_b"}) && in.destination.index == kExec));
}

/// A spill slot in memory has one address for all lanes.
bool is_slot_access(const Instruction& in) {
  return is_named(in, {"scratch_load_", "scratch_store_", "buffer_load_", "buffer_store_"}) &&
         !holds_rows(in.sources[0].file);
}

bool is_reload(const Instruction& in) {
  return in.destination.file == File::Vector &&
         (is_named(in, {"v_accvgpr_read_"}) || is_slot_access(in));
}

bool writes_exec(const Instruction& in) {
  return in.destination.file == File::Scalar && in.destination.index == kExec;
}

/// What stands among the reloads: those of SGPRs, the addresses of far slots, and waits. To reload
/// an SGPR from memory, the code borrows a VGPR under an EXEC of its own.
bool accompanies_reloads(const Instruction& in) {
  return in.handler == do_nothing || is_slot_access(in) ||
         (is_named(in, {"v_readlane_", "s_add_i32", "s_mov_b"}) &&
          (in.destination.index < kSgprCount || writes_exec(in)));
}

/// The compiler goes wrong only where the saved mask has to be reloaded too.
bool reloads_both_kinds(const auto& instructions) {
  const auto reloads_sgpr = [](const Instruction& in) { return is_named(in, {"v_readlane_"}); };
  return std::ranges::any_of(instructions, is_reload) &&
         std::ranges::any_of(instructions, reloads_sgpr);
}

/// A reload under an EXEC of its own is where it belongs, and the end of that is no restore.
bool has_the_flaw(const std::vector<Instruction>& prologue) {
  return reloads_both_kinds(prologue) && std::ranges::count_if(prologue, writes_exec) % 2 == 0 &&
         std::ranges::find_if(prologue, is_reload) < std::ranges::find_if(prologue, writes_exec);
}

void restore_and_repeat(Execution& x, const Instruction& in) {
  WaveState& wave = *x.wave;
  const LaneMask lanes_before = wave.exec();
  const std::pair before{wave.scalars, wave.scc};
  in.operation->handler(x, in);
  if (wave.exec() == lanes_before) return;

  const std::pair after{wave.scalars, wave.scc};
  wave.set_exec(wave.exec() & ~lanes_before);
  for (const Instruction& repeated : *in.repeated) {
    if (x.flow == Flow::Stop) break;
    x.observation != nullptr ? x.observation->execute(repeated) : repeated.handler(x, repeated);
  }
  std::tie(wave.scalars, wave.scc) = x.flow == Flow::Stop ? before : after;
}

class JoinFinder {
 public:
  JoinFinder(const Arch& arch, const CodeWords& word_at, uint64_t restore)
      : arch_(arch), word_at_(word_at), restore_(restore) {
    // Code cannot be read backwards, so this tries every dword, until none can lead on.
    uint64_t lowest = restore;
    for (uint64_t address = restore - 4;
         lowest - address <= 4 * kMaxInstructionDwords && restore - address <= kLongestPrologue;
         address -= 4) {
      const Instruction in = decode_at(address);
      if (!is_reload(in) && !accompanies_reloads(in)) continue;
      if (in.next_address() != restore && !leading_.contains(in.next_address())) continue;
      leading_.emplace(lowest = address, in);
    }
  }

  /// The instructions from the join to the restore. Empty unless they have the flaw.
  std::vector<Instruction> misplaced() const {
    if (!reloads_both_kinds(leading_ | std::views::values)) return {};
    std::vector<Instruction> prologue;
    for (uint64_t address = find_join().value_or(restore_); address != restore_;
         address = prologue.back().next_address()) {
      prologue.push_back(leading_.at(address));
    }
    if (!has_the_flaw(prologue)) return {};
    return prologue;
  }

 private:
  Instruction decode_at(uint64_t address) const {
    std::array<uint32_t, kMaxInstructionDwords> words{};
    for (size_t index = 0; index < words.size(); ++index)
      words[index] = word_at_(address + 4 * index).value_or(0);
    Instruction in = decode(arch_, words);
    in.address = address;
    return in;
  }

  /// Where the instruction at `address` leads with no lane active, if it tests that.
  std::optional<uint64_t> idle_successor(uint64_t address) const {
    constexpr uint32_t kSopp = 0b101111111;
    if (word_at_(address).value_or(0) >> 23 != kSopp) return std::nullopt;
    const Instruction in = decode_at(address);
    if (is_named(in, {"s_cbranch_execz"})) return address + in.offset;
    if (is_named(in, {"s_cbranch_execnz"})) return past_jump(in.next_address());
    return std::nullopt;
  }

  /// Where the code at `address` jumps to at once, if it does. A far jump adds to its own address.
  uint64_t past_jump(uint64_t address) const {
    const Instruction first = decode_at(address);
    if (is_named(first, {"s_branch"})) return address + first.offset;
    const Instruction addition = decode_at(first.next_address());
    if (!is_named(first, {"s_getpc_b64"}) || !is_named(addition, {"s_add_u32"})) return address;
    return addition.address + static_cast<int32_t>(addition.sources[1].value);
  }

  /// Searches outwards, as far as the largest functions go.
  std::optional<uint64_t> find_join() const {
    // A waterfall's branch stands just before its join.
    const uint64_t reach = ends_waterfall(decode_at(restore_))
                               ? restore_ - leading_.begin()->first + 4
                               : uint64_t{2} << 20;
    for (uint64_t distance = 4; distance <= reach; distance += 4) {
      for (const uint64_t address : {restore_ - distance, restore_ + distance}) {
        const std::optional<uint64_t> target = idle_successor(address);
        if (target && (*target == restore_ || leading_.contains(*target))) return target;
      }
    }
    return std::nullopt;
  }

  const Arch& arch_;
  const CodeWords& word_at_;
  uint64_t restore_;
  std::map<uint64_t, Instruction> leading_;  ///< Those from which such instructions lead to it.
};

}  // namespace

void repair_join(Instruction& in, const Arch& arch, const CodeWords& word_at) {
  if (!restores_exec(in) || in.handler != in.operation->handler) return;
  std::vector<Instruction> prologue = JoinFinder(arch, word_at, in.address).misplaced();
  if (prologue.empty()) return;
  for (const Instruction& repeated : prologue) {
    in.vgprs = std::max(in.vgprs, repeated.vgprs);
    in.agprs = std::max(in.agprs, repeated.agprs);
  }
  in.repeated = std::make_shared<const std::vector<Instruction>>(std::move(prologue));
  in.handler = restore_and_repeat;
}

}  // namespace wavestep::vgpu
