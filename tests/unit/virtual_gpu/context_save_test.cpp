#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "context_save/reader.h"

namespace wavestep::context_save {
namespace {

constexpr uint64_t kBase = 0x10000;
constexpr uint32_t kStackEnd = 256;

/// An area with a few workgroups of random shapes, filled with noise.
struct Sample {
  Sample(Family target, std::mt19937& random) : family(target) {
    const bool is_rdna = family == Family::Rdna3;
    uint64_t end = kStackEnd;
    for (unsigned group = 0; group < 3; ++group) {
      const Shape shape = allot(family, is_rdna && random() % 2 == 0 ? 32 : 64, random() % 257,
                                is_rdna ? 0 : random() % 257, random() % 65537);
      for (unsigned waves = 1 + random() % 3, i = waves; i-- > 0;) {
        const Record record{shape, i == 0, i + 1 == waves, ScratchSlot{group, i + 500},
                            kBase + end};
        records.insert(records.begin(), record);
        end += record.size(family);
      }
    }
    bytes.resize(end);
    for (const Record& record : records) {
      for (std::byte& byte : at(record.scalars())) byte = static_cast<std::byte>(random());
    }
    const std::vector<uint32_t> stack = encode_control_stack(family, records);
    const uint32_t size = stack.size() * sizeof(uint32_t), top = end;
    const Header header{kStackEnd - size, size, top, top - kStackEnd};
    std::memcpy(bytes.data(), &header, sizeof header);
    std::memcpy(&bytes[header.control_stack_offset], stack.data(), size);
  }

  ByteSpan at(AddressRange range) {
    return std::span(bytes).subspan(range.begin - kBase, range.size());
  }

  SavedWaves read(uint64_t readable = UINT64_MAX) {
    return read_waves(family, AddressRange{0, bytes.size()} + kBase,
                      [&](uint64_t address, ByteSpan out) {
                        EXPECT_LE(address - kBase + out.size(), bytes.size());
                        if (address + out.size() > readable) return size_t{0};
                        std::ranges::copy(at(AddressRange{0, out.size()} + address), out.begin());
                        return out.size();
                      });
  }

  Family family;
  std::vector<Record> records;
  Bytes bytes;
};

class ContextSave : public testing::TestWithParam<Family> {
 protected:
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): it is to repeat.
};
INSTANTIATE_TEST_SUITE_P(, ContextSave,
                         testing::Values(Family::Cdna2, Family::Cdna3, Family::Rdna3));

TEST_P(ContextSave, ReadsWhatWasWritten) {
  for (int round = 0; round < 20; ++round) {
    Sample sample(GetParam(), random);
    const Record& first = sample.records[0];
    Registers registers = decode_registers(sample.family, first.shape, sample.at(first.scalars()));
    const Origin origin{0x1ff'ffff, {1, 2, 0xffff'ffff}, 31};
    registers.pc = 0x7fff'1234'5678;
    registers.trap_status = 0;
    registers.temporaries = Temporaries::at_launch(sample.family, origin);
    registers.temporaries.note_stop(sample.family, registers.pc, 200);
    encode_registers(sample.family, first.shape, registers, sample.at(first.scalars()));

    const SavedWaves saved = sample.read();
    EXPECT_EQ(saved.problem, "");
    ASSERT_EQ(saved.waves.size(), sample.records.size());
    for (size_t i = 0; i < saved.waves.size(); ++i)
      EXPECT_EQ(saved.waves[i].record, sample.records[i]);
    EXPECT_EQ(saved.waves[0].registers, registers);
    EXPECT_EQ(saved.waves[0].registers.temporaries.origin(sample.family), origin);
    EXPECT_EQ(saved.waves[0].cause, StopCause::OtherTrap);
  }
}

TEST_P(ContextSave, StaysInsideACorruptArea) {
  Sample sample(GetParam(), random);
  unsigned refusals = 0;
  for (unsigned bit = 0; bit < 8 * kStackEnd; ++bit) {
    sample.bytes[bit / 8] ^= std::byte{1} << bit % 8;
    const SavedWaves saved = sample.read();
    for (const SavedWave& wave : saved.waves) EXPECT_LE(wave.lds.end, kBase + sample.bytes.size());
    refusals += saved.problem.empty() ? 0 : 1;
    sample.bytes[bit / 8] ^= std::byte{1} << bit % 8;
  }
  EXPECT_GE(refusals, 4 * 32) << "at least for each bit of the header's sizes and offsets";
}

TEST_P(ContextSave, KeepsTheWavesBeforeACut) {
  Sample sample(GetParam(), random);
  const SavedWaves saved = sample.read(sample.records[0].begin);
  EXPECT_EQ(saved.waves.size(), sample.records.size() - 1);
  EXPECT_THAT(saved.problem, testing::HasSubstr("it lacks 1"));
}

TEST_P(ContextSave, EachWaveOfAFullDeviceFindsItsScratchMemory) {
  constexpr uint64_t kSize = 3072;
  for (const unsigned waves : {1, 5, 2047, 4096}) {
    const ScratchRing ring = ScratchRing::holding(GetParam(), 4, waves, kSize);
    const Record last{allot(GetParam(), 64, 8, 0, 0), true, true, ring.slot(waves - 1)};
    const std::vector<Record> decoded = decode_control_stack(
        GetParam(), encode_control_stack(GetParam(), {&last, 1}), {0, last.size(GetParam())});
    EXPECT_EQ(ScratchRing(GetParam(), 4, ring.tmpring_size())
                  .offsets_of(decoded.at(0).scratch.value_or(ScratchSlot{})),
              (AddressRange{(waves - 1) * kSize, waves * kSize}));
  }
}

}  // namespace
}  // namespace wavestep::context_save
