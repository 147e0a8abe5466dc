#include "engine/check/narration.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "engine/check/shared_objects.h"
#include "engine/launches/places.h"
#include "engine/launches/regions.h"
#include "support/counting.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using findings::Finding;
using findings::Kind;
using findings::Object;
using findings::Party;

Spot spot_of(const Place& place) {
  Spot spot{.function = place.function, .position = position_of(place)};
  if (place.source.file != nullptr) {
    spot.path = place.source.file->path;
    spot.line = place.source.line;
    spot.is_approximate = place.is_approximate;
  }
  return spot;
}

Spot users_spot(std::span<const Place> places) {
  return places.empty() ? Spot{.position = "an unknown place"} : spot_of(users_place(places));
}

/// Without lines, the instructions of one function cannot be told to be different bugs.
std::string identity_of(const Spot& spot) {
  if (!spot.path.empty()) return strfmt("{}:{}", spot.path, spot.line);
  return spot.function.empty() ? spot.position : spot.function;
}

std::string capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string describe_work_item(const Party& party) {
  std::string text;
  if (party.block) text += ", block " + describe_triple(*party.block);
  if (party.thread) text += ", thread " + describe_triple(*party.thread);
  return text;
}

class Narrator {
 public:
  Narrator(Origins& origins, const Finding& finding)
      : origins_(origins), log_(origins.log()), finding_(finding), object_(find_object()) {}

  Narration narrate() && {
    const Actor culprit = identify(finding_.culprit);
    report_ = {.kind = finding_.kind, .what = with_memory(finding_.what), .spot = culprit.spot};
    report_.parties.push_back(finding_.culprit);
    note_address();
    note_culprit(culprit);
    std::multiset<std::string> places{identity_of(culprit.spot)};
    std::vector<std::string> accesses{name_access(finding_.culprit, culprit)};
    for (const Party& party : finding_.others) {
      const Actor other = identify(party);
      accesses.push_back(name_access(party, other));
      report_.parties.push_back(party);
      note_other(party, other, culprit);
      places.insert(identity_of(other.spot));
    }
    if (object_) {
      note_call("Allocated", object_->allocated_at);
      note_call("Freed", object_->freed_at);
    }
    note_launch("Launched", culprit);
    for (const std::string& text : finding_.notes) report_.notes.push_back({with_memory(text)});
    note_approximate_lines();
    std::string identity = strfmt("{} {}", name_of(finding_.kind), tell_apart(culprit, places));
    return {std::move(report_), std::move(identity), std::move(accesses)};
  }

 private:
  /// A party with its names.
  struct Actor {
    Spot spot;
    std::vector<Spot> stack;  ///< Empty for a call of the host's.
    std::string name;         ///< "kernel scale, block (0,0,0), thread (1,0,0)" or "hipMemcpy"
    uint64_t site = 0;
    std::optional<std::string> graph_node;
  };

  std::string name_access(const Party& party, const Actor& actor) const {
    const Object object = object_.value_or(Object());
    if (!object.variable.empty()) return strfmt("{} {}", object.variable, party.kernel_entry);
    return strfmt("{} {}", identity_of(actor.spot), object.allocated_at);
  }

  Actor identify(const Party& party) {
    Actor actor{.site = party.site};
    if (party.ring != 0) {
      const Origin origin = origins_.of_packet(party.ring, party.packet);
      if (origin.call) actor.site = origin.call->site;
      actor.graph_node = describe_graph_node(log_, origin);
    }
    const Image* const image = log_.program().image_at(party.pc);
    if (party.pc == 0 || (image != nullptr && image->belongs_to_runtime())) {
      const std::optional<Origin> mover = moving_node(party);
      if (mover) actor.graph_node = describe_graph_node(log_, *mover);
      const std::optional<HipLog::Site> site =
          log_.site(mover ? (*mover->graph)[*mover->node].made_at : actor.site);
      actor.name = site ? site->function : "the runtime";
      actor.spot = site ? spot_at(*site) : users_spot({});
      return actor;
    }
    const std::vector<Place> places = places_of(log_.program(), party.return_addresses, party.pc);
    actor.spot = users_spot(places);
    std::ranges::transform(places, std::back_inserter(actor.stack), spot_of);
    actor.name = party.kernel_entry != 0
                     ? "kernel " + function_name(log_.program(), party.kernel_entry)
                     : actor.stack.back().function;
    actor.name += describe_work_item(party);
    return actor;
  }

  /// The copy or fill of a graph's that the party is, if only one of them has the address.
  std::optional<Origin> moving_node(const Party& party) {
    const std::optional<wire::Call> call = party.call != 0 ? log_.call(party.call) : std::nullopt;
    const GraphLaunch* const launch = call ? origins_.launch_by(*call) : nullptr;
    if (launch == nullptr || !finding_.address) return std::nullopt;
    Origin origin{.call = call, .graph = launch->graph(), .launch = call->launch};
    for (NodeNumber number = 1; number <= origin.graph->size(); ++number) {
      const GraphNode& node = (*origin.graph)[number];
      const bool does_that =
          node.kind == wire::NodeKind::Copy || (node.kind == wire::NodeKind::Fill && party.writes);
      const uint64_t start = party.writes ? node.parameters.subject : node.parameters.source;
      if (does_that && node.made_at != 0 && finding_.address->offset - start < node.parameters.size)
        origin.candidates.push_back(number);
    }
    if (origin.candidates.size() != 1) return std::nullopt;
    origin.node = origin.candidates.front();
    return origin;
  }

  Spot spot_at(const HipLog::Site& site) const {
    return users_spot(places_of(log_.program(), site.return_addresses));
  }

  std::optional<Object> find_object() const {
    if (finding_.object || !finding_.address) return finding_.object;
    const auto [offset, space] = *finding_.address;
    if (space == AddressSpace::Local) {
      for (Object& object : shared_objects(log_.program(), finding_.culprit.kernel_entry)) {
        if (object.range.contains(offset)) return std::move(object);
      }
    } else if (space == AddressSpace::Global) {
      const std::optional<Region> region = nearest_region(log_, offset);
      if (region && region->range.contains(offset)) {
        return Object{region->range, region->variable, region->allocation.site,
                      region->allocation.freed_at};
      }
    }
    return std::nullopt;
  }

  AddressSpace space() const { return finding_.address.value_or(Address{}).space; }

  std::string_view space_name() const {
    if (space() == AddressSpace::Global) return "global";
    return space() == AddressSpace::Local ? "shared" : "private";
  }

  std::string with_memory(std::string text) const {
    const size_t at = text.find(Finding::kMemory);
    if (at == std::string::npos) return text;
    std::string name = strfmt("{} memory", space_name());
    if (object_ && !object_->variable.empty()) {
      name = strfmt("`{}'", object_->variable);
    } else if (object_ && space() == AddressSpace::Global) {
      name = strfmt("an allocation of {}", count_bytes(object_->range.size()));
    }
    return text.replace(at, Finding::kMemory.size(), name);
  }

  std::string title_of(const Object& object) const {
    if (space() == AddressSpace::Global) {
      return Region{object.range, object.variable, {.freed_at = object.freed_at}}.title();
    }
    if (object.variable.empty()) {
      return strfmt("the {} bytes of {} memory", object.range.size(), space_name());
    }
    return strfmt("the {}-byte {} variable `{}'", object.range.size(), space_name(),
                  object.variable);
  }

  void note_address() {
    if (!finding_.address) return;
    const std::string address = to_string(*finding_.address);
    report_.notes.push_back(
        {object_
             ? strfmt("Address {} is {}.", address,
                      describe_offset(object_->range, finding_.address->offset, title_of(*object_)))
             : strfmt("The address is {}.", address)});
  }

  void note_culprit(const Actor& culprit) {
    if (culprit.stack.empty()) {
      report_.notes.push_back({strfmt("In {} at {}.", culprit.name, culprit.spot.position)});
    } else {
      report_.notes.push_back({.text = strfmt("In {}.", culprit.name), .stack = culprit.stack});
    }
  }

  void note_other(const Party& party, const Actor& other, const Actor& culprit) {
    if (finding_.kind == Kind::Uninitialized && other.spot.position == culprit.spot.position)
      return;
    // A stack of one frame would only repeat the sentence.
    const bool has_stack = other.stack.size() > 1;
    report_.notes.push_back({strfmt("{} at {}, in {}.", capitalized(with_memory(party.deed)),
                                    other.spot.position, other.name),
                             other.spot, has_stack ? other.stack : std::vector<Spot>(), true});
    if (other.site != culprit.site || other.graph_node != culprit.graph_node) {
      note_launch("That was launched", other);
    }
  }

  void note_launch(std::string_view verb, const Actor& actor) {
    if (!actor.stack.empty()) note_call(verb, actor.site);
    if (actor.graph_node) report_.notes.push_back({*actor.graph_node + "."});
  }

  void note_call(std::string_view verb, uint64_t site) {
    if (const std::optional<HipLog::Site> found = log_.site(site)) {
      report_.notes.push_back(
          {strfmt("{} by {}.", verb, describe_site(log_, site)), spot_at(*found)});
    }
  }

  void note_approximate_lines() {
    std::set<std::string> positions;
    if (report_.spot.is_approximate) positions.insert(report_.spot.position);
    for (const Report::Note& note : report_.notes) {
      if (note.is_of_party && note.spot->is_approximate) positions.insert(note.spot->position);
    }
    for (const std::string& position : positions) {
      report_.notes.push_back(
          {strfmt("The optimiser has left the instruction no line of its own; {} is only near it.",
                  position)});
    }
  }

  std::string tell_apart(const Actor& culprit, const std::multiset<std::string>& places) const {
    switch (finding_.kind) {
      // The bug is the early free, however many lines go on to use the memory.
      case Kind::UseAfterFree:
        if (const auto site = log_.site(object_ ? object_->freed_at : 0)) {
          return spot_at(*site).position;
        }
        break;
      case Kind::StackOverflow: return function_name(log_.program(), finding_.culprit.kernel_entry);
      case Kind::Race:
      case Kind::Barrier: return join(places, " ");
      default: break;
    }
    return identity_of(culprit.spot);
  }

  Origins& origins_;
  const HipLog& log_;
  const Finding& finding_;
  const std::optional<Object> object_;
  Report report_;
};

}  // namespace

Narration narrate(Origins& origins, const Finding& finding) {
  return Narrator(origins, finding).narrate();
}

}  // namespace wavestep::engine
