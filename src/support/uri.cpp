#include "support/uri.h"

#include <charconv>
#include <cstdint>

#include "support/format.h"

namespace wavestep {

std::string percent_encode(std::string_view path) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
  std::string uri;
  for (const char letter : path) {
    uri += kPlain.find(letter) != std::string_view::npos
               ? std::string(1, letter)
               : strfmt("%{:02X}", static_cast<unsigned char>(letter));
  }
  return uri;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = text[at];
    if (byte == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ec == std::errc{}) {
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace wavestep
