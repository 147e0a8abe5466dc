#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "symbols/units.h"

namespace wavestep::symbols {

/// Finds the entries outside functions by their qualified names, and inlined calls by the name of
/// the function. It keeps a hash and an id for each, and is built by streaming over the units, so
/// only those that a lookup leads into are ever held as trees.
class NameIndex {
 public:
  enum class Kind : uint8_t { Variable, Type, Enumerator, Namespace };
  using Filter = std::function<bool(std::string_view qualified_name)>;

  explicit NameIndex(const Units& units) : units_(units) {}

  /// A definition, from `preferred` if it has one, and else by choice one with external linkage.
  Die find(Kind kind, std::string_view name, const Unit* preferred = nullptr) const;
  /// Visits every definition whose name passes.
  void for_each(Kind kind, const Filter& wanted,
                const std::function<void(Die, const std::string& name)>& visit) const;
  /// The calls of functions with that stem, and rarely of others.
  std::vector<const Unit::InlinedCall*> inlined_calls(std::string_view stem) const;

 private:
  struct Entry {
    uint32_t hash = 0;
    Kind kind = Kind::Variable;
    DieId id = 0;
  };
  struct Call {
    uint32_t hash = 0;
    const Unit::InlinedCall* call = nullptr;
  };

  std::vector<Entry> index_names() const;
  std::vector<Call> index_calls() const;

  const Units& units_;
  Lazy<std::vector<Entry>> names_;
  Lazy<std::vector<Call>> calls_;
};

}  // namespace wavestep::symbols
