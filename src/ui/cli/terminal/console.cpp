#include "ui/cli/terminal/console.h"

#include <unistd.h>

#include <cstdio>

namespace wavestep::cli {
namespace {

std::string unwritten_headings;

}  // namespace

void write_output(std::string_view text) {
  if (text.empty()) return;
  for (const std::string_view part : {std::string_view(unwritten_headings), text}) {
    std::fwrite(part.data(), 1, part.size(), stdout);
  }
  unwritten_headings.clear();
}

OutputHeading::OutputHeading(std::string_view text) : outer_size_(unwritten_headings.size()) {
  unwritten_headings += text;
}

OutputHeading::~OutputHeading() {
  unwritten_headings.resize(std::min(outer_size_, unwritten_headings.size()));
}

void flush_output() { std::fflush(stdout); }

void write_error(std::string_view line) {
  flush_output();
  std::fputs(strfmt("{}\n", line).c_str(), stderr);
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

}  // namespace wavestep::cli
