#include "engine/check/access_source.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace wavestep::engine {
namespace {

using Atomicity = findings::AccessSource::Atomicity;

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

/// A function of the user's may have any name, and often has this one because it lacks an atomic.
bool is_atomic_function(const Place& place) {
  const std::string_view name =
      std::string_view(place.function).substr(0, place.function.find('<'));
  const bool is_library =
      !place.is_users ||
      (place.source.file != nullptr ? place.is_in_installed_header()
                                    : name.starts_with("atomic") || name.starts_with("__"));
  return is_library && mentions_any(name, {"atomic", "Atomic"});
}

/// Lines around one, without their comments. Empty if the file is not there.
std::string text_around(symbols::SourceLine source, unsigned before, unsigned after) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source.file->path, ignored)) return {};
  std::ifstream file(source.file->path);
  std::string text, line;
  for (unsigned number = 1; number <= source.line + after && std::getline(file, line); ++number) {
    if (number + before >= source.line) text += line.substr(0, line.find("//")) + '\n';
  }
  return text;
}

bool is_near_exchange(std::span<const Place> places) {
  constexpr unsigned kBefore = 2, kAfter = 6;
  const symbols::SourceLine line = users_place(places).source;
  // In a header but in no function of it, an instruction has no line of its own.
  return line.file == nullptr || mentions_any(line.file->path, {"/include/hip/"}) ||
         mentions_any(text_around(line, kBefore, kAfter), {"atomicExch"});
}

}  // namespace

findings::AccessSource source_of_access(std::span<const Place> places) {
  if (places.empty()) return {};
  const symbols::SourceLine line = places.front().source;
  findings::AccessSource source{.is_known = line.file != nullptr};
  for (const Place& place : places) {
    if (!is_atomic_function(place)) break;
    if (mentions_any(place.function, {"Add", "Sub", "Min", "Max", "Inc", "Dec"})) {
      return {source.is_known, Atomicity::Arithmetic};
    }
    source.atomicity = Atomicity::Movement;
  }
  // Builtins such as __hip_atomic_load have no frame.
  if (source.atomicity == Atomicity::None && source.is_known &&
      mentions_any(text_around(line, 0, 0), {"_atomic_load", "_atomic_store", "_atomic_exchange",
                                             "_atomic_fetch_", "__sync_"})) {
    source.atomicity = Atomicity::Movement;
  }
  source.is_near_exchange = source.is_known && is_near_exchange(places);
  return source;
}

}  // namespace wavestep::engine
