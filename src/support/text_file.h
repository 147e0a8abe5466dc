#pragma once

#include <iosfwd>
#include <optional>
#include <string>

namespace wavestep {

/// The next line of a file that a user has written, without a byte order mark or a carriage return.
/// Counts it in `line_number`, and throws `Error` if the file is not text.
std::optional<std::string> read_text_line(std::istream& file, unsigned& line_number);

}  // namespace wavestep
