#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace wavestep {

inline constexpr std::string_view kBlanks = " \t\r\n";

inline std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

/// Removes the first word, and the blanks around it, from `text`.
inline std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trim(text.substr(word.size()));
  return word;
}

/// Without the single or double quotes around it, if it has any.
inline std::string_view unquote(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '\'' || text[0] == '"');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// One word of a POSIX shell command that stands for exactly `text`.
inline std::string shell_quote(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

/// Nothing unless all of `text` is a decimal number that fits.
template <class Integer>
std::optional<Integer> parse_decimal(std::string_view text) {
  Integer number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

template <class Strings>
std::string join(const Strings& parts, std::string_view separator) {
  std::string joined;
  bool is_first = true;
  for (const auto& part : parts) {
    if (!is_first) joined += separator;
    joined += part;
    is_first = false;
  }
  return joined;
}

}  // namespace wavestep
