#include "engine/provenance/race_side.h"

#include "engine/launches/origins.h"
#include "engine/launches/places.h"
#include "engine/provenance/excursion.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using target::Moment;

Hop find_access(Process& process, target::Recording& recording, const findings::Party& party,
                const target::Recording::Progress& progress) {
  target::Gpu& gpu = process.gpu();
  const target::WaveId id{party.wave};
  const Moment present = recording.present();
  recording.go_to(present);
  if (const auto wave = gpu.find_wave(id); wave && process.pc(Thread::of_wave(*wave)) == party.pc) {
    return {.moment = present, .wave = wave, .lane = party.lane};
  }
  const std::optional<findings::ValueStep> access =
      recording.last_access(id, party.pc, party.address.value(), progress);
  if (!access) return {};
  recording.go_to(Moment{access->moment});
  return {.moment = Moment{access->moment}, .wave = gpu.find_wave(id), .lane = access->lane};
}

Hop find_copy(target::Recording& recording, const findings::Party& party,
              const target::Recording::Progress& progress) {
  const uint64_t address = party.address.value().offset;
  if (party.writes) {
    const auto write =
        recording.last_write({.address = {address}, .size = 1}, recording.present(), progress);
    return write ? Hop{.moment = write->moment} : Hop{};
  }
  Hop last;
  for (const target::PastTransfer& transfer : recording.past_transfers()) {
    if (transfer.from && address - *transfer.from < transfer.size) last.moment = transfer.moment;
  }
  return last;
}

}  // namespace

Hop find_side_of_race(Process& process, target::Recording& recording, const findings::Party& party,
                      const target::Recording::Progress& progress) {
  Hop side;
  make_excursion(process, recording, [&] {
    if (!party.address) return;
    side = party.wave != 0 ? find_access(process, recording, party, progress)
                           : find_copy(recording, party, progress);
  });
  if (!side.moment) {
    fail(
        "The other side of the race is not in the recorded history. Use \"record\" before "
        "\"run\".");
  }
  if (party.wave == 0)
    side.text = party.site != 0 ? describe_site(process.origins().log(), party.site) : "a copy";
  return side;
}

}  // namespace wavestep::engine
