#include "ui/cli/terminal/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "support/error.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {
namespace {

std::string unwritten_headings;
std::FILE* log_file = nullptr;
uint64_t written = 0;
OutputCapture::Sink capture;

void write_to(Stream stream, std::string_view text) {
  if (text.empty()) return;
  written += text.size();
  if (capture) {
    capture(stream, text);
  } else {
    std::fwrite(text.data(), 1, text.size(), stream == Stream::Output ? stdout : stderr);
  }
  if (log_file == nullptr) return;
  const std::string plain = uses_colour() ? without_styles(text) : std::string(text);
  std::fwrite(plain.data(), 1, plain.size(), log_file);
}

}  // namespace

void write_output(std::string_view text) {
  if (text.empty()) return;
  write_to(Stream::Output, std::exchange(unwritten_headings, {}));
  write_to(Stream::Output, text);
}

uint64_t bytes_written() { return written; }

void start_logging(const std::string& path, bool overwrites) {
  log_file = std::fopen(path.c_str(), overwrites ? "we" : "ae");
  if (log_file == nullptr) fail_with_errno(path);
}

void stop_logging() {
  if (is_logging()) std::fclose(std::exchange(log_file, nullptr));
}

bool is_logging() { return log_file != nullptr; }

OutputHeading::OutputHeading(std::string_view text) : outer_size_(unwritten_headings.size()) {
  unwritten_headings += text;
}

OutputHeading::~OutputHeading() {
  unwritten_headings.resize(std::min(outer_size_, unwritten_headings.size()));
}

OutputCapture::OutputCapture(Sink sink) : outer_(std::exchange(capture, std::move(sink))) {}

OutputCapture::~OutputCapture() { capture = std::move(outer_); }

void flush_output() { std::fflush(nullptr); }

void write_error(std::string_view line) {
  flush_output();
  write_to(Stream::Error, strfmt("{}\n", line));
}

std::string printable(std::string_view text) {
  constexpr unsigned char kDelete = 0x7f;
  std::string shown;
  for (const unsigned char letter : text) {
    const bool is_control = (letter < ' ' && letter != '\t') || letter == kDelete;
    if (is_control) shown += '^';
    shown += static_cast<char>(is_control ? letter ^ 0x40 : letter);
  }
  return shown;
}

std::optional<std::string> read_plain_line(std::string_view prompt) {
  write_output(prompt);
  flush_output();
  std::string line;
  for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1; line += letter) {
    if (letter == '\n') return line;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

bool input_is_terminal() { return isatty(STDIN_FILENO) != 0; }

bool output_is_terminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  return is_terminal && !capture;
}

unsigned output_columns() {
  winsize size{};
  const bool is_known = output_is_terminal() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return is_known && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace wavestep::cli
