#include "symbols/name_index.h"

#include <span>
#include <unordered_map>

#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

using Kind = NameIndex::Kind;

/// Template arguments have many spellings, so they are left out and compared afterwards.
uint32_t extend_hash(uint32_t scope, std::string_view component) {
  return scope * 31 + static_cast<uint32_t>(std::hash<std::string_view>()(stem_of(component)));
}

/// Streams over one unit, keeping track of the namespaces and classes around each entry.
class GlobalWalk {
 public:
  struct Found {
    Kind kind;
    Die die;
    std::string_view name;
    size_t scope;
  };
  using Visit = std::function<void(const GlobalWalk&, const Found&)>;

  static void run(Die root, const Visit& visit) {
    GlobalWalk walk(visit);
    root.scan([&](Die die, unsigned depth) { walk.enter(die, depth); });
    for (const Die definition : walk.definitions_) {
      const auto declared = walk.declarations_.find(definition.origin().id());
      const size_t scope = declared == walk.declarations_.end() ? 0 : declared->second;
      walk.report(Kind::Variable, definition, definition.name(), scope);
    }
  }

  uint32_t hash_of(const Found& found) const {
    return extend_hash(scopes_[found.scope].hash, found.name);
  }

  std::string name_of(const Found& found) const {
    std::string name(found.name);
    for (size_t scope = found.scope; scope != 0; scope = scopes_[scope].parent) {
      name.insert(0, "::").insert(0, scopes_[scope].name);
    }
    return tidy_type_name(name);
  }

 private:
  struct Enclosure {
    size_t parent = 0;
    std::string_view name;
    uint32_t hash = 0;
  };
  /// What the children of an entry are in. Nothing inside a function.
  using Level = std::optional<size_t>;

  explicit GlobalWalk(const Visit& visit) : visit_(visit) {}

  void enter(Die die, unsigned depth) {
    levels_.resize(depth);
    if (depth == 0) {
      levels_.emplace_back(0);
    } else {
      levels_.push_back(levels_.back() ? examine(die, *levels_.back()) : std::nullopt);
    }
  }

  Level examine(Die die, size_t scope) {
    const Tag tag = die.tag();
    if (tag == DW_TAG_namespace) return examine_namespace(die, scope);
    if (is_named_type(tag)) return examine_type(die, scope);
    if (tag == DW_TAG_enumerator) report(Kind::Enumerator, die, die.text(DW_AT_name), scope);
    if (tag != DW_TAG_variable && tag != DW_TAG_member) return std::nullopt;

    if (die.has(DW_AT_declaration)) {
      declarations_[die.id()] = scope;
    } else if (die.has(DW_AT_specification)) {
      definitions_.push_back(die);  // Its declaration may be yet to come.
    } else if (tag == DW_TAG_variable) {
      report(Kind::Variable, die, die.name(), scope);
    }
    return std::nullopt;
  }

  Level examine_namespace(Die die, size_t scope) {
    const std::string_view name = die.text(DW_AT_name);
    report(Kind::Namespace, die, name, scope);
    return open(scope, name);
  }

  Level examine_type(Die die, size_t scope) {
    const std::string_view name =
        (die.has(DW_AT_signature) ? die.reference(DW_AT_signature) : die).name();
    if (die.has(DW_AT_declaration)) {
      declarations_[die.id()] = scope;
    } else {
      if (die.has(DW_AT_specification)) scope = declarations_[die.origin().id()];
      report(Kind::Type, die, die.tag() == DW_TAG_base_type ? tidy_type_name(name) : name, scope);
    }
    if (die.tag() == DW_TAG_typedef) return std::nullopt;
    const bool is_open = die.tag() == DW_TAG_enumeration_type && !die.has(DW_AT_enum_class);
    return is_open || name.empty() ? scope : open(scope, name);
  }

  size_t open(size_t parent, std::string_view name) {
    const uint32_t hash = scopes_[parent].hash;
    scopes_.push_back(name.empty() ? Enclosure{parent, kAnonymousNamespace, hash}
                                   : Enclosure{parent, name, extend_hash(hash, name)});
    return scopes_.size() - 1;
  }

  void report(Kind kind, Die die, std::string_view name, size_t scope) {
    if (!name.empty()) visit_(*this, {kind, die, name, scope});
  }

  const Visit& visit_;
  std::vector<Enclosure> scopes_{1};
  std::vector<Level> levels_;
  std::unordered_map<DieId, size_t> declarations_;
  std::vector<Die> definitions_;
};

std::string full_name(Die die) {
  if (die.tag() != DW_TAG_enumerator) return Units::qualified_name(die);
  const Die type = die.parent();
  const std::string scope =
      type.has(DW_AT_enum_class) ? Units::qualified_name(type) : Units::enclosing_name(type);
  return scope.empty() ? std::string(die.name()) : scope + "::" + std::string(die.name());
}

/// Lower is better.
int rank(Die die, const Unit* preferred) {
  const bool is_near = preferred != nullptr && die.root().id() == preferred->root().id();
  if (die.tag() != DW_TAG_variable) return is_near ? 0 : 1;
  const bool is_external = static_cast<bool>(die.holder_of(DW_AT_external));
  const bool has_value = die.has(DW_AT_location) || die.has(DW_AT_const_value);
  if (is_near && (has_value || !is_external)) return 0;
  return (has_value ? 1 : 3) + (is_external ? 0 : 1);
}

}  // namespace

std::vector<NameIndex::Entry> NameIndex::index_names() const {
  std::vector<Entry> entries;
  for (const Unit& unit : units_.all()) {
    GlobalWalk::run(unit.root(), [&](const GlobalWalk& walk, const GlobalWalk::Found& found) {
      entries.push_back({walk.hash_of(found), found.kind, found.die.id()});
    });
  }
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.hash, entry.id); });
  return entries;
}

Die NameIndex::find(Kind kind, std::string_view name, const Unit* preferred) const {
  const std::string wanted = canonical_name(name);
  std::vector<std::string_view> components = split_name(wanted).components;
  // Only the name of a base type has a space outside its template arguments.
  const bool is_words = stem_of(wanted).find(' ') != std::string_view::npos || wanted == "unsigned";
  const std::string words = wanted == "unsigned" ? "unsigned int" : wanted;
  if (is_words) components = {words};
  uint32_t hash = 0;
  for (const std::string_view component : components) hash = extend_hash(hash, component);
  const std::string last = canonical_name(components.back());

  Die best;
  const auto& entries = names_.get([&] { return index_names(); });
  for (const Entry& entry : std::ranges::equal_range(entries, hash, {}, &Entry::hash)) {
    if (entry.kind != kind) continue;
    const Die die = units_.find(entry.id);
    if (best && rank(die, preferred) >= rank(best, preferred)) continue;
    // The entry's own name is tried first, because its scopes cost the tree of its unit.
    if (canonical_name(die.name()) == last && canonical_name(full_name(die)) == wanted) best = die;
  }
  return best;
}

void NameIndex::for_each(Kind kind, const Filter& wanted,
                         const std::function<void(Die, const std::string&)>& visit) const {
  for (const Unit& unit : units_.all()) {
    GlobalWalk::run(unit.root(), [&](const GlobalWalk& walk, const GlobalWalk::Found& found) {
      if (found.kind != kind) return;
      const std::string name = walk.name_of(found);
      if (wanted(name)) visit(found.die, name);
    });
  }
}

std::vector<NameIndex::Call> NameIndex::index_calls() const {
  std::vector<Call> calls;
  for (const Unit& unit : units_.all()) {
    for (const Unit::InlinedCall& call : unit.inlined_calls()) {
      std::string_view name = units_.find(call.id).name();
      if (name.starts_with(kLaunchStubPrefix)) name.remove_prefix(kLaunchStubPrefix.size());
      calls.push_back({extend_hash(0, name), &call});
    }
  }
  return calls;
}

std::vector<const Unit::InlinedCall*> NameIndex::inlined_calls(std::string_view stem) const {
  const uint32_t hash = extend_hash(0, stem);
  std::vector<const Unit::InlinedCall*> found;
  for (const Call& call : calls_.get([&] { return index_calls(); })) {
    if (call.hash == hash) found.push_back(call.call);
  }
  return found;
}

}  // namespace wavestep::symbols
