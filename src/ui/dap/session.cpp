#include "ui/dap/session.h"

namespace wavestep::dap {

Session::Session(Outbox& outbox, GpuChooser choose_gpu)
    : outbox_(outbox), choose_gpu_(std::move(choose_gpu)) {}

std::string Session::make_debugger(const GpuFlags& flags,
                                   const std::optional<std::string>& program) {
  GpuChoice choice = choose_gpu_(flags, program);
  shell_ = std::make_unique<cli::Shell>(std::move(choice.backends),
                                        [](std::string_view) { return std::nullopt; });
  shell_->set_listener(&stops_);
  shell_->settings().thread_events = false;
  signal_handlers_.emplace(*shell_);
  return choice.announcement;
}

void Session::drop_debugger() {
  signal_handlers_.reset();
  shell_.reset();
}

cli::Shell& Session::shell() {
  if (!shell_) fail(R"(There is no program yet. Send "launch" or "attach" first.)");
  return *shell_;
}

engine::KnownThread Session::thread(int id) {
  engine::Process& process = debugger().process();
  const engine::KnownThread* known = process.threads().find(id);
  if (known == nullptr || !process.is_alive(*known)) fail("There is no thread {}.", id);
  return *known;
}

FrameName Session::frame_of(const Arguments& arguments) {
  // Some clients send zero for none.
  const int id = arguments.natural("frameId", 0);
  if (id != 0 && !frames_.has(id) && is_anything_running()) throw NotStopped();
  return id != 0 ? frames_[id] : FrameName{};
}

engine::View Session::view(const FrameName& frame) {
  if (!frame.thread) return engine::View(debugger().surroundings());
  if (debugger().control().is_running(*frame.thread)) throw NotStopped();
  if (!debugger().process().is_alive(*frame.thread)) fail("The thread has exited.");
  return {debugger().surroundings(), *frame.thread, frame.level};
}

void Session::execute_quietly(const std::string& command) {
  const cli::OutputCapture capture([this](cli::Stream stream, std::string_view text) {
    if (stream == cli::Stream::Error) outbox_.print(text);
  });
  shell().execute(command);
}

void Session::values_changed() {
  if (!client_.takes_invalidations()) return;
  after_response([this] { outbox_.event("invalidated", {{"areas", {"variables"}}}); });
}

}  // namespace wavestep::dap
