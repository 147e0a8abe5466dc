#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/scope_exit.h"
#include "values/lexer.h"

namespace wavestep::values {

inline constexpr unsigned kMaxNesting = 256;

[[noreturn]] inline void fail_as_too_deep() {
  fail("Expression is nested more than {} levels deep.", kMaxNesting);
}

/// The cursor that the parsers of expressions and of types share. `text` must outlive it.
class TokenStream {
 public:
  explicit TokenStream(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  const Token& peek(size_t distance = 0) const {
    return tokens_[std::min(index_ + distance, tokens_.size() - 1)];
  }
  bool at_end() const { return peek().kind == Token::Kind::End; }
  const Token& take() { return tokens_[at_end() ? index_ : index_++]; }

  bool accept(std::string_view spelling) {
    if (!peek().is(spelling)) return false;
    ++index_;
    return true;
  }
  void expect(std::string_view spelling) {
    if (!accept(spelling)) fail_here();
  }
  [[noreturn]] void fail_here() const {
    fail("A syntax error in expression, near `{}'.", text_.substr(peek().position));
  }

  /// Takes the operator that the next tokens spell, joining `>` to what directly follows it.
  std::string_view take_operator() {
    const Token& first = take();
    size_t length = first.text.size();
    const auto join = [&](std::string_view next) {
      if (peek().position == first.position + length && accept(next)) ++length;
    };
    if (first.is(">")) {
      join(">");
      join("=");
    }
    if (length > first.text.size()) return text_.substr(first.position, length);
    return first.kind == Token::Kind::Punctuation ? first.text : "";
  }

  size_t mark() const { return index_; }
  void rewind(size_t mark) { index_ = mark; }
  /// The text of the tokens from `mark` up to the cursor.
  std::string_view text_since(size_t mark) const {
    const Token& last = tokens_[index_ - 1];
    const size_t begin = tokens_[mark].position;
    return text_.substr(begin, last.position + last.text.size() - begin);
  }

  /// Counts one level of the parser's recursion for as long as the result lives.
  auto nest() {
    if (++depth_ > kMaxNesting) fail_as_too_deep();
    return ScopeExit([this] { --depth_; });
  }

 private:
  std::string_view text_;
  std::vector<Token> tokens_;
  size_t index_ = 0;
  unsigned depth_ = 0;
};

}  // namespace wavestep::values
