#pragma once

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
};

/// Reads lines from the terminal, with editing, history and completion.
class LineEditor {
 public:
  using Completer = std::function<Completion(std::string_view line)>;

  explicit LineEditor(Completer complete);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// Nothing at the end of input. Throws "Quit" at Ctrl-C.
  std::optional<std::string> read(std::string_view prompt);

 private:
  static LineEditor& owner_of(editline* editor);
  static char* on_prompt(editline* editor);
  static unsigned char on_tab(editline* editor, int key);

  Completer complete_;
  std::string prompt_;
  editline* editor_;
  struct history* history_;
};

}  // namespace wavestep::cli
