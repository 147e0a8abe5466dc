#include "engine/check/source_intent.h"

#include <algorithm>
#include <cctype>

namespace wavestep::engine {
namespace {

using symbols::Token;
using symbols::Type;
using symbols::TypeKind;
using symbols::Variable;
using Tokens = std::span<const Token>;

/// Words that reach no memory, whatever follows them.
constexpr std::string_view kHarmlessWords[] = {
    "if",       "else",        "for",          "while",     "do",       "return",   "sizeof",
    "const",    "auto",        "bool",         "char",      "short",    "int",      "long",
    "unsigned", "float",       "double",       "size_t",    "int32_t",  "uint32_t", "int64_t",
    "uint64_t", "true",        "false",        "threadIdx", "blockIdx", "blockDim", "gridDim",
    "warpSize", "static_cast", "__syncthreads"};

bool is_name(std::string_view token) {
  return std::isalpha(static_cast<unsigned char>(token.front())) != 0 || token.front() == '_';
}

bool is_one_of(std::string_view token, std::string_view characters) {
  return token.size() == 1 && characters.find(token) != std::string_view::npos;
}

/// The whole statements that have a part on a line.
Tokens statements_on(Tokens function, unsigned line) {
  const auto on_line = std::ranges::equal_range(function, line, {}, &Token::line);
  if (on_line.empty()) return {};
  auto begin = on_line.begin(), end = on_line.end();
  while (begin != function.begin() && !is_one_of(begin[-1].text, ";{}")) --begin;
  while (end != function.end() && !is_one_of(end[-1].text, ";{}")) ++end;
  return {begin, end};
}

const Type* element_of(const Type* type) {
  for (unsigned depth = 0; depth < 16 && type->stripped()->kind == TypeKind::Array; ++depth)
    type = type->stripped()->target;
  return type->stripped();
}

/// One occurrence of a name.
class Mention {
 public:
  Mention(Tokens tokens, size_t index) : tokens_(tokens), index_(index), end_(index + 1) {
    for (int depth = 0; end_ < tokens.size(); ++end_) {
      const bool is_member = at(end_) == "." || at(end_ - 1) == ".";
      if (depth == 0 && at(end_) != "[" && !is_member) break;
      depth += (at(end_) == "[") - (at(end_) == "]");
    }
  }

  std::string_view name() const { return at(index_); }
  bool is_member() const { return at(index_ - 1) == "."; }
  bool is_applied() const { return is_one_of(at(index_ + 1), "[("); }
  bool is_only_written() const { return at(end_) == "=" && at(end_ + 1) != "="; }
  bool is_only_read() const {
    const bool is_stepped = (is_one_of(at(end_), "+-") && at(end_ + 1) == at(end_)) ||
                            (is_one_of(at(index_ - 1), "+-") && at(index_ - 2) == at(index_ - 1));
    const bool is_updated =
        (is_one_of(at(end_), "+-*/%&|^") && at(end_ + 1) == "=") ||
        (is_one_of(at(end_), "<>") && at(end_ + 1) == at(end_) && at(end_ + 2) == "=");
    return !is_only_written() && !is_stepped && !is_updated;
  }

 private:
  std::string_view at(size_t index) const {
    return index < tokens_.size() ? tokens_[index].text : " ";
  }

  Tokens tokens_;
  size_t index_;
  size_t end_;  ///< Past its subscripts and members.
};

class IntentReader {
 public:
  IntentReader(const Image& image, uint64_t pc, AddressSpace space, bool writes,
               const std::vector<findings::Object>& variables)
      : module_(*image.module),
        pc_(pc - image.bias),
        space_(space),
        writes_(writes),
        variables_(variables) {}

  findings::Intent read(Tokens tokens) {
    int depth = 0;
    for (size_t index = 0; index < tokens.size(); ++index) {
      const std::string_view token = tokens[index].text;
      depth += is_one_of(token, "[(") - is_one_of(token, "])");
      const bool is_arrow = token == ">" && index != 0 && tokens[index - 1].text == "-";
      const bool is_indexed_value = token == "[" && index != 0 && tokens[index - 1].text == ")";
      if (is_arrow || is_indexed_value) return {};
      if (is_name(token) && !accounts_for({tokens, index}, depth > 0)) return {};
    }
    return intent_;
  }

 private:
  const Variable* find(std::string_view name) const {
    const symbols::Scope* const innermost = module_.scope_at(pc_);
    for (auto* scope = innermost; scope != nullptr && scope->function == innermost->function;
         scope = scope->parent) {
      const auto found = std::ranges::find(scope->variables, name, &Variable::name);
      if (found != scope->variables.end()) return *found;
    }
    return module_.find_variable(name, pc_);
  }

  /// False if the name may lead to memory that cannot be told.
  bool accounts_for(const Mention& mention, bool is_nested) {
    if (std::ranges::count(kHarmlessWords, mention.name()) != 0) return true;
    if (mention.is_member()) return !mention.is_applied();
    const Variable* const variable = find(mention.name());
    // A macro in a subscript or a loop's head is taken for a constant.
    if (variable == nullptr && (!is_nested || mention.is_applied())) return false;

    const Type* const element = variable != nullptr ? element_of(variable->type) : nullptr;
    if (element != nullptr && (element->kind == TypeKind::Pointer || element->is_reference())) {
      if (space_ == AddressSpace::Local)
        return variable->is_parameter && variable->scope->function->is_kernel;
      return writes_ ? mention.is_only_read() : mention.is_only_written();
    }
    // A class may have its own subscript.
    if (element != nullptr && element->is_record() && element == variable->type->stripped() &&
        mention.is_applied()) {
      return false;
    }
    for (const findings::Object& packed : variables_) {
      const std::string_view name = packed.variable;
      if (name.substr(name.rfind(':') + 1) != mention.name()) continue;
      const uint64_t size = element != nullptr ? element->size() : 1;
      intent_.element_size =
          intent_.variables.empty() ? size : std::min(intent_.element_size, size);
      intent_.variables.push_back(packed);
    }
    return true;
  }

  const symbols::Module& module_;
  uint64_t pc_;
  AddressSpace space_;
  bool writes_;
  const std::vector<findings::Object>& variables_;
  findings::Intent intent_;
};

}  // namespace

findings::Intent read_intent(const Image& image, symbols::SourceText& source, uint64_t pc,
                             AddressSpace space, bool writes,
                             const std::vector<findings::Object>& variables) {
  const std::optional<symbols::LineEntry> line = image.line_at(pc);
  const symbols::Scope* const scope = image.module->scope_at(pc - image.bias);
  if (variables.empty() || !line || line->is_borrowed || scope == nullptr) return {};
  const symbols::SourceLine start = scope->function->declared;
  if (start.file == nullptr || start.file->path != line->source.file->path) return {};
  const Tokens function = source.function_at(start).value_or(Tokens{});
  return IntentReader(image, pc, space, writes, variables)
      .read(statements_on(function, line->source.line));
}

}  // namespace wavestep::engine
