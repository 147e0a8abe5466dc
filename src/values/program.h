#pragma once

#include <span>

#include "values/context.h"
#include "values/number.h"
#include "values/value.h"

namespace wavestep::values {

/// The debugged program during one evaluation: the primitive steps that everything else in this
/// layer is made of. Every write and call goes through here, and so does every read that decides
/// something, which is what lets the same code work out only types.
class Program {
 public:
  enum class Mode {
    Full,
    /// Nothing is written or called, and what cannot be read is taken to be 1.
    TypesOnly,
  };

  explicit Program(Context& context, Mode mode = Mode::Full) : context_(context), mode_(mode) {}

  Context& context() { return context_; }
  TypeFactory& types() { return context_.types(); }
  bool types_only() const { return mode_ == Mode::TypesOnly; }

  /// The contents of a scalar or a reference.
  Number number(const Value& value);
  /// The 64-bit word at an address.
  uint64_t word_at(Address address);
  /// Of an integral value, or of a reference to one.
  int64_t integer(const Value& value);
  bool truth(const Value& value);

  /// What a reference refers to; any other value itself. A type that was only declared is
  /// replaced by its definition, if there is one.
  Value referent(const Value& value);
  /// The referent, with arrays and functions turned into pointers.
  Value decayed(const Value& value);
  /// Where a pointer or reference leads.
  Address target_of(const Value& pointer);
  /// What a pointer or reference leads to. An optimised-out pointer has an optimised-out target.
  Value pointee(const Value& pointer);
  Value pointer_to(const Type* type, Address address);
  Value address_of(const Value& value);
  /// The value itself if it lies in memory, or else a copy of it in the program.
  Value in_memory(const Value& value);

  /// `source` has the type of `target`. Gives what `target` holds afterwards.
  Value store(const Value& target, const Value& source);
  Value call(Address entry, const Type* type, std::span<const Value> arguments);

 private:
  Context& context_;
  Mode mode_;
};

inline Value boolean(bool truth) { return Value::integer(builtin_type(Builtin::Bool), truth); }

inline Value size_value(uint64_t size) {
  return Value::integer(builtin_type(Builtin::UnsignedLong), static_cast<int64_t>(size));
}

/// `array[index]` without any check. `array` may be anything that begins with such elements.
Value element_at(const Value& array, const Type* element, uint64_t index);

}  // namespace wavestep::values
