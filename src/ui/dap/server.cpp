#include "ui/dap/server.h"

#include <poll.h>

#include "support/scope_exit.h"
#include "ui/cli/commands/commands.h"
#include "ui/dap/requests/requests.h"

namespace wavestep::dap {
namespace {

class Server {
 public:
  explicit Server(GpuChooser choose_gpu) : session_(outbox_, std::move(choose_gpu)) {
    for (const auto family :
         {lifecycle_requests, breakpoint_requests, execution_requests, thread_requests,
          variable_requests, console_requests, memory_requests, gpu_requests}) {
      for (const Handler& handler : family()) handlers_.emplace(handler.command, handler);
    }
  }

  int run() {
    int status = 0;
    try {
      while (!session_.setup().is_over && !inbox_.has_ended()) take_turn();
    } catch (const cli::QuitRequest& quit) {
      status = quit.status;
    }
    if (session_.has_debugger()) attempt([this] { cli::leave_processes(session_.shell()); });
    session_.drop_debugger();
    outbox_.flush();
    return status;
  }

 private:
  void take_turn() {
    if (session_.has_debugger()) {
      attempt([this] { session_.shell().check_interrupt(); });
      attempt([this] { interruptibly(0, [this] { session_.shell().serve_in_background(); }); });
      session_.debugger().forget_ended_process();
    }
    const uint64_t resumes = resume_count();
    attempt([this] { session_.stops().tell_news(); });
    attempt([this] { session_.breakpoints().tell_news(); });
    outbox_.flush();
    // A stop that the client is not to see has been resumed, which takes another turn to begin.
    if (resume_count() != resumes) return;

    if (const std::optional<Request> request = inbox_.take()) {
      answer(*request);
      for (const std::function<void()>& sequel : session_.take_sequels()) attempt(sequel);
    } else if (session_.is_anything_running()) {
      session_.debugger().control().sleep(inbox_.fd());
    } else {
      pollfd input{inbox_.fd(), POLLIN};
      poll(&input, 1, -1);
    }
  }

  uint64_t resume_count() { return session_.has_debugger() ? session_.shell().resume_count() : 0; }

  /// For what has no request to answer for it.
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      outbox_.print(strfmt("{}\n", error.what()));
    }
  }

  void interruptibly(int seq, const std::function<void()>& action) {
    cli::Shell& shell = session_.shell();
    inbox_.begin_long_work(seq, [&shell] { shell.interrupt(); });
    const ScopeExit end([&] {
      was_cancelled_ = inbox_.end_long_work();
      shell.forget_interrupt();
    });
    action();
  }

  void answer(const Request& request) {
    if (!request.problem.empty()) {
      // No client waits for the answer to a request whose number is lost.
      if (request.seq == 0) outbox_.alert(request.problem);
      return outbox_.refuse(request, request.problem, {});
    }
    const auto handler = handlers_.find(request.command);
    was_cancelled_ = request.is_cancelled;
    try {
      if (was_cancelled_) fail("The request was cancelled.");
      if (handler == handlers_.end()) fail("Wavestep has no request \"{}\".", request.command);
      outbox_.respond(request, perform(handler->second, request));
    } catch (const NotStopped& error) {
      outbox_.refuse(request, error.what(), {.code = "notStopped"});
    } catch (const std::runtime_error& error) {
      outbox_.refuse(request, error.what(),
                     {.code = was_cancelled_ ? "cancelled" : "",
                      .shows_user = handler != handlers_.end() && handler->second.is_deliberate});
    } catch (const cli::QuitRequest&) {
      outbox_.respond(request, {{"result", ""}, {"variablesReference", 0}});
      session_.stops().terminate();
      throw;
    }
  }

  Json perform(const Handler& handler, const Request& request) {
    if (!session_.setup().is_initialized && handler.command != "initialize")
      fail(R"(The first request must be "initialize".)");
    Json body;
    const auto run = [&] { body = handler.run(session_, Arguments(request.arguments)); };
    if (handler.may_block) {
      interruptibly(request.seq, run);
    } else {
      run();
    }
    return body;
  }

  Outbox outbox_;
  cli::OutputCapture console_{[this](cli::Stream, std::string_view text) { outbox_.print(text); }};
  Session session_;
  Inbox inbox_{outbox_.input_fd()};
  std::map<std::string_view, Handler> handlers_;
  bool was_cancelled_ = false;
};

}  // namespace

int serve(GpuChooser choose_gpu) { return Server(std::move(choose_gpu)).run(); }

}  // namespace wavestep::dap
