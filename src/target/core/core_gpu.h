#pragma once

#include <memory>

#include "target/core/gpu_survey.h"
#include "target/gpu.h"

namespace wavestep::target::core {

/// `is_precise` says whether waves stand at the very instructions that caused their exceptions.
std::unique_ptr<Gpu> make_gpu(GpuSurvey survey, std::shared_ptr<const CoreMemory> memory,
                              bool is_precise);

}  // namespace wavestep::target::core
