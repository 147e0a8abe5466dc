#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "symbols/type.h"

// Everything here is owned by a Module, keeps its address, and speaks in file addresses.

namespace wavestep::symbols {

struct Function;
struct Scope;
class Unit;

struct SourceFile {
  std::string name;       ///< As the compiler was given it, which is how GDB shows it.
  std::string path;       ///< Joined to the directory of compilation, without "." and "..".
  std::string directory;  ///< The directory of compilation.
  std::optional<std::array<uint8_t, 16>> md5;  ///< Of the text that was compiled.
};

struct SourceLine {
  const SourceFile* file = nullptr;  ///< Null if unknown.
  unsigned line = 0;

  bool operator==(const SourceLine&) const = default;
};

/// DWARF expressions, each valid over a range of code. Only `Module` interprets them.
struct LocationList {
  struct Entry {
    AddressRange range;
    Bytes expression;
  };
  std::vector<Entry> entries;
  Bytes otherwise;  ///< Valid wherever no entry is. Empty means optimised out.

  ByteView at(uint64_t address) const;
};

struct Variable {
  std::string name;
  std::string qualified_name;  ///< The same as `name` inside a function.
  std::string linkage_name;    ///< Often empty.
  const Type* type = nullptr;
  SourceLine declared;
  bool is_parameter = false;
  bool is_artificial = false;  ///< `this`, or something that the compiler made up.
  bool is_external = false;
  const Scope* scope = nullptr;  ///< Null outside functions.

  // For `Module::locate`.
  LocationList location;
  std::optional<Bytes> constant;
  uint64_t id = 0;
  bool is_dynamic_shared = false;  ///< `extern __shared__`, an array of unknown length.
  const Unit* unit = nullptr;
};

/// `using namespace TARGET`; with a name, `using TARGET` or `namespace NAME = TARGET`.
struct Import {
  std::string target;
  std::string name;
};

/// A function's body or a block within it.
struct Scope {
  const Scope* parent = nullptr;       ///< For the body of an inlined call, the scope of the call.
  const Function* function = nullptr;  ///< The innermost, which may be an inlined copy.
  std::vector<AddressRange> ranges;
  std::vector<const Variable*> variables;  ///< Parameters too, in the order of declaration.
  std::vector<Import> imports;
  std::vector<const Scope*> children;

  bool contains(uint64_t address) const;
};

/// One copy of a function's code: out of line, or inlined at one call.
struct Function {
  std::string name;  ///< With scopes and template arguments, without parameters: "ns::f<int>".
  std::string linkage_name;    ///< Empty for C functions.
  std::string signature;       ///< "ns::f<int>(int, char*)", or just the name for C functions.
  std::string enclosing_name;  ///< Its namespace or class: "ns".
  const Type* enclosing_class = nullptr;
  const Type* type = nullptr;
  SourceLine declared;
  uint64_t entry = 0;
  const Scope* body = nullptr;
  bool is_external = false;
  bool is_optimized = false;
  bool is_kernel = false;
  bool is_launch_stub = false;  ///< The host function that HIP generates to launch a kernel.

  /// For an inlined copy: the function that it was inlined into, and the line of the call.
  const Function* caller = nullptr;
  SourceLine call_site;

  // For `Module::locate`.
  LocationList frame_base;
  const Unit* unit = nullptr;

  bool is_inlined() const { return caller != nullptr; }
  /// The function that owns the stack frame.
  const Function* outermost() const;
};

}  // namespace wavestep::symbols
