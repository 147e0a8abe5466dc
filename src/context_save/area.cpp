#include "context_save/area.h"

#include <algorithm>

#include "context_save/bit_field.h"
#include "support/error.h"

namespace wavestep::context_save {
namespace {

/// What differs between the families.
struct Format {
  // A state word gives the shape of the waves after it.
  BitField sgpr_blocks, lds_blocks, vgprs_before_agprs, wave32, shared_vgpr_blocks;
  unsigned state_words = 1;
  // A wave's word.
  BitField scratch_index, engine, has_scratch, is_first, is_last;
  unsigned padding = 0;  ///< Above each record.
  // COMPUTE_TMPRING_SIZE.
  BitField scratch_granules;
  unsigned scratch_granule = 0;
};

// The third bit of the engine is unused on gfx94x, where an XCC has four.
constexpr Format kCdna{.sgpr_blocks = {6, 3},
                       .lds_blocks = {9, 8},
                       .vgprs_before_agprs = {24, 6},
                       .scratch_index = {0, 9},
                       .engine = {9, 3},
                       .has_scratch = {15, 1},
                       .is_first = {17, 1},
                       .is_last = {16, 1},
                       .padding = 64,
                       .scratch_granules = {12, 13},
                       .scratch_granule = 1024};
constexpr Format kRdna{.lds_blocks = {10, 8},
                       .wave32 = {24, 1},
                       .shared_vgpr_blocks = {26, 4},
                       .state_words = 2,
                       .scratch_index = {0, 10},
                       .engine = {24, 3},
                       .has_scratch = {11, 1},
                       .is_first = {12, 1},
                       .is_last = {29, 1},
                       .scratch_granules = {12, 15},
                       .scratch_granule = 256};

constexpr BitField kVgprBlocks{0, 6}, kIsEvent{30, 1}, kIsState{31, 1}, kScratchWaves{0, 12};
/// A stack opens with commands for the hardware that restores it.
constexpr size_t kPreambleWords = 2;
constexpr uint32_t kLdsBlock = 512, kSgprBlock = 16, kSharedVgprBlock = 8, kAgprAlignment = 4;
constexpr unsigned kCdnaSgprs = 112, kRdnaSgprs = 128;
/// Sixteen hardware registers and sixteen trap temporaries.
constexpr unsigned kSpecialRegisters = 32;
constexpr uint32_t kSharedVgprSize = 32 * sizeof(uint32_t);

const Format& format_of(Family family) { return family == Family::Rdna3 ? kRdna : kCdna; }

unsigned vgpr_block(Family family, unsigned lanes) {
  return family == Family::Rdna3 && lanes == 64 ? 4 : 8;
}

uint64_t blocks_for(uint64_t count, uint64_t block) { return (count + block - 1) / block; }

uint32_t encode_shape(Family family, const Shape& shape) {
  const Format& format = format_of(family);
  return kIsState.with(1) |
         kVgprBlocks.with((shape.vgprs + shape.agprs) / vgpr_block(family, shape.lanes) - 1) |
         format.vgprs_before_agprs.with(shape.vgprs / kAgprAlignment - 1) |
         format.sgpr_blocks.with(shape.sgprs / kSgprBlock) |
         format.lds_blocks.with(shape.lds_size / kLdsBlock) |
         format.wave32.with(shape.lanes == 32 ? 1 : 0) |
         format.shared_vgpr_blocks.with(shape.shared_vgprs / kSharedVgprBlock);
}

Shape decode_shape(Family family, uint32_t word) {
  const Format& format = format_of(family);
  Shape shape{.lanes = format.wave32.in(word) != 0 ? 32U : 64U,
              .sgprs = kRdnaSgprs,
              .shared_vgprs = format.shared_vgpr_blocks.in(word)*kSharedVgprBlock,
              .lds_size = format.lds_blocks.in(word)*kLdsBlock};
  const unsigned vectors = (kVgprBlocks.in(word) + 1) * vgpr_block(family, shape.lanes);
  shape.vgprs = vectors;
  if (family != Family::Rdna3) {
    shape.sgprs = format.sgpr_blocks.in(word)*kSgprBlock;
    shape.vgprs = (format.vgprs_before_agprs.in(word) + 1) * kAgprAlignment;
    shape.agprs = vectors - shape.vgprs;
  }
  if (shape.sgprs == 0 || shape.vgprs > vectors) {
    fail("Its control stack gives waves an impossible number of registers.");
  }
  return shape;
}

}  // namespace

std::optional<Family> family_of(uint32_t target_version) {
  if (target_version == 90010) return Family::Cdna2;
  switch (target_version / 100) {
    case 904: return Family::Cdna3;
    case 1100: return Family::Rdna3;
    default: return std::nullopt;
  }
}

Shape allot(Family family, unsigned lanes, unsigned vgprs, unsigned agprs, uint32_t lds_size) {
  const bool is_rdna = family == Family::Rdna3;
  const unsigned block = vgpr_block(family, lanes), alignment = is_rdna ? block : kAgprAlignment;
  Shape shape{.lanes = lanes, .sgprs = is_rdna ? kRdnaSgprs : kCdnaSgprs};
  shape.vgprs = blocks_for(std::max(vgprs, 1U), alignment) * alignment;
  shape.agprs = blocks_for(shape.vgprs + agprs, block) * block - shape.vgprs;
  shape.lds_size = blocks_for(lds_size, kLdsBlock) * kLdsBlock;
  return shape;
}

AddressRange Record::vectors() const {
  return AddressRange{0, uint64_t{shape.vgprs + shape.agprs} * row_size()} + begin;
}

AddressRange Record::scalars() const {
  return AddressRange{0, (shape.sgprs + kSpecialRegisters) * sizeof(uint32_t)} +
         (vectors().end + uint64_t{shape.shared_vgprs} * kSharedVgprSize);
}

AddressRange Record::lds() const {
  return AddressRange{0, is_first ? shape.lds_size : 0} + scalars().end;
}

uint64_t Record::size(Family family) const { return lds().end - begin + format_of(family).padding; }

uint64_t workgroup_size(Family family, const Shape& shape, unsigned waves) {
  return waves * Record{.shape = shape}.size(family) + shape.lds_size;
}

std::vector<uint32_t> encode_control_stack(Family family, std::span<const Record> records) {
  const Format& format = format_of(family);
  std::vector<uint32_t> words(records.empty() ? 0 : kPreambleWords);
  const Shape* shape = nullptr;
  for (const Record& record : records) {
    if (shape == nullptr || *shape != record.shape) {
      shape = &record.shape;
      words.push_back(encode_shape(family, *shape));
      words.resize(words.size() + format.state_words - 1, kIsState.with(1));
    }
    const ScratchSlot slot = record.scratch.value_or(ScratchSlot{});
    words.push_back(format.scratch_index.with(slot.index) | format.engine.with(slot.engine) |
                    format.has_scratch.with(record.scratch ? 1 : 0) |
                    format.is_first.with(record.is_first ? 1 : 0) |
                    format.is_last.with(record.is_last ? 1 : 0));
  }
  return words;
}

std::vector<Record> decode_control_stack(Family family, std::span<const uint32_t> words,
                                         AddressRange place) {
  const Format& format = format_of(family);
  std::vector<Record> records;
  std::optional<Shape> shape;
  for (size_t i = kPreambleWords; i < words.size(); ++i) {
    const uint32_t word = words[i];
    if (kIsEvent.in(word) != 0) continue;
    if (kIsState.in(word) != 0) {
      shape = decode_shape(family, word);
      i += format.state_words - 1;
      continue;
    }
    const bool is_first = format.is_first.in(word) != 0;
    if (!shape || (!is_first && (records.empty() || records.back().is_last))) {
      fail("Its control stack has a wave that belongs to no workgroup.");
    }
    Record record{.shape = *shape, .is_first = is_first, .is_last = format.is_last.in(word) != 0};
    if (format.has_scratch.in(word) != 0) {
      record.scratch = ScratchSlot{format.engine.in(word), format.scratch_index.in(word)};
    }
    if (place.empty() || record.size(family) > place.size()) {
      fail("Its control stack has more waves than were saved.");
    }
    record.begin = place.end -= record.size(family);
    records.push_back(record);
  }
  if (!place.empty()) fail("Its control stack has fewer waves than were saved.");
  return records;
}

ScratchRing::ScratchRing(Family family, unsigned engines, uint32_t tmpring_size)
    : tmpring_size_(tmpring_size) {
  const Format& format = format_of(family);
  // RDNA 3 counts the waves of one engine, and the others those of all.
  const unsigned waves = kScratchWaves.in(tmpring_size),
                 parts = family == Family::Rdna3 ? 1 : engines;
  if (parts == 0 || waves % parts != 0) return;
  waves_per_engine_ = waves / parts;
  wave_size_ = uint64_t{format.scratch_granules.in(tmpring_size)} * format.scratch_granule;
}

ScratchRing ScratchRing::holding(Family family, unsigned engines, uint64_t waves,
                                 uint64_t wave_size) {
  const Format& format = format_of(family);
  // The register cannot count to 4096. Waves past its end get the numbers of further engines.
  const unsigned per_engine =
      std::min<uint64_t>(blocks_for(waves, engines), format.scratch_index.max() + 1);
  return {family, engines,
          kScratchWaves.with(family == Family::Rdna3 ? per_engine : per_engine * engines) |
              format.scratch_granules.with(wave_size / format.scratch_granule)};
}

ScratchSlot ScratchRing::slot(unsigned wave) const {
  invariant(waves_per_engine_ != 0, "a ring that holds a wave has room for one");
  return {wave / waves_per_engine_, wave % waves_per_engine_};
}

AddressRange ScratchRing::offsets_of(ScratchSlot slot) const {
  return AddressRange{0, wave_size_} +
         (uint64_t{slot.engine} * waves_per_engine_ + slot.index) * wave_size_;
}

}  // namespace wavestep::context_save
