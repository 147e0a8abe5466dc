#pragma once

#include <unordered_map>

#include "symbols/name_index.h"
#include "symbols/type.h"

namespace wavestep::symbols {

/// Makes and owns the `Type` of each entry.
class TypeReader {
 public:
  explicit TypeReader(const NameIndex& index) : index_(index) {}

  /// Never null. A subprogram gives its function type.
  const Type* read(Die die);
  /// What DW_AT_type refers to, or void.
  const Type* type_of(Die die);
  /// `ELEMENT[]`, with the element spelled as in the source of `function`. Null if it is unknown.
  const Type* unbounded_array_of(std::string_view element, Die function);

  using LengthReader = std::function<std::optional<uint64_t>(Die subrange)>;
  /// The type with a length for each of its variable-length arrays. Null if it has none, or if
  /// `length_of` does not know one.
  const Type* with_lengths(Die die, const LengthReader& length_of);

 private:
  const Type* find_named(const std::string& name, Die function);
  const Type* make(Die die);
  const Type* make_pointer(TypeKind kind, Die die);
  const Type* make_array(Die die);
  const Type* make_function(Die die);
  const Type* make_enum(Die die);
  const Type* make_record(TypeKind kind, Die die);
  const Type* make_error(const char* what);
  void add_parameters(Die list, TypeHead& function);

  TypeBody read_body(Die die);
  Member read_member(Die die, Access access);
  Method read_method(Die die, Access access);
  void add_template_argument(Die die, TypeBody& body);

  const NameIndex& index_;
  TypeArena arena_;
  std::unordered_map<DieId, const Type*> types_;  ///< Null while it is being made.
  unsigned depth_ = 0;
};

/// The bytes of DW_AT_const_value, as an object of the type.
std::optional<Bytes> read_constant(Die die, const Type& type);

}  // namespace wavestep::symbols
