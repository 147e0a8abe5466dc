#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "values/store.h"
#include "values/value.h"

namespace wavestep::values {

struct SymbolOffset {
  std::string name;  ///< Demangled: "add(int, int)", "vtable for Square".
  uint64_t offset = 0;
};

/// The debugged program as an expression sees it from one frame of one thread or lane.
///
/// Lookups give nothing for a name that they do not know, and must not need a running program: a
/// variable that has no place yet is `Value::unknown`. Members of `this` and the captures of a
/// lambda are not the context's concern; they are found through the locals `this` and `__closure`.
class Context {
 public:
  virtual ~Context() = default;

  virtual Store& store() = 0;
  /// Memory and registers. Global and generic addresses may lie in a GPU's apertures.
  virtual symbols::FrameAccess& frame() = 0;

  /// A parameter, local or static variable of the frame's function, innermost block first.
  virtual std::optional<Value> find_local(std::string_view name) = 0;
  /// A variable or enumerator outside functions, or a built-in such as `threadIdx`. Here and in
  /// the next three, `name` may be qualified and is tried in the namespaces and classes around
  /// the frame's function, unless it begins with "::".
  virtual std::optional<Value> find_global(std::string_view name) = 0;
  /// Every overload, each a value of function type at its entry.
  virtual std::vector<Value> find_functions(std::string_view name) = 0;
  virtual const Type* find_type(std::string_view name) = 0;
  virtual bool is_namespace(std::string_view name) = 0;
  /// `function::name` or `'file'::name`.
  virtual std::optional<Value> find_in(std::string_view function_or_file,
                                       std::string_view name) = 0;
  /// A register, or a variable that the debugger computes: "pc" for `$pc`, "_lane" for `$_lane`.
  virtual std::optional<Value> find_dollar(std::string_view name) = 0;

  /// The function or object that contains a global address.
  virtual std::optional<SymbolOffset> symbol_at(uint64_t address) = 0;
  virtual std::optional<uint64_t> address_of(std::string_view linkage_name) = 0;
  /// The flat pointer to a local or private address. Throws if there is none.
  virtual uint64_t generic_address(Address address) = 0;

  /// The target of a pointer that was optimised away: see `Module::locate_pointee`.
  virtual symbols::Location locate_pointee(const symbols::Piece& /*pointer*/) {
    return symbols::Location::undefined();
  }

  /// Runs a function of the program. `type` is of kind Function. The arguments have been converted
  /// to its parameters' types, `this` first, and promoted where it is variadic; one of reference
  /// type holds an address, like a pointer.
  virtual Value call(uint64_t entry, const Type* type, std::span<const Value> arguments) = 0;
  /// Global memory of the program, for a string literal or a temporary.
  virtual uint64_t allocate(uint64_t size) = 0;

  TypeFactory& types() { return store().types(); }
};

}  // namespace wavestep::values
