#include "engine/inspect/rejoin.h"

#include "engine/program/hip_headers.h"

namespace wavestep::engine {
namespace {

/// The compiler's own mask handling has no line, so this is the first statement that follows it.
std::optional<symbols::SourceLine> first_statement(const Program& program,
                                                   const std::vector<uint64_t>& path) {
  for (const uint64_t pc : path) {
    const Image* image = program.image_at(pc);
    const std::optional<symbols::LineEntry> line =
        image != nullptr ? image->line_at(pc) : std::nullopt;
    const symbols::Scope* scope = line ? image->module->scope_at(pc - image->bias) : nullptr;
    if (scope == nullptr || !line->is_statement) continue;

    symbols::SourceLine source = line->source;
    const symbols::Function* function = scope->function;
    for (; function->is_inlined() && belongs_to_hip(*function); function = function->caller) {
      source = function->call_site;
    }
    if (source.file != nullptr && source.line != 0) return source;
  }
  return std::nullopt;
}

}  // namespace

std::map<unsigned, symbols::SourceLine> rejoin_lines(Process& process, const target::Wave& wave,
                                                     LaneMask lanes) {
  std::map<unsigned, symbols::SourceLine> lines;
  target::LaneForecast* const forecast = process.gpu().lane_forecast();
  if (forecast == nullptr || lanes == 0) return lines;
  for (const auto& [lane, path] : forecast->rejoin_paths(wave.id, lanes)) {
    if (const auto line = first_statement(process.program(), path)) lines.emplace(lane, *line);
  }
  return lines;
}

}  // namespace wavestep::engine
