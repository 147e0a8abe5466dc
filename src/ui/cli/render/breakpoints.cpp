#include "ui/cli/render/breakpoints.h"

#include "ui/cli/render/instructions.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

using engine::Breakpoint;
using engine::CodeLocation;
using Kind = engine::BreakpointOptions::Kind;

struct KindNames {
  const char* title;
  const char* type;  ///< In the table.
};

// A watchpoint is "hardware" unless it single-steps, which is what GDB's users go by.
KindNames names_of(const engine::BreakpointOptions& options) {
  switch (options.kind) {
    case Kind::Stop:
      return {options.is_temporary ? "Temporary breakpoint" : "Breakpoint", "breakpoint"};
    case Kind::Print: return {"Dprintf", "dprintf"};
    case Kind::Watch:
      if (options.is_by_stepping) return {"Watchpoint", "watchpoint"};
      return {"Hardware watchpoint", "hw watchpoint"};
    case Kind::ReadWatch: return {"Hardware read watchpoint", "read watchpoint"};
    case Kind::AccessWatch: return {"Hardware access (read/write) watchpoint", "acc watchpoint"};
    default: return {options.is_temporary ? "Temporary catchpoint" : "Catchpoint", "catchpoint"};
  }
}

std::string place_of(const CodeLocation& location) {
  const symbols::CodeSite& site = location.site;
  if (site.function != nullptr && site.source.file != nullptr) {
    return printable(strfmt("in {} at {}:{}", site.function->signature, site.source.file->name,
                            site.source.line));
  }
  return site.symbol != nullptr ? symbol_label(*site.symbol, site.address) : "";
}

std::string details_of(const Breakpoint& breakpoint) {
  std::string text;
  if (!breakpoint.condition.empty()) text += strfmt("\tstop only if {}\n", breakpoint.condition);
  if (breakpoint.thread) text += strfmt("\tstop only in thread {}\n", *breakpoint.thread);
  if (breakpoint.is_once_per_dispatch && !breakpoint.is_catchpoint())
    text += "\tstop only once in each dispatch\n";
  if (breakpoint.hit_count > 0) {
    text += strfmt("\t{} already hit {} time{}\n",
                   breakpoint.is_catchpoint() ? "catchpoint" : "breakpoint", breakpoint.hit_count,
                   breakpoint.hit_count == 1 ? "" : "s");
  }
  if (breakpoint.ignore_count > 0)
    text += strfmt("\tignore next {} hits\n", breakpoint.ignore_count);
  if (breakpoint.kind == Kind::Print)
    text += strfmt("        printf {}\n", breakpoint.print_arguments);
  for (const std::string& line : breakpoint.commands) text += strfmt("        {}\n", line);
  return text;
}

}  // namespace

std::string_view kind_title(const engine::BreakpointOptions& options) {
  return names_of(options).title;
}

std::string_view kind_type(const engine::BreakpointOptions& options) {
  return names_of(options).type;
}

void mention(const Breakpoint& breakpoint) {
  const std::string title = strfmt("{} {}", kind_title(breakpoint), breakpoint.number);
  if (breakpoint.locations.empty()) return say("{} ({}) pending.", title, breakpoint.text);
  const CodeLocation& first = breakpoint.locations.front();
  std::string text = strfmt("{} at {:#x}", title, first.address());
  if (breakpoint.locations.size() > 1) {
    text += strfmt(": {}. ({} locations)", breakpoint.text, breakpoint.locations.size());
  } else if (const auto& [file, line] = first.site.source; file != nullptr) {
    text += strfmt(": file {}, line {}.", printable(file->name), line);
  }
  say("{}", text);
}

Table breakpoint_table() {
  return Table({{"Num", 7}, {"Type", 14}, {"Disp"}, {"Enb"}, {"Address", 18}, {"What"}});
}

void add_rows(Table& table, const Breakpoint& breakpoint) {
  const auto address_of = [](const CodeLocation& location) {
    return strfmt("{:#018x}", location.address());
  };
  const auto& locations = breakpoint.locations;
  const auto add_main_row = [&](std::string address, std::string what) {
    table.add({std::to_string(breakpoint.number), names_of(breakpoint).type,
               breakpoint.is_temporary ? "del" : "keep", breakpoint.is_enabled ? "y" : "n",
               std::move(address), std::move(what)},
              details_of(breakpoint));
  };
  if (breakpoint.is_catchpoint() || breakpoint.watch) return add_main_row("", breakpoint.text);
  if (locations.empty()) return add_main_row("<PENDING>", breakpoint.text);
  if (locations.size() == 1) return add_main_row(address_of(locations[0]), place_of(locations[0]));
  add_main_row("<MULTIPLE>", "");
  for (size_t index = 0; index < locations.size(); ++index) {
    table.add({strfmt("{}.{}", breakpoint.number, index + 1), "", "",
               breakpoint.is_enabled ? "y" : "y-", address_of(locations[index]),
               place_of(locations[index])});
  }
}

}  // namespace wavestep::cli
