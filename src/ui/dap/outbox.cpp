#include "ui/dap/outbox.h"

#include <bit>
#include <utility>

namespace wavestep::dap {
namespace {

constexpr std::array<std::string_view, 2> kCategories = {"stdout", "stderr"};

/// How many of the last bytes are only the beginning of a character.
size_t unfinished_length(std::string_view text) {
  for (size_t length = 1; length <= std::min<size_t>(text.size(), 3); ++length) {
    const size_t wanted = std::countl_one(static_cast<uint8_t>(text[text.size() - length]));
    if (wanted != 1) return wanted > length && wanted <= 4 ? length : 0;
  }
  return 0;
}

Json response_to(const Request& request, bool is_success) {
  return {{"type", "response"},
          {"request_seq", request.seq},
          {"command", request.command},
          {"success", is_success}};
}

}  // namespace

Outbox::Outbox() : streams_(std::bind_front(&Outbox::relay, this)) {}

void Outbox::respond(const Request& request, Json body) {
  flush();
  Json message = response_to(request, true);
  if (!body.is_null()) message["body"] = std::move(body);
  send(std::move(message));
}

void Outbox::refuse(const Request& request, const std::string& reason, Refusal refusal) {
  flush();
  Json message = response_to(request, false);
  message["message"] = refusal.code.empty() ? reason : refusal.code;
  // Braces in the format itself would be taken for variables.
  message["body"]["error"] = {{"id", 1},
                              {"format", "{reason}"},
                              {"variables", {{"reason", reason}}},
                              {"showUser", refusal.shows_user}};
  send(std::move(message));
}

void Outbox::event(std::string_view name, Json body) {
  flush();
  Json message = {{"type", "event"}, {"event", name}};
  if (!body.is_null()) message["body"] = std::move(body);
  send(std::move(message));
}

void Outbox::print(std::string_view text) {
  constexpr size_t kEnough = 1 << 15;
  printed_ += text;
  if (printed_.size() > kEnough) flush();
}

void Outbox::alert(const std::string& sentence) {
  flush();
  send_output("important", sentence + '\n');
}

void Outbox::flush() {
  streams_.drain();
  send_output("console", std::exchange(printed_, {}));
}

void Outbox::flush_program_output() {
  streams_.drain();
  const std::scoped_lock lock(mutex_);
  for (size_t stream = 0; stream < kCategories.size(); ++stream)
    send_output(kCategories[stream], std::exchange(unfinished_[stream], {}));
}

void Outbox::relay(cli::Stream stream, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  std::string& rest = unfinished_[static_cast<size_t>(stream)];
  std::string text = rest + std::string(bytes);
  rest = text.substr(text.size() - unfinished_length(text));
  text.resize(text.size() - rest.size());
  send_output(kCategories[static_cast<size_t>(stream)], text);
}

void Outbox::send_output(std::string_view category, const std::string& text) {
  if (text.empty()) return;
  send({{"type", "event"},
        {"event", "output"},
        {"body", {{"category", category}, {"output", text}}}});
}

void Outbox::send(Json message) {
  const std::scoped_lock lock(mutex_);
  message["seq"] = ++last_seq_;
  streams_.write(frame(message.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

}  // namespace wavestep::dap
