#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "support/error.h"
#include "target/code_object_list.h"
#include "target/core/core.h"
#include "target/core/core_gpu.h"
#include "target/core/core_host.h"
#include "target/core/core_pair.h"
#include "target/core/mapped_files.h"

namespace wavestep::target {
namespace core {
namespace {

std::optional<WaveStopReason> exception_for(context_save::StopCause cause) {
  using enum context_save::StopCause;
  switch (cause) {
    case MemoryViolation: return WaveStopReason::MemoryFault;
    case ApertureViolation: return WaveStopReason::ApertureViolation;
    case IllegalInstruction: return WaveStopReason::IllegalInstruction;
    case Arithmetic: return WaveStopReason::ArithmeticException;
    case Abort: return WaveStopReason::Abort;
    case OtherTrap: return WaveStopReason::OtherTrap;
    default: return std::nullopt;
  }
}

Remarks remarks_in(const CoreFile& file, Core& core) try {
  const std::optional<ByteView> note = file.find_note(kRemarksNote);
  return note ? decode_remarks(*note) : Remarks{};
} catch (const Error& error) {
  core.warnings.push_back(
      strfmt("Wavestep's own note in {} is corrupt or unknown: {}.", file.path(), error.what()));
  return {};
}

GpuSurvey gpus_in(const CoreFile& file, const CoreMemory& memory, Core& core) try {
  const std::optional<ByteView> note = file.find_note(kGpuStateNote);
  if (!note) return {};
  const CoreState state = decode_core_state(*note);
  GpuSurvey survey = survey_gpus(state, memory);
  std::ranges::copy(survey.problems, std::back_inserter(core.warnings));
  const auto listed =
      read_code_objects([&](uint64_t address, ByteSpan out) { return memory.read(address, out); },
                        state.runtime.r_debug);
  if (listed) core.code_objects = *listed;
  if (core.code_objects.empty() && !survey.waves.empty()) {
    core.warnings.emplace_back(
        "The runtime's list of GPU code cannot be read, so kernels have no names.");
  }
  return survey;
} catch (const Error& error) {
  core.warnings.push_back(
      strfmt("The GPU state in {} is corrupt or unknown: {}. Only the host can be shown.",
             file.path(), error.what()));
  return {};
}

/// Finds the waves that have exceptions, and the one to show first.
void read_stops(const GpuSurvey& survey, const Remarks& remarks, Core& core) {
  const std::map<WaveName, WaveStop> described(remarks.exceptions.begin(),
                                               remarks.exceptions.end());
  for (const SurveyedWave& surveyed : survey.waves) {
    const Wave& wave = surveyed.wave;
    const WaveName name =
        WaveName::of(wave, survey.dispatches[static_cast<size_t>(wave.dispatch) - 1]);
    if (name == remarks.focus)
      core.focus = {.wave = wave.id, .lane = remarks.lane % wave.lane_count};
    if (const auto stop = described.find(name); stop != described.end()) {
      core.exceptions.push_back(stop->second);
      core.exceptions.back().wave = wave.id;
      core.exceptions.back().fault_lanes &= first_lanes(wave.lane_count);
    } else if (const auto reason = exception_for(surveyed.saved.cause)) {
      const context_save::Registers& registers = surveyed.saved.registers;
      core.exceptions.push_back(
          {.wave = wave.id,
           .reason = *reason,
           .arithmetic_causes = registers.trap_status & context_save::kTrapArithmetic &
                                registers.mode >> context_save::kModeFirstTrap,
           .is_late = true});
    }
  }
}

}  // namespace
}  // namespace core

bool is_core_file(const std::string& path) try {
  Elf64_Ehdr header{};
  core::read_at(core::open_regular_file(path).get(), 0, writable_bytes_of(header));
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_CORE;
} catch (const Error&) {
  return false;
}

Core open_core(const std::vector<std::string>& paths, const std::string& program) {
  Core opened;
  core::CorePair pair = core::open_pair(paths, opened.warnings);
  const auto memory = std::make_shared<core::CoreMemory>();
  if (pair.gpu) memory->add_core(pair.gpu);
  memory->add_core(pair.host);

  const auto files = std::make_shared<core::MappedFiles>(pair.notes, program, *memory);
  try {
    opened.images = files->images(*pair.host, *memory, opened.warnings);
  } catch (const Error& error) {
    opened.warnings.push_back(
        strfmt("The core file {} is incomplete: {}.", pair.host->path(), error.what()));
  }
  opened.find_file = [files](const std::string& path) { return files->find(path); };

  core::Remarks remarks = core::remarks_in(*pair.host, opened);
  core::GpuSurvey survey = core::gpus_in(pair.gpu ? *pair.gpu : *pair.host, *memory, opened);
  core::read_stops(survey, remarks, opened);
  opened.focus.thread = pair.notes.threads.front().id;
  opened.signal = pair.notes.threads.front().signal;
  opened.command_line = pair.notes.command_line;
  opened.gpu = make_gpu(std::move(survey), memory,
                        std::ranges::none_of(opened.exceptions, &WaveStop::is_late));
  opened.host = make_host(std::move(pair.notes), std::move(remarks), files->program(), memory);
  return opened;
}

}  // namespace wavestep::target
