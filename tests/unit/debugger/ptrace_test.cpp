#include <dlfcn.h>

#include <thread>

#include "host_fixture.h"
#include "symbols/disassembler.h"
#include "target/private_stop.h"
#include "target/ptrace/x86_relocation.h"

namespace wavestep::target {
namespace {

class PrivateStopTest : public HostTest {
 protected:
  PrivateStopTest() { launch("count"); }

  void run_to_blocking_call() { run_to("blocking_call"); }

  void expect_no_counting() const {
    const long before = count();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_EQ(count(), before);
  }

  void expect_clean_exit() {
    release_program();
    expect_exit(0);
  }
};

using RunControlTest = PrivateStopTest;

TEST_F(PrivateStopTest, HaltsARunningProcessAndLeavesNoTrace) {
  host->resume(main, Motion::run(), 0);
  expect_counting();
  {
    const PrivateStop stop(*host);
    expect_no_counting();
  }
  for (int round = 0; round < 100; ++round) const PrivateStop stop(*host);
  expect_counting();
  expect_clean_exit();
}

TEST_F(PrivateStopTest, LeavesAStoppedThreadStopped) {
  run_to_blocking_call();
  {
    const PrivateStop stop(*host);
  }
  expect_counting();
  EXPECT_TRUE(host->is_halted(main));
  EXPECT_EQ(pc(main), address_of("blocking_call"));
}

TEST_F(PrivateStopTest, ItsActionsComeBeforeAResumeThatIsAskedForMeanwhile) {
  run_to_blocking_call();
  host->hold();  // As at a stop that the user sees.
  {
    const PrivateStop stop(*host);
    host->resume(main, Motion::run(), 0);
    host->release();
    expect_no_counting();
    EXPECT_TRUE(host->is_halted(main));
    host->insert_breakpoint(address_of("tick"));
  }
  const long before = count();
  EXPECT_EQ(next_event().kind, Kind::Breakpoint);
  EXPECT_LE(count() - before, 2);  // Each thread may have been inside `tick` already.
}

TEST_F(PrivateStopTest, DoesNotEndAStepThatIsBlockedInASystemCall) {
  run_to_blocking_call();
  host->insert_breakpoint(address_of("blocking_call"));
  host->resume(main, Motion::instruction(), 0);
  for (collect(); events.empty(); collect()) {
    const PrivateStop stop(*host);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  EXPECT_EQ(next_event().kind, Kind::Arrived);
  EXPECT_EQ(pc(main), address_of("blocking_call") + 2);
  EXPECT_EQ(to_unsigned(*host->read_register(main, x86::kRax)), 0U);
}

TEST_F(PrivateStopTest, NeitherLosesNorRepeatsAHit) {
  host->insert_breakpoint(address_of("tick"));
  host->resume(main, Motion::run(), 0);
  long hits = 0;
  for (HostEvent event; (event = next_event()).kind != Kind::Exited;) {
    ASSERT_EQ(event.kind, Kind::Breakpoint);
    ASSERT_EQ(pc(event.thread), address_of("tick"));
    // The other thread may be between its hit and its increment.
    ASSERT_LE(count(), hits);
    ASSERT_GE(count(), hits - 1);
    host->resume(event.thread, Motion::run(), 0);
    if (++hits % 3 == 0) const PrivateStop stop(*host);
    if (hits == 600) release_program();
  }
}

TEST_F(RunControlTest, StopsOneThreadAndKeepsItsMotion) {
  run_to_blocking_call();
  host->resume(main, Motion::instruction(), 0);
  // Unless the machine is so slow that the nap is over.
  if (host->stop(main)) {
    EXPECT_FALSE(host->stop(main));
    expect_counting();
    EXPECT_TRUE(host->is_halted(main));
    host->carry_on(main, 0);
  }
  EXPECT_EQ(next_event().kind, Kind::Arrived);
  EXPECT_EQ(pc(main), address_of("blocking_call") + 2);
}

TEST_F(RunControlTest, ConfinementKeepsNewThreadsStill) {
  host->confine(main);
  run_to_blocking_call();
  EXPECT_EQ(host->threads().size(), 3U);
  EXPECT_EQ(count(), 0);
  host->confine(0);
  host->resume(main, Motion::run(), 0);
  EXPECT_TRUE(host->is_halted(main));
  expect_no_counting();
  host->confine(std::nullopt);
  expect_counting();
  expect_clean_exit();
}

TEST_F(RunControlTest, GivesASignalToAThreadThatWasOnlyHalted) {
  run_to_blocking_call();
  host->resume(main, Motion::run(), 0);
  expect_counting();
  ASSERT_TRUE(host->stop(main));
  host->carry_on(main, SIGUSR2);
  const HostEvent end = next_event();
  EXPECT_EQ(end.kind, Kind::Killed);
  EXPECT_EQ(end.code, SIGUSR2);
}

TEST(X86Relocation, AgreesWithLlvmOnTheCLibrary) {
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "qsort"), &library), 0);
  const auto module = symbols::Module::open(library.dli_fname);
  const symbols::Disassembler disassembler("x86-64");
  const AddressRange text = *module->section_range(".text");

  size_t total = 0;
  size_t relocated = 0;
  for (uint64_t address = text.begin; address < text.end; ++total) {
    const ByteView code = module->bytes_at(address);
    const auto original = disassembler.decode(code, address);
    const uint64_t elsewhere = address + 0x12345;
    const std::optional<Bytes> copy =
        original ? relocate_instruction(code, address, elsewhere) : std::nullopt;
    address += original ? original->size : 1;
    // LLVM decodes a lock prefix as an instruction of its own.
    if (!copy || code[0] == std::byte{0xf0}) continue;
    ++relocated;
    ASSERT_EQ(copy->size(), original->size) << original->text;
    ASSERT_EQ(original->kind, symbols::Instruction::Kind::Other) << original->text;
    ASSERT_EQ(disassembler.decode(*copy, elsewhere)->operand_address, original->operand_address)
        << original->text;
  }
  EXPECT_GT(relocated, total * 6 / 10);
}

}  // namespace
}  // namespace wavestep::target
