// Breakpoints of every kind, and the exception filters.

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/dap/memory_reference.h"
#include "ui/dap/requests/requests.h"
#include "ui/dap/value_tree.h"
#include "values/children.h"

namespace wavestep::dap {
namespace {

using engine::BreakpointOptions;
using Kind = BreakpointOptions::Kind;
using Wish = BreakpointList::Wish;

constexpr std::string_view kFindings = "findings";
constexpr std::string_view kOncePerDispatch = "dispatch";

/// All but the first are the events of `catch`.
struct Filter {
  std::string_view id;
  std::string_view label;
  std::string_view description;
};

constexpr Filter kFilters[] = {
    {kFindings, "GPU bugs",
     "Check for bad accesses, races, mismatched barriers and hangs. Set it before the program "
     "starts."},
    {"hiperr", "HIP errors", "Stop when a HIP call returns an error, which is then $_hiperr."},
    {"nan", "NaNs", "Stop where a kernel is about to make a NaN from numbers."},
    {"launch", "Kernel launches", "Stop in the first wave of each dispatch."},
    {"throw", "C++ throw", "Stop when the host throws an exception."},
    {"catch", "C++ catch", "Stop when the host catches an exception."},
};

/// "x is {x}" as the arguments of `printf`. A backslash makes a brace plain.
std::string print_arguments(std::string_view message) {
  std::string format;
  std::string expressions;
  for (size_t at = 0; at < message.size(); ++at) {
    const std::string_view pair = message.substr(at, 2);
    if (pair == "\\{" || pair == "\\}") {
      format += message[++at];
    } else if (message[at] == '{') {
      const size_t begin = at + 1;
      for (int depth = 1; depth > 0; depth += (message[at] == '{') - (message[at] == '}')) {
        if (++at == message.size()) fail("The message has a '{{' without its '}}'.");
      }
      format += "%V";
      expressions += strfmt(", ({})", message.substr(begin, at - begin));
    } else {
      if (message[at] == '"' || message[at] == '\\') format += '\\';
      format += message[at] == '%' ? "%%" : std::string(1, message[at]);
    }
  }
  return strfmt(R"("{}\n"{})", format, expressions);
}

uint64_t hits_to_ignore(const std::string& hit_condition) {
  std::string_view text = trim(hit_condition);
  if (text.empty()) return 0;
  const bool is_strict = text.starts_with('>') && !text.starts_with(">=");
  text.remove_prefix(text.starts_with(">=") ? 2 : is_strict ? 1 : 0);
  const std::optional<uint64_t> count = parse_decimal<uint64_t>(trim(text));
  if (!count)
    fail("A hit count is N or >=N to stop from the Nth hit on, or >N. A wave is one hit.");
  return is_strict || *count == 0 ? *count : *count - 1;
}

using Adder = std::function<const engine::Breakpoint&(BreakpointOptions)>;

/// What all kinds have in common.
Wish wish_for(Session& session, const Arguments& item, Adder add) {
  return {item.json(), [&session, add = std::move(add), condition = item.text("condition", ""),
                        hit_condition = item.text("hitCondition", ""),
                        message = item.text("logMessage", ""), mode = item.text("mode", "")] {
            const uint64_t ignored = hits_to_ignore(hit_condition);
            BreakpointOptions options{.is_once_per_dispatch = mode == kOncePerDispatch,
                                      .condition = std::string(trim(condition))};
            if (!message.empty()) {
              options.kind = Kind::Print;
              options.print_arguments = print_arguments(message);
            }
            const int number = add(std::move(options)).number;
            session.debugger().breakpoints().get(number).ignore_count = ignored;
            return number;
          }};
}

Wish wish_at(Session& session, const Arguments& item, std::string text,
             std::function<engine::LocationSpec()> locate) {
  return wish_for(
      session, item,
      [&session, text = std::move(text),
       locate = std::move(locate)](BreakpointOptions options) -> const engine::Breakpoint& {
        options.text = text;
        return session.debugger().breakpoints().add(engine::Resolver(locate()), std::move(options));
      });
}

std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name) {
  constexpr size_t kMostBreakpoints = 1000;
  if (arguments[name].size() > kMostBreakpoints)
    fail("One request can set at most {} breakpoints.", kMostBreakpoints);
  return arguments.objects(name);
}

Json replace(Session& session, const BreakpointList::Group& group, std::vector<Wish> wishes) {
  return {{"breakpoints", session.breakpoints().replace(group, std::move(wishes))}};
}

Json set_breakpoints(Session& session, const Arguments& arguments) {
  const std::string path = session.client().path_of(arguments.object("source"));
  Json modern = {{"breakpoints", arguments["breakpoints"]}};
  if (!arguments.has("breakpoints")) {
    for (const int line : arguments.naturals("lines"))
      modern["breakpoints"].push_back({{"line", line}});
  }
  std::vector<Wish> wishes;
  for (const Arguments& item : items_of(Arguments(modern), "breakpoints")) {
    const unsigned line = session.client().own_line(item.natural("line"));
    wishes.push_back(wish_at(session, item, strfmt("{}:{}", path, line), [&session, path, line] {
      return engine::LineSpec{session.client().recorded_path(session.shell(), path), line};
    }));
  }
  return replace(session, {"breakpoint", path}, std::move(wishes));
}

Json set_function_breakpoints(Session& session, const Arguments& arguments) {
  std::vector<Wish> wishes;
  for (const Arguments& item : items_of(arguments, "breakpoints")) {
    const std::string name = item.text("name");
    wishes.push_back(wish_at(session, item, name, [&session, name] {
      if (trim(name).empty()) fail("The function has no name.");
      return cli::location_argument(session.shell(), name);
    }));
  }
  return replace(session, {"function breakpoint"}, std::move(wishes));
}

Json set_instruction_breakpoints(Session& session, const Arguments& arguments) {
  std::vector<Wish> wishes;
  for (const Arguments& item : items_of(arguments, "breakpoints")) {
    const uint64_t address =
        MemoryReference::parse(item.text("instructionReference")).address.offset +
        item.integer("offset", 0);
    wishes.push_back(wish_at(session, item, strfmt("*{:#x}", address), [&session, address] {
      const engine::AddressSpec spec = engine::address_spec(session.debugger().program(), address);
      // Editors keep these from one session to the next, and a trap in data would corrupt it.
      if (spec.module == nullptr) fail("No code is loaded at {:#x}.", address);
      return spec;
    }));
  }
  return replace(session, {"instruction breakpoint"}, std::move(wishes));
}

WatchOffer offer_to_watch(Session& session, const Subject& subject) {
  if (subject.path.empty()) fail("No expression names this value.");
  const engine::View view = session.view(subject.frame);
  const values::Value value = subject.find(view);
  const std::optional<Address> address = value.address();
  const bool is_global = address && address->space == AddressSpace::Global;
  // What a pointer leads to outlives the pointer. A plain local ends with its frame.
  WatchOffer offer{subject.path,
                   is_global && subject.path.find_first_of("*>[") != std::string::npos};
  const engine::Watchpoint trial(session.debugger().surroundings(), view, offer.expression,
                                 offer.by_location);
  if (subject.frame.thread) offer.frame_id = session.frames().add(subject.frame);
  if (offer.by_location) {
    offer.lasting_expression = values::path_by_address(value);
  } else if (!trial.return_address() && is_global) {
    offer.lasting_expression = offer.expression;
  }
  return offer;
}

Subject subject_to_watch(Session& session, const Arguments& arguments) {
  const std::string name = arguments.text("name");
  if (const int branch = arguments.natural("variablesReference", 0); branch != 0)
    return find_child(session, session.branches()[branch], name);

  std::string expression = name;
  const int bytes = arguments.natural("bytes", 0);
  if (arguments.flag("asAddress")) {
    expression = strfmt("*(unsigned char *) {:#x}@{}", MemoryReference::parse(name).address.offset,
                        std::max(bytes, 1));
  } else if (bytes != 0) {
    expression = strfmt("*(unsigned char *) &({})@{}", name, bytes);
  }
  return subject_of(session.frame_of(arguments), expression);
}

Json data_breakpoint_info(Session& session, const Arguments& arguments) {
  try {
    const Subject subject = subject_to_watch(session, arguments);
    const WatchOffer offer = offer_to_watch(session, subject);
    return {{"dataId", std::to_string(session.watch_offers().add(offer))},
            {"description", subject.is_of_one_lane
                                ? strfmt("{} in lane {}", subject.path, subject.frame.thread->lane)
                                : subject.path},
            {"accessTypes", {"write", "read", "readWrite"}},
            {"canPersist", false}};
  } catch (const Error& error) {
    return {{"dataId", nullptr}, {"description", error.what()}};
  }
}

const engine::Breakpoint& add_watchpoint(Session& session, const std::string& data_id,
                                         BreakpointOptions options) {
  const WatchOffer offer = session.watch_offers()[parse_decimal<int>(data_id).value_or(0)];
  const bool is_stale = offer.frame_id != 0 && !session.frames().has(offer.frame_id);
  if (is_stale && offer.lasting_expression.empty())
    fail("The program has run since this variable was chosen. Choose it again.");
  const engine::View view = session.view(
      offer.frame_id == 0 || is_stale ? FrameName{} : session.frames()[offer.frame_id]);
  engine::Watchpoint watch(session.debugger().surroundings(), view,
                           is_stale ? offer.lasting_expression : offer.expression,
                           offer.by_location);
  options.text = offer.expression;
  options.is_by_stepping = watch.needs_every_step();
  const engine::Breakpoint& added =
      session.debugger().breakpoints().add(std::move(watch), std::move(options), view);
  if (const std::optional<std::string> caveat = added.watch->caveat()) cli::say("{}", *caveat);
  return added;
}

Json set_data_breakpoints(Session& session, const Arguments& arguments) {
  std::vector<Wish> wishes;
  for (const Arguments& item : items_of(arguments, "breakpoints")) {
    const std::string access = item.text("accessType", "write");
    const Kind kind = access == "read"        ? Kind::ReadWatch
                      : access == "readWrite" ? Kind::AccessWatch
                                              : Kind::Watch;
    wishes.push_back(wish_for(session, item,
                              [&session, kind, id = item.text("dataId")](
                                  BreakpointOptions options) -> const engine::Breakpoint& {
                                options.kind = kind;
                                return add_watchpoint(session, id, std::move(options));
                              }));
  }
  return replace(session, {"data breakpoint"}, std::move(wishes));
}

Wish wish_to_catch(Session& session, const std::string& id, const std::string& condition) {
  return {Json::array({id, condition}), [&session, id, condition] {
            if (std::ranges::count(kFilters, id, &Filter::id) == 0)
              fail("There is no filter \"{}\".", id);
            session.execute_quietly(
                strfmt("catch {}{}{}", id, trim(condition).empty() ? "" : " if ", condition));
            return session.shell().memory().last_breakpoint;
          }};
}

/// Checks are a setting and not a breakpoint.
Json set_findings_filter(Session& session, bool is_on) {
  try {
    const bool changes = std::exchange(session.setup().stops_at_findings, is_on) != is_on;
    if (changes && session.has_debugger()) apply_checks(session);
    return {{"verified", true}};
  } catch (const Error& error) {
    session.setup().stops_at_findings = false;
    return {{"verified", false}, {"reason", "failed"}, {"message", error.what()}};
  }
}

Json set_exception_breakpoints(Session& session, const Arguments& arguments) {
  std::vector<std::pair<std::string, std::string>> chosen;
  for (const std::string& id : arguments.texts("filters")) chosen.emplace_back(id, "");
  for (const Arguments& option : arguments.objects("filterOptions"))
    chosen.emplace_back(option.text("filterId"), option.text("condition", ""));
  if (chosen.size() > 2 * std::size(kFilters)) fail("There are not that many filters.");

  std::vector<Wish> wishes;
  for (const auto& [id, condition] : chosen) {
    if (id != kFindings) wishes.push_back(wish_to_catch(session, id, condition));
  }
  const Json findings = set_findings_filter(session, wishes.size() < chosen.size());
  Json body = replace(session, {"exception"}, std::move(wishes));
  Json& answers = body["breakpoints"];
  for (int i = 0; const auto& [id, condition] : chosen) {
    if (id == kFindings) answers.insert(answers.begin() + i, findings);
    ++i;
  }
  return body;
}

}  // namespace

Json exception_filters() {
  Json filters = Json::array();
  for (const Filter& filter : kFilters) {
    filters.push_back({{"filter", filter.id},
                       {"label", filter.label},
                       {"description", filter.description},
                       {"supportsCondition", filter.id != kFindings}});
  }
  return filters;
}

Json breakpoint_modes() {
  const Json kinds = {"source", "instruction"};
  return {
      {{"mode", "wave"}, {"label", "Every wave"}, {"appliesTo", kinds}},
      {{"mode", kOncePerDispatch}, {"label", "First wave of each dispatch"}, {"appliesTo", kinds}}};
}

std::vector<Handler> breakpoint_requests() {
  return {
      {"setBreakpoints", set_breakpoints},
      {"setFunctionBreakpoints", set_function_breakpoints},
      {"setInstructionBreakpoints", set_instruction_breakpoints},
      {"dataBreakpointInfo", data_breakpoint_info, false, true},
      {"setDataBreakpoints", set_data_breakpoints},
      {"setExceptionBreakpoints", set_exception_breakpoints},
  };
}

}  // namespace wavestep::dap
