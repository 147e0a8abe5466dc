// Any bytes, as the code of a wave of any target, in a random state. The first two choose those.

#include "unit/isa/scramble.h"

using namespace wavestep;
using namespace wavestep::vgpu;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  const auto& [target, lanes] = kKindsOfWave[data[0] % std::size(kKindsOfWave)];
  std::mt19937_64 random(data[0] << 8 | data[1]);
  const ByteView code = std::as_bytes(std::span(data, size)).subspan(2);

  Rig rig(target, lanes);
  rig.load(code);
  scramble_registers(rig, random);
  // Runs start everywhere, since most end early.
  for (size_t offset = 0; offset < code.size(); offset += 4) {
    rig.wave.pc = Rig::kCode + offset;
    scramble_controls(rig.wave, random);
    rig.resume(random() % 8 == 0 ? 100 : 1);
  }
  return 0;
}
