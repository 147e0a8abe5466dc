#pragma once

#include <optional>
#include <string>

#include "values/context.h"

namespace wavestep::engine {

/// Where two samples of an array differ.
struct ElementChange {
  std::string path;  ///< To the first element that does: "[3][17]", or ".cells[9]".
  values::Value before;
  values::Value after;
  uint64_t count = 0;
};

/// What a watched expression was at one moment. Unlike a value's snapshot, it may have any size.
class Sample {
 public:
  /// Of an expression that could not be read.
  Sample() = default;
  /// Throws if `value` is in memory that cannot be read.
  Sample(const values::Value& value, values::Context& context);

  bool is_readable() const { return value_.has_value(); }
  /// Whether `value` has all of it.
  bool is_whole() const { return bytes_.size() <= values::kMaxValueSize; }
  const values::Value& value() const { return *value_; }

  bool operator==(const Sample& other) const;
  /// Nothing unless both are in memory, and first differ in an array.
  std::optional<ElementChange> elements_changed_since(const Sample& before) const;

 private:
  std::optional<values::Value> value_;
  Bytes bytes_;  ///< Of an object in memory.
};

}  // namespace wavestep::engine
