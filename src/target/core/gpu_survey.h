#pragma once

#include <string>
#include <vector>

#include "context_save/reader.h"
#include "target/core/core_memory.h"
#include "target/core_state.h"
#include "target/gpu_objects.h"

namespace wavestep::target::core {

struct SurveyedWave {
  Wave wave;
  context_save::Family family{};
  context_save::SavedWave saved;
  AddressRange private_memory;
};

/// All that was on a process's GPUs. Each thing's id is its place in its list, counting from 1.
struct GpuSurvey {
  std::vector<Agent> agents;
  std::vector<Queue> queues;
  std::vector<Dispatch> dispatches;
  std::vector<SurveyedWave> waves;
  std::vector<std::string> problems;  ///< Sentences.
};

/// Rebuilds it from the queues' context-save areas and packets.
GpuSurvey survey_gpus(const CoreState& state, const CoreMemory& memory);

}  // namespace wavestep::target::core
