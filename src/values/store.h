#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "values/type_factory.h"
#include "values/value.h"

namespace wavestep::values {

/// What outlives a command: the value history, convenience variables and made-up types. All refer
/// to the types of modules, so a module that a `Context` has shown must live as long as the store.
class Store {
 public:
  using Variables = std::map<std::string, Value, std::less<>>;

  TypeFactory& types() { return types_; }

  /// Adds a snapshot to the history, and gives its number.
  size_t record(const Value& value, Context& context);
  /// `$number`.
  Value history(uint64_t number) const;
  /// `$$distance`, where `$` is at distance 0.
  Value history_back(uint64_t distance) const;

  /// Names have no `$`. One that was never set is void.
  Value variable(std::string_view name) const;
  /// Keeps a copy of the present contents, whose members and elements can be assigned to.
  void set_variable(std::string_view name, const Value& value, Context& context);
  void set_variable(std::string_view name, int64_t number);
  const Variables& variables() const { return variables_; }

 private:
  TypeFactory types_;
  std::vector<Value> history_;
  Variables variables_;
};

}  // namespace wavestep::values
