#include "ui/cli/terminal/style.h"

#include <cstdlib>

#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

constexpr std::string_view kIntroducer = "\033[", kPlain = "\033[m", kUpperHalfBlock = "\u2580";

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The terminal's own sixteen, which suit its background. Those that GDB has are as in GDB.
std::string_view code_of(Style style) {
  switch (style) {
    case Style::Address: return "34";
    case Style::Comment: return "2";
    case Style::Error: return "1;31";
    case Style::File:
    case Style::Type: return "32";
    case Style::Function: return "33";
    case Style::Keyword: return "1;34";
    case Style::Literal: return "35";
    case Style::Preprocessor:
    case Style::Variable: return "36";
  }
  return "";
}

std::string code_of(Colour colour) {
  static const bool has_all =
      variable("COLORTERM") == "truecolor" || variable("COLORTERM") == "24bit";
  if (has_all) return strfmt("2;{};{};{}", colour.red, colour.green, colour.blue);
  // xterm's cube has the levels 0, 95, 135, 175, 215 and 255.
  const auto level = [](int part) { return part < 48 ? 0 : std::max(1, (part - 35) / 40); };
  return strfmt("5;{}", 16 + 36 * level(colour.red) + 6 * level(colour.green) + level(colour.blue));
}

}  // namespace

bool& wants_colour() {
  static bool is_wanted =
      variable("NO_COLOR").empty() && !variable("TERM").empty() && variable("TERM") != "dumb";
  return is_wanted;
}

bool uses_colour() { return wants_colour() && output_is_terminal(); }

std::string styled(Style style, std::string_view text) {
  if (!uses_colour()) return std::string(text);
  return strfmt("{}{}m{}{}", kIntroducer, code_of(style), text, kPlain);
}

std::string split_cell(Colour top, Colour bottom) {
  return strfmt("{}48;{}m{}", kIntroducer, code_of(bottom), half_cell(top));
}

std::string half_cell(Colour top) {
  return strfmt("{}38;{}m{}{}", kIntroducer, code_of(top), kUpperHalfBlock, kPlain);
}

std::string without_styles(std::string_view text) {
  std::string plain;
  for (size_t at = text.find(kIntroducer); at != text.npos; at = text.find(kIntroducer)) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.find('m', at), text.size() - 1) + 1);
  }
  return plain += text;
}

}  // namespace wavestep::cli
