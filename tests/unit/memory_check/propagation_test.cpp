// The table of dependences is compared with what the instructions really do.

#include "vgpu/check/memory/propagation.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "support/format.h"
#include "unit/isa/rig.h"
#include "vgpu/isa/decoder.h"
#include "vgpu/isa/dependence.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

struct Follower final : InstructionObserver {
  Verdict before_access(const Access&) override { return Verdict::GoOn; }
  const RegisterSet* followed_registers() override { return &registers.marked(); }
  Verdict before_instruction(Execution& x, const Instruction& in) override {
    is_reported |= propagate(x, in, registers).lanes != 0;
    return Verdict::GoOn;
  }

  RegisterShadow registers;
  bool is_reported = false;
};

struct Target {
  const char* name;
  unsigned lanes;
};

class Propagation : public testing::TestWithParam<Target> {
 protected:
  Propagation() { rig.observe(follower); }

  static unsigned lanes_of(const WaveState& wave, unsigned slot) {
    return slot < kFirstScalarSlot ? wave.lane_count : 1;
  }
  static uint32_t value_in(WaveState& wave, unsigned slot, unsigned lane) {
    if (slot == kSccSlot) return wave.scc;
    return slot < kFirstScalarSlot ? wave.rows[slot][lane] : wave.scalars[slot - kFirstScalarSlot];
  }
  static void set_value(WaveState& wave, unsigned slot, unsigned lane, uint32_t value) {
    if (slot == kSccSlot) {
      wave.scc = (value & 1) != 0;
    } else {
      (slot < kFirstScalarSlot ? wave.rows[slot][lane] : wave.scalars[slot - kFirstScalarSlot]) =
          value;
    }
  }

  /// Scalar and vector ALU instructions in all their formats, and permutations.
  std::array<uint32_t, 4> any_words() {
    const bool rdna = rig.arch.is_rdna();
    const std::pair<uint32_t, uint32_t> formats[] = {{0, 0x80000000},
                                                     {0x7e000000, 0xfe010000},
                                                     {0x7c000000, 0xfe000000},
                                                     {0xfa, 0x800001ff},
                                                     {0xf9, 0x800001ff},
                                                     {0x80000000, 0xc0000000},
                                                     {0xbe800000, 0xff808000},
                                                     {0xbf000000, 0xffe00000},
                                                     {0xd8000000, 0xfc000000},
                                                     {rdna ? 0xd4000000 : 0xd0000000, 0xfc000000},
                                                     {rdna ? 0xd6000000 : 0xd1800000, 0xff80f800},
                                                     {rdna ? 0xd7000000 : 0xd2000000, 0xff00f800},
                                                     {rdna ? 0xcc000000 : 0xd3800000, 0xffc08000},
                                                     {0xc8000000, 0xfc000000}};
    const auto [bits, fixed] = formats[random() % std::size(formats)];
    const uint32_t modifiers = random() % 2 == 0 ? 0x07ffffff : 0xffffffff;
    return {(static_cast<uint32_t>(random()) & ~fixed) | bits,
            static_cast<uint32_t>(random()) & modifiers, static_cast<uint32_t>(random())};
  }

  /// Some are not followed, and some are not modelled as they are.
  bool is_modelled(const Instruction& in) const {
    if (in.operation == nullptr || in.operation->handler == nullptr) return false;
    const Dependence& dependence = dependence_of(*in.operation);
    const auto is_status = [](const Source& source) { return source.file == File::Status; };
    return dependence.shape != Shape::Memory && dependence.shape != Shape::Matrix &&
           !in.operation->has(GlobalShare) && std::ranges::none_of(in.sources, is_status) &&
           (dependence.shape != Shape::Lanewise || !dependence.result.empty() ||
            !dependence.flag.empty()) &&
           in.operation->name != "v_swap_b16" && registers_of(in, rig.wave).count() < 32 &&
           !in.operation->name.starts_with("s_call") && !in.operation->name.starts_with("s_swappc");
  }

  uint32_t any_unknown_bits() {
    const uint32_t choices[] = {0, 0, 0xff00, 0xffff0000, 0xffffffff, 1U << random() % 32};
    return choices[random() % std::size(choices)];
  }

  Rig rig{GetParam().name, GetParam().lanes};
  Follower follower;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_P(Propagation, BitsThatAreCalledKnownDoNotDependOnUnknownOnes) {
  std::map<std::string_view, unsigned> tries;
  for (int round = 0; round < 60000; ++round) {
    const std::array<uint32_t, 4> words = any_words();
    const Instruction in = decode(rig.arch, words);
    WaveState& wave = rig.wave;
    wave.reset(256, rig.arch.has_agprs ? 256 : 0);
    if (!is_modelled(in) || ++tries[in.operation->name] > 8) continue;
    rig.load(std::as_bytes(std::span(words)));
    wave.pc = Rig::kCode;
    wave.set_exec(random() | random());

    // Which lane an instruction picks is taken to be known.
    const bool picks_lanes = dependence_of(*in.operation).shape > Shape::Elements;
    std::vector<unsigned> slots;
    const RegisterSet touched = registers_of(in, wave);
    for (unsigned slot = 0; slot < kTemporarySlot; ++slot) {
      if (touched[slot] && (slot < kFirstScalarSlot + kExec || slot == kSccSlot))
        slots.push_back(slot);
    }
    WaveState other = wave;
    follower = {};
    for (const unsigned slot : slots) {
      const bool is_known = picks_lanes && slot != slot_of(in.sources[0].file, in.sources[0].value);
      Marks marks;
      for (unsigned lane = 0; lane < lanes_of(wave, slot); ++lane) {
        const uint32_t value = random() % 2 == 0 ? random() : random() % 40;
        marks.set(lane, {0, is_known ? 0 : any_unknown_bits() & (slot == kSccSlot ? 1 : ~0U)});
        set_value(wave, slot, lane, value);
        set_value(other, slot, lane, value ^ (marks.bits[lane] & random()));
      }
      follower.registers.merge(slot, kAllLanes, marks);
    }
    if (rig.resume(1).reason != StopReason::BudgetSpent || follower.is_reported) continue;
    const Follower outcome = std::exchange(follower, {});
    std::swap(wave, other);
    rig.resume(1);

    slots.push_back(kSccSlot);
    slots.push_back(slot_of(File::Scalar, kExec));
    unsigned wrong = 0;
    for (const unsigned slot : slots) {
      const Marks* marks = outcome.registers.find(slot);
      for (unsigned lane = 0; lane < lanes_of(wave, slot); ++lane) {
        const uint32_t changed = value_in(wave, slot, lane) ^ value_in(other, slot, lane);
        wrong += (changed & ~(marks != nullptr ? marks->bits[lane] : 0)) != 0;
      }
    }
    EXPECT_EQ(wrong, 0) << strfmt("{} {:#x} {:#x}", in.operation->name, words[0], words[1]);
  }
  EXPECT_GT(tries.size(), 500);
}

INSTANTIATE_TEST_SUITE_P(, Propagation,
                         testing::Values(Target{"gfx90a", 64}, Target{"gfx942", 64},
                                         Target{"gfx1100", 32}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace wavestep::vgpu
