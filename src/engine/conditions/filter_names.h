#pragma once

#include <optional>
#include <string_view>

#include "engine/conditions/operations.h"
#include "engine/inspect/expression_context.h"

namespace wavestep::engine {

/// What names mean to a wave that is yet to come to a place in GPU code.
class FilterNames {
 public:
  FilterNames(const Program& program, ExpressionContext& context, FilterBuilder& builder,
              Operations& operations)
      : program_(program), context_(context), builder_(builder), operations_(operations) {}

  /// Searches in the order in which `values::resolve` does.
  Operand resolve(std::string_view name);

 private:
  std::optional<Operand> find_local(std::string_view name);
  std::optional<Operand> find_implicit_member(std::string_view name);
  std::optional<Operand> find_builtin(std::string_view name);
  Operand find_global(std::string_view name);
  Operand unknown(const symbols::Type* type);

  const Program& program_;
  ExpressionContext& context_;
  FilterBuilder& builder_;
  Operations& operations_;
};

}  // namespace wavestep::engine
