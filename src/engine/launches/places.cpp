#include "engine/launches/places.h"

#include <algorithm>

#include "engine/program/hip_headers.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

/// For code of a function that has no line. The code before it may belong to another function, such
/// as one from a header that is inlined there.
symbols::SourceLine line_near(const Image& image, const symbols::Function& function,
                              uint64_t address) {
  constexpr unsigned kFarthest = 16;
  std::optional<symbols::LineEntry> line = image.module->line_at(address - image.bias);
  for (unsigned tries = 0; line && tries < kFarthest; ++tries) {
    symbols::SourceLine source = line->source;
    for (auto* owner = image.module->innermost_function_at(line->range.begin); owner != nullptr;
         owner = owner->caller) {
      if (owner == &function && source.line != 0) return source;
      source = owner->call_site;
    }
    line = image.module->line_at(line->range.begin - 1);
  }
  return function.declared;
}

void add_places(const Program& program, uint64_t address, uint64_t inside,
                std::vector<Place>& places) {
  const Image* const image = program.image_at(inside);
  Place place{.address = address, .image = image};
  if (image == nullptr) return places.push_back(place);

  if (const auto line = image->line_at(inside); line && line->source.line != 0) {
    place.source = line->source;
    place.is_approximate = line->is_borrowed;
  }
  const symbols::ElfSymbol* const symbol = image->symbol_at(inside);
  const symbols::Scope* const scope = image->module->scope_at(inside - image->bias);
  if (scope == nullptr) {
    if (symbol != nullptr)
      place.function = symbols::demangle_without_parameters(symbol->linkage_name);
    place.is_users = !image->is_system_library() && !(symbol != nullptr && belongs_to_hip(*symbol));
    return places.push_back(place);
  }
  if (place.is_approximate) place.source = line_near(*image, *scope->function, inside);
  for (const symbols::Function* function = scope->function; function != nullptr;
       function = function->caller) {
    place.function = function->name;
    place.is_inlined = function->is_inlined();
    place.is_users = !image->is_system_library() && !belongs_to_hip(*function);
    places.push_back(place);
    place.source = function->call_site;
    place.is_approximate = false;
  }
}

}  // namespace

bool Place::is_in_installed_header() const {
  return source.file != nullptr && (source.file->path.starts_with("/usr/include/") ||
                                    source.file->path.starts_with("/opt/rocm"));
}

std::vector<Place> places_of(const Program& program, std::span<const uint64_t> return_addresses,
                             uint64_t pc) {
  std::vector<Place> places;
  if (pc != 0) add_places(program, pc, pc, places);
  for (const uint64_t address : return_addresses) {
    add_places(program, address, address - 1, places);
    if (places.back().function == "main" && places.back().image == program.executable()) break;
  }
  return places;
}

const Place& users_place(std::span<const Place> places) {
  const auto has_source = [](const Place& each) {
    return each.is_users && each.source.file != nullptr;
  };
  auto place = std::ranges::find_if(places, [&](const Place& each) {
    return has_source(each) && !each.is_in_installed_header();
  });
  if (place == places.end()) place = std::ranges::find_if(places, has_source);
  if (place == places.end()) place = std::ranges::find_if(places, &Place::is_users);
  return place != places.end() ? *place : places.front();
}

std::string position_of(const Place& place) {
  if (place.source.file != nullptr) {
    return strfmt("{}:{}", place.source.file->name, place.source.line);
  }
  if (place.image == nullptr) return strfmt("{:#x}", place.address);
  const Image& image = *place.image;
  // An offset stays the same from run to run, and can be looked up in a disassembly.
  if (const symbols::ElfSymbol* const symbol = image.symbol_at(place.address)) {
    return strfmt("{}+{:#x}", place.function, place.address - image.bias - symbol->address);
  }
  return strfmt("{}+{:#x}", image.name.substr(image.name.rfind('/') + 1),
                place.address - image.bias);
}

std::string describe_users_place(std::span<const Place> places) {
  return places.empty() ? "at an unknown place" : "at " + position_of(users_place(places));
}

std::string describe_triple(const std::array<uint32_t, 3>& position) {
  return strfmt("({},{},{})", position[0], position[1], position[2]);
}

std::string describe_site(const HipLog& log, uint64_t site) {
  const std::optional<HipLog::Site> found = log.site(site);
  if (!found) return "an unknown call";
  return strfmt("{} {}", found->function,
                describe_users_place(places_of(log.program(), found->return_addresses)));
}

std::string function_name(const Program& program, uint64_t address) {
  const Image* const image = program.image_at(address);
  const symbols::ElfSymbol* const symbol = image != nullptr ? image->symbol_at(address) : nullptr;
  return symbol != nullptr ? symbols::demangle_without_parameters(symbol->linkage_name)
                           : strfmt("{:#x}", address);
}

}  // namespace wavestep::engine
