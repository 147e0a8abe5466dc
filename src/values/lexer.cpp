#include "values/lexer.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "support/error.h"
#include "values/utf8.h"

namespace wavestep::values {
namespace {

constexpr size_t kMaxExpressionLength = 65536;

/// Longest first.
constexpr std::string_view kLongPunctuation[] = {"->*", "<<=", "...", "::", "->", ".*", "++", "--",
                                                 "<<",  "<=",  "==",  "!=", "&&", "||", "+=", "-=",
                                                 "*=",  "/=",  "%=",  "&=", "|=", "^="};
constexpr std::string_view kShortPunctuation = "+-*/%&|^~!<>=?:,.()[]{}@#";

constexpr std::pair<std::string_view, std::string_view> kOperatorWords[] = {
    {"and", "&&"},   {"or", "||"},   {"not", "!"}, {"not_eq", "!="},
    {"bitand", "&"}, {"bitor", "|"}, {"xor", "^"}, {"compl", "~"}};

bool is_digit(char c) { return '0' <= c && c <= '9'; }
bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

char32_t take_digits(std::string_view& text, int base, size_t most) {
  uint32_t value = 0;
  const std::string_view digits = text.substr(0, most);
  const size_t length =
      std::from_chars(digits.begin(), digits.end(), value, base).ptr - digits.begin();
  if (length == 0) fail("\\x escape without a following hex digit");
  text.remove_prefix(length);
  return value;
}

class Lexer {
 public:
  explicit Lexer(std::string_view expression) : whole_(expression), rest_(expression) {}

  Token next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    Token token{.position = whole_.size() - rest_.size()};
    if (rest_.empty()) return token;
    token.kind = scan(token);
    token.text = whole_.substr(token.position, whole_.size() - rest_.size() - token.position);
    for (const auto& [word, punctuation] : kOperatorWords) {
      if (token.text != word) continue;
      token.kind = Token::Kind::Punctuation;
      token.text = punctuation;
    }
    if (token.kind == Token::Kind::QuotedName) {
      token.text = token.text.substr(1, token.text.size() - 2);
    }
    return token;
  }

 private:
  char peek(size_t distance = 0) const { return distance < rest_.size() ? rest_[distance] : '\0'; }
  bool quote_at(size_t distance) const { return peek(distance) == '"' || peek(distance) == '\''; }

  Token::Kind scan(Token& token) {
    const char first = peek();
    if (rest_.starts_with("u8") && quote_at(2)) {
      rest_.remove_prefix(2);
    } else if ((first == 'L' || first == 'u' || first == 'U') && quote_at(1)) {
      token.prefix = first;
      rest_.remove_prefix(1);
    }
    if (quote_at(0)) return scan_quoted(token);
    if (is_digit(first) || (first == '.' && is_digit(peek(1)))) return scan_number();
    if (!is_word_character(first)) return scan_punctuation();
    while (is_word_character(peek())) rest_.remove_prefix(1);
    return first == '$' ? Token::Kind::Dollar : Token::Kind::Word;
  }

  Token::Kind scan_number() {
    const char exponent = rest_.starts_with("0x") || rest_.starts_with("0X") ? 'p' : 'e';
    char previous = 0;
    while (is_word_character(peek()) || peek() == '.' ||
           ((peek() == '+' || peek() == '-') && (previous | 0x20) == exponent) ||
           (peek() == '\'' && is_word_character(peek(1)))) {
      previous = peek();
      rest_.remove_prefix(1);
    }
    return Token::Kind::Number;
  }

  Token::Kind scan_punctuation() {
    for (const std::string_view spelling : kLongPunctuation) {
      if (!rest_.starts_with(spelling)) continue;
      rest_.remove_prefix(spelling.size());
      return Token::Kind::Punctuation;
    }
    if (kShortPunctuation.find(peek()) == std::string_view::npos) {
      if (is_printable(peek())) fail("Invalid character '{}' in expression.", peek());
      fail("Invalid character '\\{:03o}' in expression.", static_cast<int>(peek()));
    }
    rest_.remove_prefix(1);
    return Token::Kind::Punctuation;
  }

  Token::Kind scan_quoted(Token& token) {
    const char quote = peek();
    const bool plain = rest_.data() == whole_.data() + token.position;
    rest_.remove_prefix(1);
    while (peek() != quote) {
      if (rest_.empty() && quote == '"') fail("Unterminated string in expression.");
      if (rest_.empty()) fail("Unmatched single quote.");
      scan_character(token);
    }
    rest_.remove_prefix(1);
    if (quote == '"') return Token::Kind::String;
    if (token.units.empty()) fail("A character constant must contain at least one character.");
    if (token.units.size() == 1) return Token::Kind::Character;
    if (!plain) fail("Invalid character constant.");
    return Token::Kind::QuotedName;
  }

  void scan_character(Token& token) {
    if (peek() == '\\' && rest_.size() > 1) {
      rest_.remove_prefix(1);
      const bool universal = peek() == 'u' || peek() == 'U';
      const char32_t value = take_escape(rest_);
      universal ? append_encoded(token, value) : token.units.push_back(value);
    } else if (const std::optional<char32_t> character = take_utf8(rest_)) {
      append_encoded(token, *character);
    } else {
      token.units += static_cast<unsigned char>(peek());
      rest_.remove_prefix(1);
    }
  }

  static void append_encoded(Token& token, char32_t character) {
    if (token.prefix == 0) {
      std::string bytes;
      append_utf8(bytes, character);
      for (const unsigned char byte : bytes) token.units += byte;
    } else if (token.prefix == 'u' && character > 0xffff) {
      token.units += static_cast<char32_t>(0xd800 + ((character - 0x10000) >> 10));
      token.units += static_cast<char32_t>(0xdc00 + (character & 0x3ff));
    } else {
      token.units += character;
    }
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

char32_t take_escape(std::string_view& text) {
  constexpr std::string_view kLetters = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v";
  if (text.empty()) return '\\';
  const char letter = text.front();
  if ('0' <= letter && letter <= '7') return take_digits(text, 8, 3);
  text.remove_prefix(1);
  if (letter == 'x' || letter == 'U') return take_digits(text, 16, 8);
  if (letter == 'u') return take_digits(text, 16, 4);
  const size_t index = kLetters.find(letter);
  return static_cast<unsigned char>(index == std::string_view::npos ? letter : kMeanings[index]);
}

std::vector<Token> tokenize(std::string_view expression) {
  if (expression.size() > kMaxExpressionLength) {
    fail("Expression is longer than {} characters.", kMaxExpressionLength);
  }
  Lexer lexer(expression);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Token::Kind::End);
  return tokens;
}

}  // namespace wavestep::values
