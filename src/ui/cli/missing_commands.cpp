#include "ui/cli/missing_commands.h"

#include "support/format.h"
#include "support/text.h"

namespace wavestep::cli {
namespace {

struct Family {
  std::string_view parent;
  std::string_view words;
};

constexpr Family kMissing[] = {
    {"",
     "actions add-inferior add-symbol-file alias apropos append "
     "bookmark break-range checkpoint clone-inferior collect compare-sections compile "
     "demangle disconnect dump edit exec-file explore faas find flushregs forward-search "
     "ftrace goto-bookmark guile hbreak inferior interpreter-exec "
     "jit-reader-load jump layout load macro maintenance make mem monitor "
     "nosharedlibrary overlay path pipe py python python-interactive queue-signal rbreak "
     "refresh remote remove-inferiors remove-symbol-file restart restore return reverse-search "
     "save search section sharedlibrary skip strace symbol-file taas target task tdump "
     "tfaas tfind thbreak trace tsave tstart tstatus tstop tty tui tvariable winheight with"},
    {"info",
     "auto-load auxv bookmarks checkpoints classes common connections copying exceptions "
     "extensions files float frame-filter guile macro macros mem module modules os pretty-printer "
     "probes proc program scope selectors skip static-tracepoint-markers target tasks "
     "terminal tracepoints tvariables type-printers unwinder vector vtbl warranty "
     "win xmethod"},
    {"catch", "assert exception handlers load signal syscall unload"},
    {"tcatch", "assert exception handlers load signal syscall unload"},
    {"enable", "count delete once"},
    {"record", "btrace delete function-call-history instruction-history save"},
    {"thread", "name"},
    {"frame", "address apply view"},
    {"set",
     "backtrace can-use-hw-watchpoints case-sensitive "
     "debug debug-file-directory disassemble-next-line displaced-stepping editing "
     "exec-wrapper filename-display follow-exec-mode index-cache "
     "input-radix max-completions max-value-size osabi overload-resolution "
     "radix remote schedule-multiple step-mode "
     "sysroot trace-commands tui"},
    {"set print",
     "array characters entry-values finish frame-info nibbles raw-frame-arguments raw-values "
     "symbol-filename symbol-loading type vtbl"},
};

}  // namespace

std::optional<std::string> missing_command(std::string_view name, bool exactly) {
  const size_t space = name.rfind(' ');
  const std::string_view typed = name.substr(space + 1);
  const std::string_view shown = name.substr(0, space + 1);
  std::string parent(trim(shown));
  if (parent.starts_with("show")) parent.replace(0, 4, "set");

  for (const Family& family : kMissing) {
    for (std::string_view words = family.words; family.parent == parent && !words.empty();) {
      const std::string_view word = take_word(words);
      if (exactly ? word == typed : typed.size() >= 2 && word.starts_with(typed)) {
        return strfmt("Wavestep does not have GDB's \"{}{}\" command.", shown, word);
      }
    }
  }
  return std::nullopt;
}

}  // namespace wavestep::cli
