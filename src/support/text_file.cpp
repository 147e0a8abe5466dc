#include "support/text_file.h"

#include <istream>

#include "support/error.h"

namespace wavestep {

std::optional<std::string> read_text_line(std::istream& file, unsigned& line_number) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr size_t kMaxLength = 1 << 20;
  if (file.peek() == std::istream::traits_type::eof()) return std::nullopt;
  ++line_number;
  std::string line;
  for (char letter = 0; file.get(letter) && letter != '\n'; line += letter) {
    if (letter == '\0') fail("The file is binary or UTF-16. Save it as UTF-8.");
    if (line.size() == kMaxLength) fail("The line is longer than {} bytes.", kMaxLength);
  }
  if (line_number == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.ends_with('\r')) line.pop_back();
  if (line.find('\r') != std::string::npos) fail("Lines end in CR alone. Save it with LF or CRLF.");
  return line;
}

}  // namespace wavestep
