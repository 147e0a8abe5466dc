#include "symbols/names.h"

#include <cxxabi.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>

#include "symbols/image.h"

namespace wavestep::symbols {
namespace {

constexpr std::string_view kOperator = "operator";
constexpr size_t kNone = std::string_view::npos;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

bool starts_with_word(std::string_view text, std::string_view word) {
  return text.starts_with(word) &&
         (text.size() == word.size() || !is_word_character(text[word.size()]));
}

/// The position after the bracket that closes the one at `position`. Within other brackets, '<'
/// and '>' may be operators, and are not counted.
size_t skip_brackets(std::string_view text, size_t position) {
  int angles = 0;
  int others = 0;
  do {
    const char c = text[position++];
    if (c == '(' || c == '[' || c == '{') ++others;
    if (c == ')' || c == ']' || c == '}') --others;
    if (others == 0 && c == '<') ++angles;
    if (others == 0 && c == '>') --angles;
  } while (position < text.size() && (angles > 0 || others > 0));
  return position;
}

/// From the word "operator" to the operator's parameters.
size_t skip_operator(std::string_view text, size_t position) {
  position += kOperator.size();
  if (text.substr(position).starts_with("()")) position += 2;
  position = std::min(text.find_first_not_of("<>=-", position), text.size());
  while (position < text.size() && text[position] != '(') {
    position = text[position] == '<' ? skip_brackets(text, position) : position + 1;
  }
  return position;
}

void replace_words(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != kNone; at = text.find(from, at + 1)) {
    if (at > 0 && is_word_character(text[at - 1])) continue;
    if (starts_with_word(std::string_view(text).substr(at), from))
      text.replace(at, from.size(), to);
  }
}

void erase_all(std::string& text, std::string_view opening, std::string_view closing) {
  for (size_t at = text.find(opening); at != kNone; at = text.find(opening, at)) {
    const size_t end = text.find(closing, at + opening.size());
    text.erase(at, end == kNone ? kNone : end + closing.size() - at);
  }
}

/// Keeps spaces only between words, and drops the suffixes of numbers.
std::string squeezed(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    if (!is_word_character(text[at])) {
      if (text[at] != ' ') result += text[at];
      ++at;
      continue;
    }
    const auto end = std::find_if_not(text.begin() + at, text.end(), is_word_character);
    std::string_view word(text.begin() + at, end);
    at += word.size();
    if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) {
      word = word.substr(0, word.find_last_not_of("uUlL") + 1);
    }
    if (!result.empty() && is_word_character(result.back())) result += ' ';
    result += word;
  }
  return result;
}

/// "const T*" becomes "T const*", which is how demanglers write it.
void move_const_right(std::string& text) {
  constexpr std::string_view kConst = "const ";
  for (size_t at = text.rfind(kConst); at != kNone;
       at = at == 0 ? kNone : text.rfind(kConst, at - 1)) {
    if (at > 0 && std::string_view("(<,").find(text[at - 1]) == kNone) continue;
    size_t end = at + kConst.size();
    while (end < text.size() && std::string_view("*&,()>[").find(text[end]) == kNone) {
      end = text[end] == '<' ? skip_brackets(text, end) : end + 1;
    }
    text.insert(end, is_word_character(text[end - 1]) ? " const" : "const");
    text.erase(at, kConst.size());
  }
}

bool component_matches(std::string_view wanted, std::string_view actual) {
  if (actual.starts_with(kLaunchStubPrefix) && !wanted.starts_with(kLaunchStubPrefix)) {
    actual.remove_prefix(kLaunchStubPrefix.size());
  }
  if (!actual.starts_with(wanted)) return false;
  const std::string_view rest = actual.substr(wanted.size());
  return rest.empty() || (rest.front() == '<' && rest.back() == '>');
}

}  // namespace

std::string demangle(std::string_view linkage_name) {
  // What follows the name itself: "@plt", or a suffix that a compiler gave to a local copy.
  const std::string name(linkage_name.substr(0, linkage_name.find('@')));
  if (!name.starts_with("_Z")) return std::string(linkage_name);

  // The C++ library's demangler spells as GDB does. LLVM's knows newer types, such as __bf16.
  using Text = std::unique_ptr<char, void (*)(void*)>;
  Text text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) text.reset(llvm::itaniumDemangle(name));
  return (text ? text.get() : name) + std::string(linkage_name.substr(name.size()));
}

std::string demangle_without_parameters(std::string_view linkage_name) {
  std::string name = demangle(linkage_name);
  const NameParts parts = split_name(name);
  return parts.parameters.empty() ? name : std::string(parts.qualified);
}

std::string ElfSymbol::name() const { return demangle(linkage_name); }

bool ElfSymbol::is_launch_stub() const { return linkage_name.find(kLaunchStubPrefix) != kNone; }

std::string_view NameParts::enclosing() const {
  if (components.size() < 2) return {};
  return qualified.substr(0, qualified.size() - components.back().size() - 2);
}

NameParts split_name(std::string_view name) {
  NameParts parts;
  size_t start = 0;
  size_t component = 0;
  size_t at = 0;
  while (at < name.size()) {
    const std::string_view rest = name.substr(at);
    if (at == component && starts_with_word(rest, kOperator)) {
      at = skip_operator(name, at);
    } else if (rest.starts_with("::")) {
      parts.components.push_back(name.substr(component, at - component));
      component = at += 2;
    } else if (rest.front() == ' ') {  // What came before was the return type.
      parts.components.clear();
      start = component = ++at;
    } else if (rest.front() == '(' && at != component) {
      // These are the parameters, unless the name is of something inside that function.
      size_t end = skip_brackets(name, at);
      for (const std::string_view qualifier : {" const", "const"}) {
        if (name.substr(end).starts_with(qualifier)) end += qualifier.size();
      }
      if (!name.substr(end).starts_with("::")) break;
      at = end;
    } else {
      at = std::string_view("<([{").find(rest.front()) == kNone ? at + 1 : skip_brackets(name, at);
    }
  }
  parts.components.push_back(name.substr(component, at - component));
  parts.qualified = name.substr(start, at - start);
  parts.parameters = name.substr(at, name.find(" [clone", at) - at);
  return parts;
}

std::string_view stem_of(std::string_view component) {
  if (starts_with_word(component, kOperator)) return kOperator;
  return {component.begin(),
          std::ranges::find_if(component, [](char c) { return c == '<' || c == '['; })};
}

std::string tidy_type_name(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"long long unsigned int", "unsigned long long"},
      {"long unsigned int", "unsigned long"},
      {"short unsigned int", "unsigned short"},
      {"__int128 unsigned", "unsigned __int128"},
      {"long int", "long"},
      {"short int", "short"},
  };
  std::string text(name);
  if (text.find(' ') == kNone) return text;
  for (const auto& [from, to] : kSpellings) replace_words(text, from, to);
  return text;
}

std::string canonical_name(std::string_view name) {
  std::string text = tidy_type_name(name);
  erase_all(text, kAnonymousNamespace, "::");
  erase_all(text, "[abi:", "]");
  text = squeezed(text);
  replace_words(text, "unsigned int", "unsigned");
  move_const_right(text);
  if (text.ends_with("(void)")) text.replace(text.size() - 5, 4, "");
  return text;
}

FunctionPattern::FunctionPattern(std::string_view text) : text_(text) {
  const bool is_mangled = text.starts_with("_Z");
  std::string name = canonical_name(is_mangled ? demangle_without_parameters(text) : text_);
  is_rooted_ = name.starts_with("::");
  if (is_rooted_) name.erase(0, 2);
  const NameParts parts = split_name(name);
  components_.assign(parts.components.begin(), parts.components.end());
  parameters_ = parts.parameters;
  stem_ = stem_of(components_.back());
}

bool FunctionPattern::matches_symbol(std::string_view linkage_name) const {
  if (linkage_name == text_) return true;
  const bool is_thunk = linkage_name.starts_with("_ZT");
  if (is_thunk || text_.starts_with("_Z")) return false;

  // Mangling keeps identifiers as they are, so most symbols need not be demangled.
  const std::string_view identifier =
      std::string_view(stem_).substr(stem_.starts_with('~') ? 1 : 0);
  if (stem_ != kOperator && linkage_name.find(identifier) == kNone) return false;

  // Clones such as "f.constprop.0" are entered like the function, but its cold part is not.
  if (linkage_name.find(".cold") != kNone) return false;
  return matches_signature(demangle(linkage_name.substr(0, linkage_name.find('.'))));
}

bool FunctionPattern::matches_signature(std::string_view signature) const {
  // The return type goes first, since nothing sets it apart once spaces are gone.
  const NameParts spelled = split_name(signature);
  const std::string name =
      canonical_name(std::string(spelled.qualified) + std::string(spelled.parameters));
  const NameParts parts = split_name(name);
  if (parts.components.size() < components_.size()) return false;
  if (is_rooted_ && parts.components.size() != components_.size()) return false;
  return parts.parameters.starts_with(parameters_) &&
         std::equal(components_.rbegin(), components_.rend(), parts.components.rbegin(),
                    component_matches);
}

}  // namespace wavestep::symbols
