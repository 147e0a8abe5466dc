#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The input syntax of GDB/MI.

namespace wavestep::mi {

/// Removes the digits from the front of a line. Its result is to begin with them.
std::string_view take_token(std::string_view& line);

/// One MI command. A handler takes its options first, and then its arguments in order; every call
/// throws, naming the command, if what it wants is missing or malformed.
class Request {
 public:
  /// The options that any command may have, before its own.
  struct Selection {
    std::optional<int64_t> thread;
    std::optional<int64_t> lane;
    std::optional<int64_t> frame;
    bool is_for_all = false;  ///< `--all` or `--thread-group`.
  };

  /// `line` begins with the dash.
  explicit Request(std::string_view line);

  const std::string& name() const { return name_; }
  const Selection& selection() const { return selection_; }
  /// All that follows the selection, as it was typed.
  const std::string& text() const { return text_; }

  // An option may stand anywhere before "--".
  bool take_flag(std::string_view flag);
  std::optional<std::string> take_option(std::string_view option);
  std::optional<int64_t> take_number_option(std::string_view option);

  /// Whether any arguments are left.
  bool has_more();
  size_t count();
  /// Takes the next argument if it is `word`.
  bool take_if(std::string_view word);
  /// `what` is for the error: "a thread".
  std::string take(std::string_view what);
  int64_t take_number(std::string_view what);
  std::vector<std::string> take_all();
  /// All that is left: one C string, or else the words as they were typed.
  std::string take_rest();
  /// Throws if any arguments are left.
  void finish();

  [[noreturn]] void reject(std::string_view complaint) const;

 private:
  struct Word {
    std::string value;
    size_t start = 0;  ///< In `text_`.
    size_t end = 0;
    bool is_quoted = false;
  };
  using Words = std::deque<Word>;

  /// Split only when asked for, because the text of `-gdb-set` follows other rules.
  Words& words();
  Words::iterator find_option(std::string_view option);
  int64_t number_in(std::string_view word, std::string_view what) const;

  std::string name_;
  Selection selection_;
  std::string text_;
  std::optional<Words> words_;
};

}  // namespace wavestep::mi
