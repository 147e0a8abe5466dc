// Users keep their cores, so version 1 of this format has to stay readable.

#include "target/core/remarks.h"

#include <algorithm>

#include "symbols/cursor.h"
#include "target/core/notes.h"

namespace wavestep::target::core {
namespace {

constexpr uint32_t kVersion = 1;

/// The file has a reason's place in this table. Add to its end only.
constexpr WaveStopReason kReasons[] = {WaveStopReason::OtherTrap,
                                       WaveStopReason::MemoryFault,
                                       WaveStopReason::ApertureViolation,
                                       WaveStopReason::IllegalInstruction,
                                       WaveStopReason::UnimplementedInstruction,
                                       WaveStopReason::ArithmeticException,
                                       WaveStopReason::Abort};

/// So many exceptions follow, then so many threads (an id and a name each), then the mappings.
struct Header {
  uint32_t version;
  uint32_t has_focus;
  WaveName focus;
  uint32_t lane, exceptions, threads, mappings;
};
static_assert(sizeof(Header) == 56);

struct Exception {
  WaveName wave;
  uint64_t address, lanes;
  uint8_t reason, arithmetic_causes, has_address, is_write, is_read_only, is_private_overrun,
      is_late;
  uint8_t padding = 0;
};
static_assert(sizeof(Exception) == 56);

/// Its name follows.
struct Mapping {
  AddressRange range;
  uint8_t is_readable, is_writable, is_executable, is_shared;
  uint32_t padding = 0;
};
static_assert(sizeof(Mapping) == 24);

Exception pack(const WaveName& wave, const WaveStop& stop) {
  const size_t reason = std::ranges::find(kReasons, stop.reason) - std::begin(kReasons);
  return {.wave = wave,
          .address = stop.fault_address.value_or(0),
          .lanes = stop.fault_lanes,
          .reason = static_cast<uint8_t>(reason < std::size(kReasons) ? reason : 0),
          .arithmetic_causes = static_cast<uint8_t>(stop.arithmetic_causes),
          .has_address = stop.fault_address.has_value(),
          .is_write = stop.fault_is_write,
          .is_read_only = stop.fault_is_read_only,
          .is_private_overrun = stop.fault_is_private_overrun,
          .is_late = stop.is_late};
}

WaveStop unpack(const Exception& packed) {
  return {.reason = kReasons[packed.reason < std::size(kReasons) ? packed.reason : 0],
          .fault_address = packed.has_address != 0 ? std::optional(packed.address) : std::nullopt,
          .fault_lanes = packed.lanes,
          .fault_is_write = packed.is_write != 0,
          .fault_is_read_only = packed.is_read_only != 0,
          .fault_is_private_overrun = packed.is_private_overrun != 0,
          .arithmetic_causes = packed.arithmetic_causes,
          .is_late = packed.is_late != 0};
}

Remarks read_remarks(const Header& header, symbols::Cursor& cursor) {
  Remarks remarks{.lane = header.lane};
  if (header.has_focus != 0) remarks.focus = header.focus;
  for (uint32_t i = 0; i < header.exceptions; ++i) {
    const auto packed = cursor.read<Exception>();
    remarks.exceptions.emplace_back(packed.wave, unpack(packed));
  }
  for (uint32_t i = 0; i < header.threads; ++i) {
    const auto thread = cursor.read<pid_t>();
    remarks.thread_names[thread] = cursor.c_string();
  }
  for (uint32_t i = 0; i < header.mappings; ++i) {
    const auto packed = cursor.read<Mapping>();
    remarks.mappings.push_back({.range = packed.range,
                                .is_readable = packed.is_readable != 0,
                                .is_writable = packed.is_writable != 0,
                                .is_executable = packed.is_executable != 0,
                                .is_shared = packed.is_shared != 0,
                                .name = std::string(cursor.c_string())});
  }
  return remarks;
}

}  // namespace

Bytes encode_remarks(const Remarks& remarks) {
  const auto count = [](const auto& list) { return static_cast<uint32_t>(list.size()); };
  Packer note;
  note.add(Header{kVersion, remarks.focus.has_value(), remarks.focus.value_or(WaveName{}),
                  remarks.lane, count(remarks.exceptions), count(remarks.thread_names),
                  count(remarks.mappings)});
  for (const auto& [wave, stop] : remarks.exceptions) note.add(pack(wave, stop));
  for (const auto& [thread, name] : remarks.thread_names) note.add(thread).add_text(name);
  for (const HostMapping& mapping : remarks.mappings) {
    note.add(Mapping{mapping.range, mapping.is_readable, mapping.is_writable, mapping.is_executable,
                     mapping.is_shared})
        .add_text(mapping.name);
  }
  return note.bytes();
}

Remarks decode_remarks(ByteView note) {
  if (const auto version = static_cast<uint32_t>(to_unsigned(note)); version != kVersion) {
    fail("it has version {}, and this release knows only version {}", version, kVersion);
  }
  try {
    symbols::Cursor cursor(note);
    return read_remarks(cursor.read<Header>(), cursor);
  } catch (const Error&) {
    fail("it ends early");
  }
}

}  // namespace wavestep::target::core
