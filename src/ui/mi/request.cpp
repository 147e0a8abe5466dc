#include "ui/mi/request.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace wavestep::mi {
namespace {

bool is_octal(char letter) { return letter >= '0' && letter <= '7'; }

/// `at` is just past the backslash, and moves past the escape.
char unescape(std::string_view text, size_t& at) {
  constexpr std::string_view kEscapes = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v";
  if (!is_octal(text[at])) {
    const size_t known = kEscapes.find(text[at++]);
    return known == std::string_view::npos ? text[at - 1] : kMeanings[known];
  }
  unsigned code = 0;
  for (const size_t end = std::min(at + 3, text.size()); at < end && is_octal(text[at]); ++at) {
    code = code * 8 + (text[at] - '0');
  }
  return static_cast<char>(code);
}

}  // namespace

std::string_view take_token(std::string_view& line) {
  const std::string_view token = line.substr(0, line.find_first_not_of("0123456789"));
  line.remove_prefix(token.size());
  return token;
}

Request::Request(std::string_view line) : name_(take_word(line).substr(1)) {
  for (std::string_view rest = line;; line = rest) {
    const std::string_view option = take_word(rest);
    if (option == "--thread") {
      selection_.thread = number_in(take_word(rest), "a thread");
    } else if (option == "--lane") {
      selection_.lane = number_in(take_word(rest), "a lane");
    } else if (option == "--frame") {
      selection_.frame = number_in(take_word(rest), "a frame");
    } else if (option == "--thread-group") {
      if (take_word(rest) != "i1") fail("Invalid thread group for the --thread-group option");
      selection_.is_for_all = true;
    } else if (option == "--all") {
      selection_.is_for_all = true;
    } else if (option == "--language") {
      take_word(rest);
    } else {
      break;
    }
  }
  text_ = line;
}

Request::Words& Request::words() {
  if (words_) return *words_;
  Words words;
  for (size_t at = 0; (at = text_.find_first_not_of(kBlanks, at)) != std::string::npos;) {
    Word& word = words.emplace_back(Word{.start = at, .is_quoted = text_[at] == '"'});
    if (word.is_quoted) {
      for (++at; at < text_.size() && text_[at] != '"';) {
        const char letter = text_[at++];
        word.value += letter == '\\' && at < text_.size() ? unescape(text_, at) : letter;
      }
      if (at++ == text_.size()) reject("A string has no closing quote.");
    } else {
      at = std::min(text_.find_first_of(kBlanks, at), text_.size());
      word.value = text_.substr(word.start, at - word.start);
    }
    word.end = at;
  }
  return words_.emplace(std::move(words));
}

Request::Words::iterator Request::find_option(std::string_view option) {
  const auto found = std::ranges::find_if(words(), [&](const Word& word) {
    return !word.is_quoted && (word.value == option || word.value == "--");
  });
  return found != words().end() && found->value == option ? found : words().end();
}

bool Request::take_flag(std::string_view flag) {
  const auto found = find_option(flag);
  if (found == words().end()) return false;
  words().erase(found);
  return true;
}

std::optional<std::string> Request::take_option(std::string_view option) {
  const auto found = find_option(option);
  if (found == words().end()) return std::nullopt;
  if (found + 1 == words().end()) reject(strfmt("Option {} requires an argument.", option));
  std::string value = std::move(found[1].value);
  words().erase(found, found + 2);
  return value;
}

std::optional<int64_t> Request::take_number_option(std::string_view option) {
  const std::optional<std::string> word = take_option(option);
  if (!word) return std::nullopt;
  return number_in(*word, strfmt("a number after {}", option));
}

bool Request::has_more() { return count() > 0; }

size_t Request::count() {
  if (!words().empty() && !words().front().is_quoted && words().front().value == "--") {
    words().pop_front();
  }
  return words().size();
}

bool Request::take_if(std::string_view word) {
  if (!has_more() || words().front().value != word) return false;
  words().pop_front();
  return true;
}

std::string Request::take(std::string_view what) {
  if (!has_more()) reject(strfmt("Expected {}.", what));
  std::string value = std::move(words().front().value);
  words().pop_front();
  return value;
}

int64_t Request::take_number(std::string_view what) { return number_in(take(what), what); }

std::vector<std::string> Request::take_all() {
  std::vector<std::string> all;
  while (has_more()) all.push_back(take({}));
  return all;
}

std::string Request::take_rest() {
  if (count() == 1) return take({});
  std::vector<std::string_view> typed;
  for (const Word& word : words()) {
    typed.push_back(std::string_view(text_).substr(word.start, word.end - word.start));
  }
  words().clear();
  return join(typed, " ");
}

void Request::finish() {
  if (has_more()) reject(strfmt("Unexpected \"{}\".", words().front().value));
}

void Request::reject(std::string_view complaint) const { fail("-{}: {}", name_, complaint); }

int64_t Request::number_in(std::string_view word, std::string_view what) const {
  const std::optional<int64_t> number = parse_decimal<int64_t>(word);
  if (!number) reject(strfmt("Expected {}, not \"{}\".", what, word));
  return *number;
}

}  // namespace wavestep::mi
