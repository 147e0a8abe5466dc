#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavestep::values {

struct Token {
  enum class Kind {
    End,
    Word,        ///< An identifier or a keyword.
    QuotedName,  ///< 'file.cpp', 'f(int)'
    Dollar,      ///< $, $$2, $pc
    Number,
    Character,
    String,
    Punctuation,
  };

  Kind kind = Kind::End;
  /// As it was typed, less the quotes of a QuotedName. Points into the expression.
  std::string_view text;
  size_t position = 0;

  /// Of a Character or String: the letter before the quote (`L`, `u`, `U`, or none), and the code
  /// units that it stands for.
  char prefix = 0;
  std::u32string units;

  bool is(std::string_view spelling) const {
    return (kind == Kind::Word || kind == Kind::Punctuation) && text == spelling;
  }
};

/// The last token is End. `>` always stands alone, since `>>` may close two templates: the parser
/// joins neighbours.
std::vector<Token> tokenize(std::string_view expression);

/// Takes from the front of `text` what follows a backslash, and gives its value.
char32_t take_escape(std::string_view& text);

}  // namespace wavestep::values
