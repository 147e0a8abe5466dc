#include "ui/cli/terminal/line_editor.h"

#include <histedit.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <span>
#include <utility>

#include "support/error.h"
#include "support/text.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

constexpr int kHistorySize = 1000;
constexpr size_t kMostListed = 200;

}  // namespace

std::string Completion::common_prefix() const {
  std::string prefix = words.front();
  for (const std::string& word : words) {
    prefix.erase(std::ranges::mismatch(prefix, word).in1, prefix.end());
  }
  return prefix;
}

LineEditor::LineEditor(Completer complete, Idler idle)
    : complete_(std::move(complete)), idle_(std::move(idle)), history_(history_init()) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libedit drops what the locale cannot decode.
  editor_ = el_init("wavestep", stdin, stdout, stderr);
  HistEvent event;
  ::history(history_, &event, H_SETSIZE, kHistorySize);
  ::history(history_, &event, H_SETUNIQUE, 1);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(editor_, EL_PROMPT, on_prompt);
  el_set(editor_, EL_ADDFN, "complete", "Complete a command or a name", on_tab);
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_wset(editor_, EL_GETCFN, on_read);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read(std::string_view prompt) {
  prompt_ = prompt;
  flush_output();
  int count = 0;
  const char* text = el_gets(editor_, &count);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, {}));
  if (text == nullptr && count < 0 && errno == EINTR) fail("Quit");
  if (text == nullptr) return std::nullopt;
  std::string line(trim(text));
  if (HistEvent event; !line.empty()) ::history(history_, &event, H_ENTER, line.c_str());
  return line;
}

LineEditor& LineEditor::owner_of(editline* editor) {
  LineEditor* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *owner;
}

char* LineEditor::on_prompt(editline* editor) { return owner_of(editor).prompt_.data(); }

int LineEditor::on_read(editline* editor, wchar_t* key) {
  LineEditor& owner = owner_of(editor);
  try {
    owner.idle_([&] { el_set(editor, EL_REFRESH); });
  } catch (...) {
    owner.thrown_ = std::current_exception();
    return -1;
  }
  el_wset(editor, EL_GETCFN, EL_BUILTIN_GETCFN);
  const int count = el_wgetc(editor, key);
  el_wset(editor, EL_GETCFN, on_read);
  return count;
}

unsigned char LineEditor::on_tab(editline* editor, int /*key*/) {
  const LineInfo* info = el_line(editor);
  const std::string line(info->buffer, info->cursor);
  const Completion completion = owner_of(editor).complete_(line);
  const auto& [start, words] = completion;
  if (words.empty()) return CC_ERROR;

  std::string addition = completion.common_prefix().substr(line.size() - start);
  if (words.size() == 1 && !words[0].ends_with('/') && !words[0].ends_with(':')) addition += ' ';
  if (!addition.empty()) {
    el_insertstr(editor, addition.c_str());
    return CC_REFRESH;
  }
  const size_t listed = std::min(words.size(), kMostListed);
  say("\n{}", printable(join(std::span(words).first(listed), "  ")));
  if (listed < words.size()) say("... and {} more", words.size() - listed);
  return CC_REDISPLAY;
}

}  // namespace wavestep::cli
