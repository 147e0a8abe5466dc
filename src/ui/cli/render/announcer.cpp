#include "ui/cli/render/announcer.h"

#include "engine/control/signals.h"
#include "ui/cli/render/stops.h"
#include "ui/cli/render/target_ids.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {

void Announcer::host_thread_started(const engine::KnownThread& thread) {
  if (settings_.thread_events) notice(strfmt("[New {}]", target_id(thread)));
}

void Announcer::host_thread_exited(const engine::KnownThread& thread) {
  if (settings_.thread_events) notice(strfmt("[{} exited]", target_id(thread)));
}

void Announcer::child_released(pid_t child, bool is_vfork) {
  notice(strfmt("[Detaching after {} from child process {}]", is_vfork ? "vfork" : "fork", child));
}

void Announcer::followed_process_ended(const engine::Stop& end) {
  notice(strfmt("[Process {} {}]", end.thread.host_id, describe_end(end)));
}

void Announcer::signal_passed(const engine::KnownThread& thread, int signal) {
  output(strfmt("\nThread {} received signal {}, {}.\n", thread.number, engine::signal_name(signal),
                engine::signal_description(signal)));
}

void Announcer::notice(std::string_view text) { output(printable(text) + '\n'); }

void Announcer::warning(std::string_view text) { write_error("warning: " + printable(text)); }

void Announcer::output(std::string_view text) {
  write_output(text);
  flush_output();
}

}  // namespace wavestep::cli
