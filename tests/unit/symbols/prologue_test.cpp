// Runs compiled code one instruction at a time, and at each compares what the analysis makes of the
// stack with the calls that the virtual GPU saw.

#include <gtest/gtest.h>

#include <climits>
#include <cstdlib>
#include <deque>
#include <filesystem>

#include "support/format.h"
#include "symbols/prologues.h"
#include "vgpu/isa/interpreter.h"

namespace wavestep::symbols {
namespace {

/// One wave that has been called into the function `start` of a code object.
class Machine final : vgpu::GlobalMemory, vgpu::Gate {
 public:
  static constexpr uint64_t kBase = 0x100000, kPrivate = 0x200000, kEnd = 0x400000;

  Machine(const Module& module, uint64_t start) : arch_(*vgpu::find_arch(module.processor())) {
    for (const Segment& segment : module.segments()) {
      std::ranges::copy(segment.bytes, &memory[kBase + segment.range.begin]);
    }
    wave.assign(arch_, module.wave_size());
    wave.reset(256, arch_.has_agprs ? 256 : 0);
    uint32_t noise = 1;
    for (vgpu::Row& row : wave.rows) std::ranges::generate(row, [&] { return noise *= 69069; });
    for (unsigned lane = 0; lane < vgpu::kLanes; ++lane) wave.vgpr(0)[lane] = lane;
    wave.pc = kBase + start;
    wave.set_exec(wave.all_lanes);
    wave.private_memory = {kPrivate, kEnd};
    wave.set_pair(vgpu::kFlatScratch, kPrivate);
    wave.set_pair(0, kPrivate | uint64_t{1} << 63);
    wave.set_pair(2, uint64_t{0xe00000} << 32 | 0xffffffff);
  }

  vgpu::StopReason step() { return interpreter_.run(wave, {}, 1).reason; }

  vgpu::WaveState wave;
  Bytes memory = Bytes(kEnd);

 private:
  std::optional<vgpu::Window> translate(uint64_t address) override {
    return address < kEnd ? std::optional(vgpu::Window{{0, kEnd}, memory.data(), true})
                          : std::nullopt;
  }
  bool read_indirect(uint64_t, ByteSpan) override { return false; }
  bool write_indirect(uint64_t, ByteView) override { return false; }
  uint64_t shader_clock() override { return 0; }
  uint64_t real_time_clock() override { return 0; }
  void interrupt(uint32_t) override {}

  const vgpu::Arch& arch_;
  vgpu::CodeCache code_{arch_, *this};
  vgpu::Interpreter interpreter_{*this, code_, *this};
};

struct Frame final : FrameAccess {
  Frame(Machine& machine, std::shared_ptr<const EntryState> state, Frame* callee)
      : machine(machine), state(std::move(state)), callee(callee) {}

  std::optional<Bytes> read_register(RegisterId id) override {
    if (callee == nullptr) return machine.wave.read_register(id);
    const auto [known, is_new] = registers.try_emplace(id);
    if (is_new && state->gets_back(id)) {
      const size_t bits = machine.wave.read_register(id).value().size() * 8;
      Contents saved = read_bits(callee->state->locate(id, *callee), bits, *callee);
      if (saved.gaps.empty()) known->second = std::move(saved.bytes);
    }
    return known->second;
  }
  size_t read_memory(Address address, ByteSpan out) override {
    EXPECT_EQ(address.space, AddressSpace::PrivateWave);
    std::copy_n(&machine.memory.at(Machine::kPrivate + address.offset), out.size(), out.begin());
    return out.size();
  }
  void write_register(RegisterId, ByteView) override { FAIL(); }
  size_t write_memory(Address, ByteView) override { return 0; }

  Machine& machine;
  std::shared_ptr<const EntryState> state;
  Frame* callee;
  std::map<RegisterId, std::optional<Bytes>> registers;
};

/// Every register that a caller is told it has, it had when it made the call.
void expect_registers(Frame& caller, const vgpu::WaveState& at_call) {
  const unsigned lanes = at_call.lane_count;
  for (unsigned i = 0; i < 64; ++i) {
    for (const RegisterId id : {amdgpu::sgpr(i), amdgpu::vgpr(i, lanes)}) {
      if (id == amdgpu::sgpr(30) || id == amdgpu::sgpr(31) || !caller.state->gets_back(id))
        continue;
      ASSERT_EQ(caller.read_register(id), at_call.read_register(id)) << "register " << id;
    }
  }
}

void expect_stack(Machine& machine, Prologues& prologues, std::span<const vgpu::WaveState> at_calls,
                  bool with_registers) {
  std::deque<Frame> frames;
  frames.emplace_back(machine, prologues.at(machine.wave.pc - Machine::kBase, false), nullptr);
  for (size_t level = at_calls.size(); level-- > 0;) {
    const vgpu::Call& call = machine.wave.calls[level];
    Frame& callee = frames.back();
    ASSERT_NE(callee.state, nullptr);
    ASSERT_EQ(read_unsigned(callee.state->return_address(callee), 8, callee), call.return_address);
    ASSERT_EQ(callee.state->stack_pointer(callee), call.stack_pointer);
    ASSERT_EQ(callee.state->calling_lanes(callee), call.exec);

    const auto state = prologues.at(call.return_address - Machine::kBase, true);
    ASSERT_NE(state, nullptr);
    Frame& caller = frames.emplace_back(machine, state, &callee);
    ASSERT_EQ(caller.read_register(amdgpu::kFramePointer), to_bytes(call.frame_pointer));
    ASSERT_TRUE(state->fits(caller));
    if (with_registers) expect_registers(caller, at_calls[level]);
  }
}

/// The build makes one for each compiler that is installed. Others can be put beside them.
std::vector<std::string> builds() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(BUILT)) {
    const std::string name = file.path().filename();
    if (name.starts_with("calls")) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

class PrologueTest : public testing::TestWithParam<std::string> {};

TEST_P(PrologueTest, AgreesWithTheCallsThatWereMadeAtEveryInstruction) {
  const auto module = Module::open(BUILT "/" + GetParam());
  Prologues prologues(*module);
  Machine machine(*module, module->find_symbol("start")->address);
  std::vector<vgpu::WaveState> at_calls;
  std::map<uint64_t, unsigned> visits;
  const unsigned most_visits = std::getenv("WAVESTEP_TEST_ALL") != nullptr ? UINT_MAX : 3;
  size_t deepest = 0;
  while (machine.wave.pc != 0) {
    const uint64_t pc = machine.wave.pc - Machine::kBase;
    const unsigned visit = ++visits[pc];
    if (visit <= most_visits) expect_stack(machine, prologues, at_calls, visit == 1);
    ASSERT_FALSE(HasFailure()) << strfmt("at {:#x} in {}", pc, module->symbol_at(pc)->name());
    ASSERT_EQ(machine.step(), vgpu::StopReason::BudgetSpent);
    if (machine.wave.calls.size() > at_calls.size()) at_calls.push_back(machine.wave);
    if (machine.wave.calls.size() < at_calls.size()) at_calls.pop_back();
    deepest = std::max(deepest, at_calls.size());
  }
  EXPECT_GE(deepest, 4U);
}

INSTANTIATE_TEST_SUITE_P(Builds, PrologueTest, testing::ValuesIn(builds()),
                         [](const auto& build) { return build.param; });

}  // namespace
}  // namespace wavestep::symbols
