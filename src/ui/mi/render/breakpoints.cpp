#include "ui/mi/render/breakpoints.h"

#include "support/text.h"
#include "ui/cli/render/breakpoints.h"
#include "ui/cli/render/instructions.h"
#include "ui/mi/render/frames.h"

namespace wavestep::mi {
namespace {

using engine::Breakpoint;
using Kind = Breakpoint::Kind;

Tuple thread_groups() { return {{"thread-groups", List().add(kThreadGroup)}}; }

Tuple describe_location(cli::Shell& shell, const engine::CodeLocation& location) {
  const symbols::CodeSite& site = location.site;
  Tuple results{{"addr", padded({location.address()})}};
  if (site.function != nullptr && site.source.file != nullptr) {
    results.add("func", site.function->signature).append(describe_source(shell, site.source));
  } else if (site.symbol != nullptr) {
    results.add("at", cli::symbol_label(*site.symbol, site.address));
  }
  return results.append(thread_groups());
}

/// The word that follows `catch`, which is the last of the text unless a kernel is named there.
std::string_view catch_type(const Breakpoint& breakpoint) {
  return breakpoint.kind == Kind::CatchLaunch ? "launch" : cli::last_word(breakpoint.text);
}

Tuple describe_place(cli::Shell& shell, const Breakpoint& breakpoint) {
  if (breakpoint.is_catchpoint() || breakpoint.watch) {
    Tuple results{{"what", breakpoint.text}};
    if (breakpoint.is_catchpoint()) results.add("catch-type", catch_type(breakpoint));
    return results.append(thread_groups());
  }
  if (breakpoint.locations.empty()) return {{"addr", "<PENDING>"}, {"pending", breakpoint.text}};
  if (breakpoint.locations.size() > 1) return {{"addr", "<MULTIPLE>"}};
  return describe_location(shell, breakpoint.locations.front());
}

Tuple describe_script(const Breakpoint& breakpoint, const Dialect& dialect) {
  Tuple lines;
  if (breakpoint.kind == Kind::Print) lines.add_nameless("printf " + breakpoint.print_arguments);
  for (const std::string& line : breakpoint.commands) lines.add_nameless(line);
  if (lines.contents().empty()) return {};
  return {{"script", dialect.lists_scripts ? Item(List().append(lines)) : Item(lines)}};
}

}  // namespace

Tuple describe_breakpoint(cli::Shell& shell, const Breakpoint& breakpoint, const Dialect& dialect) {
  Tuple fields{{"number", breakpoint.number},
               {"type", cli::kind_type(breakpoint)},
               {"disp", breakpoint.is_temporary ? "del" : "keep"},
               {"enabled", breakpoint.is_enabled ? "y" : "n"}};
  fields.append(describe_place(shell, breakpoint));
  if (!breakpoint.condition.empty()) fields.add("cond", breakpoint.condition);
  if (breakpoint.thread) fields.add("thread", *breakpoint.thread);
  fields.add("times", breakpoint.hit_count);
  if (breakpoint.ignore_count > 0) fields.add("ignore", breakpoint.ignore_count);
  fields.append(describe_script(breakpoint, dialect));
  if (!breakpoint.is_catchpoint()) fields.add("original-location", breakpoint.text);
  if (breakpoint.is_catchpoint() || breakpoint.watch || breakpoint.locations.size() < 2) {
    return {{"bkpt", fields}};
  }

  Tuple locations;
  for (size_t index = 0; const engine::CodeLocation& location : breakpoint.locations) {
    locations.add_nameless(
        Tuple{{"number", strfmt("{}.{}", breakpoint.number, ++index)}, {"enabled", "y"}}.append(
            describe_location(shell, location)));
  }
  if (!dialect.lists_locations) return Tuple{{"bkpt", fields}}.append(locations);
  return {{"bkpt", fields.add("locations", List().append(locations))}};
}

Tuple mention_watchpoint(int number, const engine::BreakpointOptions& options) {
  const char* name = options.kind == Kind::ReadWatch     ? "hw-rwpt"
                     : options.kind == Kind::AccessWatch ? "hw-awpt"
                                                         : "wpt";
  return {{name, Tuple{{"number", number}, {"exp", options.text}}}};
}

}  // namespace wavestep::mi
