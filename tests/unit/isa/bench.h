#pragma once

#include <string>

#include "unit/isa/llvm_oracle.h"
#include "unit/isa/rig.h"

namespace wavestep::vgpu {

/// A rig that takes its programs in assembly.
class Bench : public Rig {
 public:
  using Rig::load;
  using Rig::Rig;

  /// A bar ends a line, where it has a space on both sides.
  void load(std::string text) {
    for (size_t bar = 0; (bar = text.find(" | ")) != std::string::npos;) text[bar + 1] = '\n';
    load(llvm_.assemble(text + "\ns_endpgm\n"));
  }

  RunResult run(const std::string& text) {
    load(text);
    wave.pc = kCode;
    return resume();
  }

 private:
  LlvmOracle llvm_{std::string(arch.name), wave.lane_count};
};

}  // namespace wavestep::vgpu
