#include "ui/dap/breakpoint_list.h"

#include <algorithm>

#include "ui/dap/session.h"

namespace wavestep::dap {

Json BreakpointList::replace(const Group& group, std::vector<Wish> wishes) {
  std::vector<Entry> old;
  for (Entry& entry : std::exchange(entries_, {}))
    (entry.group == group ? old : entries_).push_back(std::move(entry));

  const size_t first = entries_.size();
  for (Wish& wish : wishes) {
    const auto same = std::ranges::find_if(old, [&](const Entry& entry) {
      return entry.wish.request == wish.request && exists(entry);
    });
    if (same == old.end()) {
      entries_.push_back({.id = ++last_id_, .group = group, .wish = std::move(wish)});
    } else {
      entries_.push_back(std::move(*same));
      old.erase(same);
    }
  }
  for (const Entry& entry : old) {
    if (exists(entry)) session_.debugger().breakpoints().remove(*entry.number);
  }
  if (session_.has_debugger()) plant_waiting();

  Json answers = Json::array();
  for (size_t i = first; i < entries_.size(); ++i)
    answers.push_back(entries_[i].told = describe(entries_[i]));
  return answers;
}

void BreakpointList::plant_waiting() {
  for (Entry& entry : entries_) {
    if (entry.number || !entry.problem.empty()) continue;
    try {
      if (session_.setup().is_without_debugging) fail("The program runs without debugging.");
      entry.number = entry.wish.plant();
    } catch (const Error& error) {
      entry.problem = error.what();
    }
  }
}

void BreakpointList::tell_news() {
  if (!session_.has_debugger()) return;
  const auto tell = [this](std::string_view reason, const Json& breakpoint) {
    session_.outbox().event("breakpoint", {{"reason", reason}, {"breakpoint", breakpoint}});
  };
  const auto is_gone = [this](const Entry& entry) { return entry.number && !exists(entry); };
  for (const auto& [number, breakpoint] : session_.debugger().breakpoints().all()) {
    if (find(number) == nullptr) adopt(breakpoint);
  }
  for (Entry& entry : entries_) {
    if (is_gone(entry)) {
      tell("removed", entry.told);
    } else if (Json now = describe(entry); now != entry.told) {
      tell(entry.told.is_null() ? "new" : "changed", now);
      entry.told = std::move(now);
    }
  }
  std::erase_if(entries_, is_gone);
}

// An editor can show only those on lines. It will ask for one again by its line alone.
void BreakpointList::adopt(const engine::Breakpoint& breakpoint) {
  if (breakpoint.kind != engine::Breakpoint::Kind::Stop || breakpoint.is_temporary ||
      breakpoint.locations.empty() ||
      !std::holds_alternative<engine::LineSpec>(breakpoint.resolver->spec())) {
    return;
  }
  Client& client = session_.client();
  const symbols::SourceLine& place = breakpoint.locations.front().site.source;
  const Json source = client.describe(session_.shell(), place.file);
  if (source.is_null()) return;
  entries_.push_back({.id = ++last_id_,
                      .group = {"breakpoint", client.path_of(Arguments(source))},
                      .wish = {.request = {{"line", client.clients_line(place.line)}}},
                      .number = breakpoint.number});
}

bool BreakpointList::exists(const Entry& entry) const {
  return entry.number && session_.debugger().breakpoints().all().contains(*entry.number);
}

Json BreakpointList::describe(const Entry& entry) const {
  const auto unverified = [&](std::string_view reason, const std::string& message) {
    return Json{{"id", entry.id}, {"verified", false}, {"reason", reason}, {"message", message}};
  };
  if (!entry.problem.empty()) return unverified("failed", entry.problem);
  if (!entry.number) return unverified("pending", "The program has not been read yet.");

  engine::Debugger& debugger = session_.debugger();
  const engine::Breakpoint& breakpoint = debugger.breakpoints().get(*entry.number);
  Json answer = {{"id", entry.id}, {"verified", true}};
  if (breakpoint.is_watchpoint() || breakpoint.is_catchpoint()) return answer;
  if (breakpoint.locations.empty())
    return unverified("pending", breakpoint.resolver->explain_absence(debugger.program()));

  const engine::CodeLocation& location = breakpoint.locations.front();
  const Json source = session_.client().describe(session_.shell(), location.site.source.file);
  if (!source.is_null()) {
    answer["source"] = source;
    answer["line"] = session_.client().clients_line(location.site.source.line);
  }
  if (std::holds_alternative<engine::AddressSpec>(breakpoint.resolver->spec()) &&
      location.is_loaded()) {
    answer["instructionReference"] = strfmt("{:#x}", location.address());
  }
  return answer;
}

const BreakpointList::Entry* BreakpointList::find(int number) const {
  const auto found = std::ranges::find(entries_, std::optional(number), &Entry::number);
  return found != entries_.end() ? &*found : nullptr;
}

std::optional<int> BreakpointList::id_of(int number) const {
  const Entry* entry = find(number);
  return entry != nullptr ? std::optional(entry->id) : std::nullopt;
}

std::string BreakpointList::reason_for(int number) const {
  const Entry* entry = find(number);
  return entry != nullptr && entry->group.reason != "exception" ? entry->group.reason
                                                                : "breakpoint";
}

}  // namespace wavestep::dap
