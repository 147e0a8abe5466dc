#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/image.h"
#include "symbols/location.h"
#include "symbols/scope.h"
#include "symbols/type.h"

namespace wavestep::symbols {

/// What the line table says about an address.
struct LineEntry {
  SourceLine source;   ///< As in GDB, code with line 0 counts towards the line before it.
  AddressRange range;  ///< The run of adjacent rows that have this line.
  /// The address is where a row begins that the compiler recommends for stopping.
  bool is_statement = false;
  /// The row for the address has line 0, as code that was merged from several lines does.
  bool is_borrowed = false;
};

/// A place for a breakpoint.
struct CodeSite {
  uint64_t address = 0;
  /// The copy that was asked for. Inlined calls that begin at the address have not been entered
  /// yet. Null without debug information.
  const Function* function = nullptr;
  const ElfSymbol* symbol = nullptr;  ///< The one that contains the address, if any.
  SourceLine source;

  bool is_launch_stub() const;
};

struct LineSites {
  bool file_is_known = false;
  /// The line that was asked for, or else the next that has code. Zero if there is none.
  unsigned line = 0;
  /// The line that was asked for has code, or lies between the first line of the function that
  /// has `line` and that line. If not, the breakpoint would slide into another function.
  bool is_within_function = false;
  std::vector<CodeSite> sites;  ///< Launch stubs included. In ascending order of address.
};

struct FunctionMatch {
  uint64_t entry = 0;
  CodeSite after_prologue;
};

struct EnumeratorMatch {
  const Type* type = nullptr;
  int64_t value = 0;
};

struct UnitInfo {
  const SourceFile* file = nullptr;
  std::string producer;
  std::string language;  ///< "c", "c++", "hip", "asm" or "unknown".
  unsigned dwarf_version = 0;
};

/// A frame, and how it relates to a module.
struct FrameContext {
  FrameAccess& access;
  uint64_t load_bias = 0;
  /// A file address; in a calling frame, one within the call. Unused for global variables.
  uint64_t pc = 0;
};

enum class NameKind { Function, Variable, Type };
using NameFilter = std::function<bool(std::string_view qualified_name)>;

/// One ELF image, of the host or of a GPU, with its debug information.
///
/// A module knows no process: addresses are the file's unless a `FrameContext` is given, so it
/// can be kept from one run to the next. It reads things when first asked, which makes even the
/// const functions unfit for use from two threads at once. Whatever it gives out by pointer or
/// view lives as long as it does. Once it is open, damage in the file makes answers go missing
/// and throws nothing.
class Module {
 public:
  /// Each throws `Error` unless it finds a 64-bit ELF image for x86-64 or AMDGPU.
  static std::shared_ptr<Module> open(const std::string& path);
  static std::shared_ptr<Module> open(const std::string& path, uint64_t offset, uint64_t size);
  static std::shared_ptr<Module> from_bytes(std::string name, Bytes image);

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  // The image.
  const std::string& name() const;
  ByteView image() const;
  Architecture architecture() const;
  /// "x86-64", or a processor such as "gfx90a".
  const std::string& processor() const;
  /// The lanes of a wave in GPU code. The compiler chooses this for a whole code object.
  unsigned wave_size() const;
  bool is_position_independent() const;
  uint64_t entry() const;
  std::string interpreter() const;  ///< Empty if there is none.
  std::vector<std::string> needed_libraries() const;
  std::span<const Segment> segments() const;
  /// From the lowest loaded address to the highest.
  AddressRange extent() const;
  /// The initial bytes from an address to the end of its segment's part in the file.
  ByteView bytes_at(uint64_t address) const;
  std::span<const Section> sections() const;  ///< Those that are loaded.
  std::optional<AddressRange> section_range(std::string_view name) const;
  /// From the program headers, so also known where section headers were stripped.
  std::optional<AddressRange> dynamic_segment() const;
  bool has_debug_info() const;

  // ELF symbols. Only defined ones.
  std::span<const ElfSymbol> symbols() const;  ///< In ascending order of address.
  const ElfSymbol* symbol_at(uint64_t address) const;
  /// Prefers a global symbol to a local one.
  const ElfSymbol* find_symbol(std::string_view linkage_name) const;
  /// A data symbol by its name in the source: "ns::counter".
  const ElfSymbol* find_data_symbol(std::string_view qualified_name) const;

  // GPU code.
  std::span<const EmbeddedCodeObject> embedded_code_objects() const;
  std::span<const Kernel> kernels() const;
  const Kernel* kernel_at(uint64_t entry) const;

  // Lines.
  std::optional<LineEntry> line_at(uint64_t address) const;
  std::optional<UnitInfo> unit_at(uint64_t address) const;
  /// `file` is a whole path or its last components. One site for each copy of a function.
  LineSites find_line(std::string_view file, unsigned line) const;
  /// One for each path that `file` matches. An empty `file` matches all.
  std::vector<const SourceFile*> find_source_files(std::string_view file) const;

  // Functions.
  /// The innermost scope, or null.
  const Scope* scope_at(uint64_t address) const;
  /// The function of that scope, which may be inlined, or null.
  const Function* innermost_function_at(uint64_t address) const;
  /// The function, not inlined, whose code has the address. Null without debug information.
  const Function* function_at(uint64_t address) const;
  /// Where a breakpoint on the function that starts at `entry` belongs.
  uint64_t skip_prologue(uint64_t entry) const;
  /// Takes "f", "ns::f", "::f", "f<int>", "f(int)" or a linkage name. Leading scopes, template
  /// arguments and parameters that are left out match anything. Gives inlined copies, functions
  /// without debug information and launch stubs (under their kernel's name), but no PLT stubs.
  std::vector<FunctionMatch> find_functions(std::string_view name) const;

  // Names outside functions, fully qualified. Anonymous namespaces may be left out. The unit
  // that contains `near` is preferred.
  const Variable* find_variable(std::string_view name, std::optional<uint64_t> near = {}) const;
  /// Also finds the types declared inside the function at `near`.
  const Type* find_type(std::string_view name, std::optional<uint64_t> near = {}) const;
  std::optional<EnumeratorMatch> find_enumerator(std::string_view name,
                                                 std::optional<uint64_t> near = {}) const;
  bool has_namespace(std::string_view name) const;
  /// The `using` lines outside functions that the code at an address can see.
  std::vector<Import> imports_at(uint64_t address) const;

  // Listings of what has debug information, in no particular order.
  std::vector<std::string> list_names(NameKind kind, const NameFilter& wanted) const;
  std::vector<const Function*> list_functions(const NameFilter& wanted) const;
  std::vector<const Variable*> list_variables(const NameFilter& wanted) const;
  std::vector<std::pair<const Type*, SourceLine>> list_types(const NameFilter& wanted) const;

  // The running program. Results are in its addresses.
  /// Never throws: what goes wrong becomes the reason of an undefined location. Allows for
  /// `__shared__` and `__managed__` variables and for the habits of each GPU compiler.
  Location locate(const Variable& variable, const FrameContext& frame) const;
  /// The variable's type, with the lengths that its variable-length arrays have in this frame.
  const Type* type_in_frame(const Variable& variable, const FrameContext& frame) const;
  /// What a piece of kind `ImplicitPointer` points to.
  Location locate_pointee(const Piece& pointer, const FrameContext& frame) const;
  /// Nothing if no usable call-frame information covers the pc.
  std::optional<CallerState> unwind(const FrameContext& frame) const;

 private:
  struct Parts;
  explicit Module(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

/// Where a virtual base of the object at `object` is. Throws `Error` if that cannot be read.
Address locate_virtual_base(const BaseClass& base, Address object, FrameAccess& frame);

}  // namespace wavestep::symbols
