#include "vgpu/isa/trace_cache.h"

#include <algorithm>

namespace wavestep::vgpu {
namespace {

/// A trace stays within an aligned stretch of code this long. So those that start at different
/// places end at the same ones, and long code is not translated again for each of its labels.
constexpr uint64_t kStretch = uint64_t{4} * kLongestTrace;
/// Past this many steps, 64 MB, everything is translated afresh.
constexpr size_t kMaxSteps = size_t{1} << 20;

}  // namespace

void TraceCache::forget() {
  CodeCache::State state = code_.state();
  if (state.invalidations != seen_.invalidations || is_full_) instructions_.clear();
  seen_ = std::move(state);
  translator_ = {};
  traces_.clear();
  recent_.fill(nullptr);
  steps_ = 0;
  is_full_ = false;
}

const Instruction* TraceCache::instruction_at(uint64_t address) {
  if (const auto found = instructions_.find(address); found != instructions_.end())
    return &found->second;
  std::optional<Instruction> in = code_.decode_at(address);
  if (!in) return nullptr;
  is_full_ = is_full_ || instructions_.size() > kMaxSteps;
  return &instructions_.emplace(address, *std::move(in)).first->second;
}

std::vector<Station> TraceCache::path_from(uint64_t start) {
  std::vector<Station> path;
  const auto is_on_path = [&](uint64_t address) {
    return std::ranges::any_of(
        path, [&](const Station& station) { return station.instruction->address == address; });
  };
  for (std::optional<uint64_t> pc = start; pc && *pc / kStretch == start / kStretch;) {
    const Instruction* in = instruction_at(*pc);
    if (in == nullptr || is_on_path(*pc)) break;
    path.push_back({in, has_breakpoint(*pc)});
    pc = successor_of(*in);
  }
  return path;
}

Trace* TraceCache::find_or_make(Execution& x, const TraceKey& key) {
  if (const auto found = traces_.find(key); found != traces_.end()) return &found->second;
  const std::vector<Station> path = path_from(key.pc);
  if (path.empty()) return nullptr;
  Trace trace{key, static_cast<int>(path.size()), translator_.translate(x, path)};
  steps_ += trace.steps.size();
  is_full_ = is_full_ || steps_ > kMaxSteps || translator_.is_full();
  return &traces_.emplace(key, std::move(trace)).first->second;
}

}  // namespace wavestep::vgpu
