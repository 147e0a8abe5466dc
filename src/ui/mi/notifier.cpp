#include "ui/mi/notifier.h"

#include "ui/mi/render/breakpoints.h"
#include "ui/mi/render/frames.h"
#include "ui/mi/render/libraries.h"

namespace wavestep::mi {

Notifier::~Notifier() {
  if (shell_.debugger().is_running()) shell_.debugger().process().set_write_observer({});
}

void Notifier::send(std::string_view event, const Tuple& results) {
  link_.send(record(strfmt("={}", event), results));
}

// Within one run no number is used twice.
bool Notifier::has_restarted() {
  const engine::KnownThread* first = shell_.debugger().process().threads().find(1);
  return first != nullptr && first->host_id != process_;
}

bool Notifier::tell_of_process() {
  engine::Debugger& debugger = shell_.debugger();
  if (process_ && (!debugger.is_running() || has_restarted())) tell_of_exit({});
  if (!debugger.is_running()) return false;

  const bool is_new = !process_;
  if (is_new) {
    engine::Process& process = debugger.process();
    const engine::KnownThread* first = process.threads().find(1);
    process_ = first != nullptr ? first->host_id : process.host().pid();
    process.set_write_observer([this](auto... write) { note_write(write...); });
    send("thread-group-started", {{"id", kThreadGroup}, {"pid", process.host().pid()}});
    accept_focus();
  }
  tell_of_threads();
  tell_of_libraries();
  return is_new;
}

void Notifier::tell_of_exit(std::optional<int> status) {
  if (!std::exchange(process_, {})) return;
  std::string records;
  for (const int number : std::exchange(threads_, {})) {
    records += record("=thread-exited", {{"id", number}, {"group-id", kThreadGroup}});
  }
  Tuple results{{"id", kThreadGroup}};
  if (status) results.add("exit-code", strfmt("{:#o}", *status));
  link_.send(records + record("=thread-group-exited", results));
  libraries_.clear();
  writes_.clear();
}

void Notifier::tell_of_threads() {
  engine::Debugger& debugger = shell_.debugger();
  const auto& present = debugger.process().threads().by_number();
  std::string records;
  std::erase_if(threads_, [&](int number) {
    if (present.contains(number)) return false;
    records += record("=thread-exited", {{"id", number}, {"group-id", kThreadGroup}});
    return true;
  });
  for (const auto& [number, thread] : present) {
    if (!threads_.insert(number).second) continue;
    records += record("=thread-created", {{"id", number}, {"group-id", kThreadGroup}});
    if (debugger.control_settings().is_non_stop && debugger.control().is_running(thread)) {
      records += record("*running", {{"thread-id", number}});
    }
  }
  link_.send(records);
}

void Notifier::tell_of_libraries() {
  std::set<std::string> present;
  for (const engine::ImagePtr& image : shell_.debugger().program().images()) {
    if (!is_library(*image) || !present.insert(image->name).second) continue;
    if (libraries_.erase(image->name) == 0) send("library-loaded", describe_library(*image));
  }
  for (const std::string& name : std::exchange(libraries_, std::move(present))) {
    send("library-unloaded", library_names(name).add("thread-group", kThreadGroup));
  }
}

void Notifier::tell_of_breakpoints(bool includes_deletions) {
  const auto& present = shell_.debugger().breakpoints().all();
  for (const auto& [number, breakpoint] : present) {
    const Tuple results = describe_breakpoint(shell_, breakpoint, dialect_);
    const auto [told, is_new] = breakpoints_.try_emplace(number);
    if (std::exchange(told->second, results.contents()) == results.contents()) continue;
    send(is_new ? "breakpoint-created" : "breakpoint-modified", results);
  }
  if (!includes_deletions) return;
  std::erase_if(breakpoints_, [&](const auto& told) {
    if (present.contains(told.first)) return false;
    send("breakpoint-deleted", {{"id", told.first}});
    return true;
  });
}

void Notifier::accept_breakpoints() {
  breakpoints_.clear();
  for (const auto& [number, breakpoint] : shell_.debugger().breakpoints().all()) {
    breakpoints_[number] = describe_breakpoint(shell_, breakpoint, dialect_).contents();
  }
}

Notifier::Focus Notifier::present_focus() {
  if (!shell_.debugger().is_running()) return {};
  const engine::Focus& focus = shell_.debugger().focus();
  return {focus.thread().number, focus.thread().lane, focus.level()};
}

void Notifier::tell_of_focus() {
  const Focus told = std::exchange(focus_, present_focus());
  if (told == focus_ || !shell_.debugger().is_running()) return;
  send("thread-selected",
       Tuple{{"id", shell_.debugger().focus().thread().number}}.append(describe_focus(shell_)));
}

void Notifier::note_write(const engine::Thread& thread, unsigned lane, Address address,
                          size_t size) {
  engine::Process& process = shell_.debugger().process();
  Tuple results;
  if (address.space == AddressSpace::PrivateLane || address.space == AddressSpace::PrivateWave) {
    results.add("thread-id", process.known(thread).number);
    if (address.space == AddressSpace::PrivateLane) results.add("lane-id", lane);
  } else {
    results.add("thread-group", kThreadGroup);
  }
  writes_.push_back(results.add("addr", padded(address)).add("len", strfmt("{:#x}", size)));
}

void Notifier::tell_of_writes() {
  for (const Tuple& results : std::exchange(writes_, {})) send("memory-changed", results);
}

}  // namespace wavestep::mi
