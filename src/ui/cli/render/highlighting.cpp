#include "ui/cli/render/highlighting.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "support/text.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {
namespace {

constexpr std::string_view kKeywords =
    " __constant__ __device__ __forceinline__ __global__ __host__ __launch_bounds__ __managed__"
    " __noinline__ __restrict__ __shared__ alignas alignof asm break case catch class concept const"
    " const_cast consteval constexpr constinit continue decltype default delete do dynamic_cast"
    " else enum explicit extern final for friend goto if inline mutable namespace new noexcept"
    " operator override private protected public reinterpret_cast requires return sizeof static"
    " static_assert static_cast struct switch template this thread_local throw try typedef"
    " typename union using virtual volatile while ";
constexpr std::string_view kTypes =
    " __half auto bool char dim3 double float int long short signed unsigned void ";
constexpr std::string_view kLiterals = " NULL false nullptr true ";
constexpr std::string_view kBuiltIns = " blockDim blockIdx gridDim threadIdx warpSize ";

bool is_in_name(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
}

std::optional<Style> style_of_name(std::string_view name) {
  const std::string word = ' ' + std::string(name) + ' ';
  if (kKeywords.find(word) != kKeywords.npos) return Style::Keyword;
  if (kTypes.find(word) != kTypes.npos || name.ends_with("_t")) return Style::Type;
  if (kLiterals.find(word) != kLiterals.npos) return Style::Literal;
  if (kBuiltIns.find(word) != kBuiltIns.npos) return Style::Variable;
  return std::nullopt;
}

size_t length_of_name(std::string_view text) {
  return std::ranges::find_if_not(text, is_in_name) - text.begin();
}

size_t length_of_number(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char letter = text[length];
    const bool is_exponents_sign = (letter == '+' || letter == '-') &&
                                   std::string_view("eEpP").find(text[length - 1]) != text.npos;
    if (!is_in_name(letter) && letter != '.' && letter != '\'' && !is_exponents_sign) break;
  }
  return length;
}

size_t length_of_quotation(std::string_view text) {
  size_t length = 1;
  while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
  return std::min(length + 1, text.size());
}

class Highlighter {
 public:
  std::string line(std::string_view rest) {
    std::string shown;
    for (bool is_first = true; !rest.empty();) {
      const auto [length, style] = next_token(rest, is_first);
      const std::string_view token = rest.substr(0, length);
      shown += style ? styled(*style, token) : token;
      is_first &= trim(token).empty();
      rest.remove_prefix(token.size());
    }
    return shown;
  }

 private:
  struct Token {
    size_t length = 1;
    std::optional<Style> style;
  };

  Token next_token(std::string_view text, bool is_first) {
    if (!closer_.empty()) return rest_of_long_token(text, 0);
    if (text.starts_with("//")) return {text.size(), Style::Comment};
    if (text.starts_with("/*")) return open("*/", Style::Comment, text, 2);
    if (const size_t parenthesis = text.find('(');
        text.starts_with("R\"") && parenthesis != text.npos) {
      return open(')' + std::string(text.substr(2, parenthesis - 2)) + '"', Style::Literal, text,
                  parenthesis);
    }
    if (text[0] == '"' || text[0] == '\'') return {length_of_quotation(text), Style::Literal};
    if (text[0] == '#' && is_first)
      return {1 + length_of_name(text.substr(1)), Style::Preprocessor};
    if (std::isdigit(static_cast<unsigned char>(text[0])) != 0)
      return {length_of_number(text), Style::Literal};
    const size_t length = length_of_name(text);
    return length != 0 ? Token{length, style_of_name(text.substr(0, length))} : Token{};
  }

  Token open(std::string closer, Style style, std::string_view text, size_t skipped) {
    closer_ = std::move(closer);
    open_style_ = style;
    return rest_of_long_token(text, skipped);
  }

  Token rest_of_long_token(std::string_view text, size_t skipped) {
    const size_t end = text.find(closer_, skipped);
    return {end == text.npos ? text.size() : end + std::exchange(closer_, {}).size(), open_style_};
  }

  // Of a comment or raw string, which may run over many lines.
  std::string closer_;
  Style open_style_ = Style::Comment;
};

}  // namespace

std::vector<std::string> highlight(std::span<const std::string> lines) {
  Highlighter highlighter;
  std::vector<std::string> shown;
  shown.reserve(lines.size());
  for (const std::string& line : lines) shown.push_back(highlighter.line(line));
  return shown;
}

}  // namespace wavestep::cli
