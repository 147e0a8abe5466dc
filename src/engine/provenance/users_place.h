#pragma once

#include <optional>
#include <string>

#include "engine/launches/places.h"
#include "findings/value_facts.h"

namespace wavestep::engine {

/// A place in GPU code as the user sees it: a line, and perhaps a library routine called there.
class UsersPlace {
 public:
  UsersPlace(const Program& program, const findings::CodePlace& place);

  /// Without one, the user's code cannot be told from a routine that is inlined in it.
  bool has_line() const { return place_.source.file != nullptr; }
  const std::string& function() const { return place_.function; }
  std::string position() const { return position_of(place_); }
  /// "sqrtf". Empty in the user's own code.
  const std::string& routine() const { return routine_; }
  bool shares_routine_with(const UsersPlace& other) const;
  /// Whether it is in the user's own code, and past what saves registers on entry.
  bool is_statement() const;

 private:
  Place place_;
  std::string routine_;
};

}  // namespace wavestep::engine
