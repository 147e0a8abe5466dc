#pragma once

#include "engine/inspect/frameless_access.h"
#include "engine/inspect/name_search.h"
#include "engine/inspect/surroundings.h"
#include "engine/stack/stack.h"
#include "values/context.h"

namespace wavestep::engine {

/// The program as an expression sees it. Lazy values that it gives last as long as the stack.
class ExpressionContext : public values::Context {
 public:
  /// With no frame: globals only.
  explicit ExpressionContext(const Surroundings& surroundings);
  /// At a place in the code where no thread is: locals have types but no values.
  ExpressionContext(const Surroundings& surroundings, const Image* image,
                    const symbols::CodeSite& site);
  ExpressionContext(const Surroundings& surroundings, Stack& stack, const Frame& frame);

  values::Store& store() override { return surroundings_.store; }
  symbols::FrameAccess& frame() override;

  std::optional<values::Value> find_local(std::string_view name) override;
  std::optional<values::Value> find_global(std::string_view name) override;
  std::vector<values::Value> find_functions(std::string_view name) override;
  const symbols::Type* find_type(std::string_view name) override;
  bool is_namespace(std::string_view name) override;
  std::optional<values::Value> find_in(std::string_view function_or_file,
                                       std::string_view name) override;
  std::optional<values::Value> find_dollar(std::string_view name) override;

  std::optional<values::SymbolOffset> symbol_at(uint64_t address) override;
  std::optional<uint64_t> address_of(std::string_view linkage_name) override;
  uint64_t generic_address(Address address) override;
  symbols::Location locate_pointee(const symbols::Piece& pointer) override;

  values::Value call(uint64_t entry, const symbols::Type* type,
                     std::span<const values::Value> arguments) override;
  uint64_t allocate(uint64_t size) override;

  /// Hides the variables of the blocks inside `scope`.
  void look_from(const symbols::Scope* scope) { vantage_.scope = scope; }
  const Vantage& vantage() const { return vantage_; }
  /// A variable that is in no frame: a global, or a function's static one.
  values::Value read_static(const Image& image, const symbols::Variable& variable, uint64_t pc = 0);

 private:
  NameSearch search() const { return {surroundings_.program, vantage_}; }
  const target::Wave* wave() const;
  const Thread& calling_thread() const;
  std::optional<values::Value> find_in_function(std::string_view function, std::string_view name);
  uint64_t resolve_indirect(uint64_t resolver);

  const Surroundings& surroundings_;
  Stack* stack_ = nullptr;
  const Frame* frame_ = nullptr;
  Vantage vantage_;
  FramelessAccess frameless_;
};

}  // namespace wavestep::engine
