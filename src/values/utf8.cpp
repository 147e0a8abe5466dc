#include "values/utf8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace wavestep::values {
namespace {

/// The lowest character that needs each number of bytes.
constexpr std::array<char32_t, 5> kLowest = {0, 0, 0x80, 0x800, 0x10000};
constexpr char32_t kHighest = 0x10ffff;
constexpr char32_t kFirstSurrogate = 0xd800, kLastSurrogate = 0xdfff;

}  // namespace

std::optional<char32_t> take_utf8(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t ones = std::countl_one(lead);
  const size_t length = std::max<size_t>(ones, 1);
  if (ones == 1 || ones > 4 || length > text.size()) return std::nullopt;

  char32_t character = lead & (0x7f >> ones);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    character = character << 6 | (next & 0x3f);
  }
  const bool surrogate = kFirstSurrogate <= character && character <= kLastSurrogate;
  if (character < kLowest[length] || character > kHighest || surrogate) return std::nullopt;
  text.remove_prefix(length);
  return character;
}

void append_utf8(std::string& text, char32_t character) {
  int more = 0;
  while (more < 3 && character >= kLowest[more + 2]) ++more;
  const unsigned marker = more == 0 ? 0 : 0xff80 >> more;
  text += static_cast<char>(marker | character >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80 | (character >> (6 * more) & 0x3f));
}

bool is_printable(char32_t character) {
  constexpr std::pair<char32_t, char32_t> kHidden[] = {
      {0, 0x1f},        {0x7f, 0x9f},     {0x200e, 0x200f},
      {0x2028, 0x202e}, {0x2066, 0x2069}, {kFirstSurrogate, 0xf8ff},
      {0xfff0, 0xfffb}, {0xfffe, 0xffff}, {0x32400, UINT32_MAX},
  };
  return std::ranges::none_of(kHidden, [character](const auto& range) {
    return range.first <= character && character <= range.second;
  });
}

}  // namespace wavestep::values
