#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/format.h"

// The debugger's standard streams, which it shares with the program.

namespace wavestep::cli {

enum class Stream { Output, Error };

/// Buffered until `flush_output`.
void write_output(std::string_view text);
/// Called before anything else can write or read: the program, a shell, the user.
void flush_output();
/// So far, on both streams.
uint64_t bytes_written();
/// One line on standard error.
void write_error(std::string_view line);

template <class... Args>
void say(fmt::format_string<Args...> pattern, Args&&... arguments) {
  write_output(format_packed(pattern, fmt::make_format_args(arguments...)) + '\n');
}

/// Copies the debugger's own output and errors, but not the program's, to a file.
void start_logging(const std::string& path, bool overwrites);
void stop_logging();
bool is_logging();

/// Text that is written before the next output, if there is any while this lives.
class [[nodiscard]] OutputHeading {
 public:
  explicit OutputHeading(std::string_view text);
  OutputHeading(const OutputHeading&) = delete;
  OutputHeading& operator=(const OutputHeading&) = delete;
  ~OutputHeading();

 private:
  size_t outer_size_;
};

/// While this lives, the debugger's own output and errors go to `sink` and not to the streams. The
/// newest one has them.
class [[nodiscard]] OutputCapture {
 public:
  using Sink = std::function<void(Stream, std::string_view text)>;

  explicit OutputCapture(Sink sink);
  OutputCapture(const OutputCapture&) = delete;
  OutputCapture& operator=(const OutputCapture&) = delete;
  ~OutputCapture();

 private:
  Sink outer_;
};

/// Text from the program or its sources, with control characters but tabs shown as ^X.
std::string printable(std::string_view text);

/// Reads no further than the newline, since what follows may be meant for the program.
std::optional<std::string> read_plain_line(std::string_view prompt);

bool input_is_terminal();
/// False while the output is captured.
bool output_is_terminal();
/// 80 where there is no terminal.
unsigned output_columns();

}  // namespace wavestep::cli
