#include "target/core_state.h"

#include "support/error.h"

namespace wavestep::target {
namespace {

constexpr uint64_t kVersion = 1;

/// The runtime's entry, the devices' and the queues' follow. Each kernel has its own sizes for
/// them.
struct Header {
  uint64_t version;
  kfd_ioctl_get_version_args driver_version;
  uint64_t runtime_size;
  uint32_t devices, device_size;
  uint32_t queues, queue_size;
};
static_assert(sizeof(Header) == 40);

template <class Entry>
std::vector<Entry> take(ByteView& note, uint64_t count, uint64_t size) {
  if (count != 0 && (size == 0 || size % sizeof(uint64_t) != 0 || size > note.size() / count)) {
    fail("its sizes are impossible");
  }
  std::vector<Entry> entries(count);
  for (Entry& entry : entries) {
    std::ranges::copy(note.first(std::min(size, sizeof entry)), writable_bytes_of(entry).begin());
    note = note.subspan(size);
  }
  return entries;
}

}  // namespace

std::string processor_of_version(uint32_t version) {
  return strfmt("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
}

Bytes encode_core_state(const CoreState& state) {
  Bytes note =
      to_bytes(Header{kVersion, state.driver_version, sizeof state.runtime,
                      static_cast<uint32_t>(state.devices.size()), sizeof(wire::DeviceEntry),
                      static_cast<uint32_t>(state.queues.size()), sizeof(wire::QueueEntry)});
  for (const ByteView part : {bytes_of(state.runtime), std::as_bytes(std::span(state.devices)),
                              std::as_bytes(std::span(state.queues))}) {
    std::ranges::copy(part, std::back_inserter(note));
  }
  return note;
}

CoreState decode_core_state(ByteView note) {
  const Header header = take<Header>(note, 1, sizeof(Header)).front();
  if (header.version != kVersion) {
    fail("it has version {}, and Wavestep knows only version {}", header.version, kVersion);
  }
  return {.driver_version = header.driver_version,
          .runtime = take<wire::RuntimeInfo>(note, 1, header.runtime_size).front(),
          .devices = take<wire::DeviceEntry>(note, header.devices, header.device_size),
          .queues = take<wire::QueueEntry>(note, header.queues, header.queue_size)};
}

}  // namespace wavestep::target
