#include "engine/provenance/users_place.h"

#include <vector>

namespace wavestep::engine {

UsersPlace::UsersPlace(const Program& program, const findings::CodePlace& place) {
  const std::vector<Place> places = places_of(program, place.return_addresses, place.pc);
  const Place* const users = &users_place(places);
  place_ = *users;
  if (users == places.data()) return;
  constexpr std::string_view kNoScope = "(anonymous namespace)::";
  routine_ = (users - 1)->function;
  if (routine_.starts_with(kNoScope)) routine_.erase(0, kNoScope.size());
}

bool UsersPlace::shares_routine_with(const UsersPlace& other) const {
  return !routine_.empty() && routine_ == other.routine_ && position() == other.position();
}

bool UsersPlace::is_statement() const {
  if (!has_line() || !routine_.empty()) return false;
  const Image& image = *place_.image;
  const symbols::ElfSymbol* const symbol = image.symbol_at(place_.address);
  return symbol == nullptr ||
         place_.address - image.bias >= image.module->skip_prologue(symbol->address);
}

}  // namespace wavestep::engine
