#include "engine/inspect/name_search.h"

#include <algorithm>

#include "support/format.h"

namespace wavestep::engine {
namespace {

using symbols::Variable;
using Near = std::optional<uint64_t>;

/// "a::b" for "a::b::c<d::e>".
std::string_view enclosing(std::string_view name) {
  int nesting = 0;
  for (size_t at = name.size(); at-- > 1;) {
    if (name[at] == '>' || name[at] == ')') ++nesting;
    if (name[at] == '<' || name[at] == '(') --nesting;
    if (nesting == 0 && name[at] == ':' && name[at - 1] == ':') return name.substr(0, at - 1);
  }
  return {};
}

std::string without_anonymous_namespaces(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;)
    name.erase(at, kAnonymous.size());
  return name;
}

/// A system library's private names would hide the user's types and functions.
bool exports(const Image& image, std::string_view name) {
  const symbols::ElfSymbol* symbol = image.module->find_data_symbol(name);
  return symbol != nullptr && symbol->is_global;
}

bool is_same_declaration(const Variable& one, const Variable& other) {
  const auto& [file, line] = one.declared;
  return line == other.declared.line && file != nullptr && other.declared.file != nullptr &&
         file->path == other.declared.file->path;
}

}  // namespace

std::vector<std::string> NameSearch::spellings(std::string_view name) const {
  if (name.starts_with("::")) return {std::string(name.substr(2))};
  std::vector<std::string> all;
  const auto add_imports = [&](const std::vector<symbols::Import>& imports) {
    for (const auto& [target, alias] : imports) {
      if (alias.empty()) {
        all.push_back(strfmt("{}::{}", target, name));
      } else if (name.substr(0, name.find_first_of(":<")) == alias) {
        all.push_back(strfmt("{}{}", target, name.substr(alias.size())));
      }
    }
  };

  if (vantage_.scope != nullptr) {
    for (const auto* scope = vantage_.scope; scope != nullptr; scope = scope->parent) {
      add_imports(scope->imports);
    }
    for (std::string_view outer = vantage_.scope->function->enclosing_name; !outer.empty();
         outer = enclosing(outer)) {
      all.push_back(strfmt("{}::{}", outer, name));
    }
  }
  all.emplace_back(name);
  if (vantage_.scope != nullptr) add_imports(vantage_.image->module->imports_at(vantage_.pc));
  return all;
}

std::vector<const Image*> NameSearch::images(bool everywhere) const {
  const bool on_gpu = vantage_.image != nullptr && vantage_.image->is_gpu();
  const auto rank = [&](const Image* image) {
    if (image == vantage_.image) return 0;
    return image->is_system_library() ? 3 : image->is_gpu() == on_gpu ? 1 : 2;
  };
  std::vector<const Image*> order;
  for (int wanted = 0; wanted < (everywhere ? 4 : 3); ++wanted) {
    for (const ImagePtr& image : program_.images()) {
      if (rank(image.get()) == wanted && !image->belongs_to_runtime()) order.push_back(image.get());
    }
  }
  return order;
}

template <class T, class Look>
Found<T> NameSearch::first(std::string_view name, bool everywhere, Look look) const {
  const std::vector<std::string> names = spellings(name);
  for (const Image* image : images(everywhere)) {
    const Near near = image == vantage_.image ? Near(vantage_.pc) : std::nullopt;
    for (const std::string& spelling : names) {
      if (std::optional<T> item = look(*image, spelling, near)) return {image, std::move(*item)};
    }
  }
  return {};
}

Found<const Variable*> NameSearch::variable(std::string_view name) const {
  return on_gpu(first<const Variable*>(
      name, true,
      [](const Image& image, auto& spelling, Near near) -> std::optional<const Variable*> {
        if (!near && image.is_system_library() && !exports(image, spelling)) return std::nullopt;
        const Variable* variable = image.module->find_variable(spelling, near);
        return variable != nullptr ? std::optional(variable) : std::nullopt;
      }));
}

Found<const Variable*> NameSearch::on_gpu(Found<const Variable*> found) const {
  if (!found || found.image->is_gpu()) return found;
  for (const Image* image : images(true)) {
    if (!image->is_gpu()) continue;
    const Variable* twin = image->module->find_variable(found.item->qualified_name);
    // A constant is compiled for both sides, and the host's copy of that is a real one.
    if (twin != nullptr && is_same_declaration(*twin, *found.item) && !found.item->constant &&
        !twin->constant && !twin->location.otherwise.empty()) {
      return {image, twin};
    }
  }
  return found;
}

Found<const symbols::ElfSymbol*> NameSearch::data_symbol(std::string_view name) const {
  using Symbol = const symbols::ElfSymbol*;
  const auto found = first<Symbol>(name, true, [](const Image& image, auto& spelling, Near) {
    const Symbol symbol = image.module->find_data_symbol(spelling);
    return symbol != nullptr && (symbol->is_global || !image.is_system_library())
               ? std::optional(symbol)
               : std::nullopt;
  });
  if (!found || found.image->is_gpu()) return found;
  for (const Image* image : images(true)) {
    const Symbol twin =
        image->is_gpu() ? image->module->find_symbol(found.item->linkage_name) : nullptr;
    if (twin != nullptr) return {image, twin};
  }
  return found;
}

Found<symbols::EnumeratorMatch> NameSearch::enumerator(std::string_view name) const {
  return first<symbols::EnumeratorMatch>(name, false,
                                         [](const Image& image, auto& spelling, Near near) {
                                           return image.module->find_enumerator(spelling, near);
                                         });
}

Found<const symbols::Type*> NameSearch::type(std::string_view name) const {
  return first<const symbols::Type*>(
      name, false, [](const Image& image, auto& spelling, Near near) {
        const symbols::Type* type = image.module->find_type(spelling, near);
        return type != nullptr ? std::optional(type) : std::nullopt;
      });
}

Found<std::vector<symbols::FunctionMatch>> NameSearch::functions(std::string_view name) const {
  using Matches = std::vector<symbols::FunctionMatch>;
  return first<Matches>(name, true, [](const Image& image, const std::string& spelling, Near) {
    Matches matches = image.module->find_functions("::" + without_anonymous_namespaces(spelling));
    std::erase_if(matches, [](const symbols::FunctionMatch& match) {
      const symbols::CodeSite& site = match.after_prologue;
      return site.is_launch_stub() || (site.function != nullptr && site.function->is_inlined());
    });
    return matches.empty() ? std::nullopt : std::optional(std::move(matches));
  });
}

bool NameSearch::is_namespace(std::string_view name) const {
  return static_cast<bool>(first<bool>(name, false, [](const Image& image, auto& spelling, Near) {
    return image.module->has_namespace(spelling) ? std::optional(true) : std::nullopt;
  }));
}

}  // namespace wavestep::engine
