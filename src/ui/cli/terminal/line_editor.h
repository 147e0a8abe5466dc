#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct editline;
struct history;

namespace wavestep::cli {

struct Completion {
  size_t start = 0;  ///< Where in the line the word that is being completed begins.
  std::vector<std::string> words;

  /// There is at least one word.
  std::string common_prefix() const;
};

/// Reads lines from the terminal, with editing, history and completion.
class LineEditor {
 public:
  using Completer = std::function<Completion(std::string_view line)>;
  /// Called before each key is read, to do other work until there is one. After any output of its
  /// own it has the line drawn again.
  using Idler = std::function<void(const std::function<void()>& redraw)>;

  LineEditor(Completer complete, Idler idle);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// Nothing at the end of input. Throws "Quit" at Ctrl-C.
  std::optional<std::string> read(std::string_view prompt);

 private:
  static LineEditor& owner_of(editline* editor);
  static char* on_prompt(editline* editor);
  static unsigned char on_tab(editline* editor, int key);
  static int on_read(editline* editor, wchar_t* key);

  Completer complete_;
  Idler idle_;
  std::exception_ptr thrown_;  ///< By `idle_`. It cannot pass through libedit.
  std::string prompt_;
  editline* editor_;
  struct history* history_;
};

}  // namespace wavestep::cli
