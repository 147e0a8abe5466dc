#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "values/program.h"

// The types of libstdc++, understood by reading their memory. Nothing here calls the program,
// whose optimiser has usually inlined the functions away, and which a GPU cannot call at all.

namespace wavestep::values {

/// A view of one object's contents. It is valid as long as the `Program` that it came from.
struct Container {
  enum class Kind {
    Sequence,  ///< {1, 2}
    Numbered,  ///< {[0] = 1, [1] = 2}
    Map,       ///< {[key] = 1}
    Tuple,
    Text,
    Pointer,
    Optional,
    Variant,
    Atomic,
    Iterator,
    Array,  ///< std::array, which prints as a plain array.
  };

  struct Entry {
    Value value;
    std::optional<Value> key;
  };

  Kind kind = Kind::Sequence;
  std::string summary;  ///< "std::vector of length 3, capacity 4"
  const Type* element = nullptr;
  /// What is stored is not to be trusted: it can be huge, or disagree with the entries.
  std::optional<uint64_t> size;
  std::optional<uint64_t> capacity;
  std::optional<uint64_t> use_count;
  /// Where the elements lie, if side by side, or where a pointer or iterator leads.
  std::optional<Address> data;
  /// Set if elements can be reached by index.
  std::function<Value(uint64_t)> at;
  /// Gives the entries in turn, once. In a corrupt container they may never end.
  std::function<std::optional<Entry>()> next;
};

/// Nothing if `value` is of no such type, or is not laid out as expected. Throws if it cannot be
/// read or makes no sense, as before its constructor has run.
std::optional<Container> open_container(Program& program, const Value& value);

/// `size`, `operator[]`, `operator*` and so on. Nothing if that method is not emulated.
std::optional<Value> call_library_method(Program& program, const Value& object,
                                         std::string_view name, std::span<const Value> arguments);

}  // namespace wavestep::values
