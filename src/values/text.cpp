#include "values/text.h"

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "support/error.h"
#include "values/library/container.h"
#include "values/type_traits.h"
#include "values/utf8.h"

namespace wavestep::values {
namespace {

/// A character, or a code unit that is part of none.
struct Glyph {
  char32_t code = 0;
  bool is_valid = true;

  bool operator==(const Glyph&) const = default;
};

Glyph take_glyph(std::u32string_view& units, uint64_t width) {
  Glyph glyph{units.front()};
  size_t taken = 1;
  if (width == 1 && glyph.code >= 0x80) {
    const std::u32string_view head = units.substr(0, 4);
    const std::string bytes(head.begin(), head.end());
    std::string_view rest = bytes;
    const std::optional<char32_t> character = take_utf8(rest);
    glyph = {character.value_or(glyph.code), character.has_value()};
    if (character) taken = bytes.size() - rest.size();
  } else if (width == 2 && units.size() > 1 && units[0] >> 10 == 0x36 && units[1] >> 10 == 0x37) {
    glyph.code = 0x10000 + ((units[0] & 0x3ff) << 10 | (units[1] & 0x3ff));
    taken = 2;
  }
  units.remove_prefix(taken);
  return glyph;
}

/// Appends glyphs to a literal, so that the result reads back as the same code units.
class Escaper {
 public:
  Escaper(std::string& out, uint64_t width, char quote) : out_(out), width_(width), quote_(quote) {}

  void append(Glyph glyph) {
    constexpr std::u32string_view kControls = U"\a\b\f\n\r\t\v";
    constexpr std::string_view kLetters = "abfnrtv";
    const bool extends_escape =
        std::exchange(after_hex_, false) && glyph.code < 0x80 && std::isxdigit(glyph.code) != 0;
    if (const size_t control = kControls.find(glyph.code); control != kControls.npos) {
      out_ += {'\\', kLetters[control]};
    } else if (glyph.is_valid && is_printable(glyph.code) && !extends_escape) {
      if (quote_ != 0 && (glyph.code == '\\' || glyph.code == char32_t(quote_))) out_ += '\\';
      append_utf8(out_, glyph.code);
    } else if (width_ == 1 && glyph.is_valid) {
      std::string bytes;
      append_utf8(bytes, glyph.code);
      for (const unsigned char byte : bytes) append_number(byte);
    } else {
      append_number(glyph.code);
    }
  }

 private:
  void append_number(uint32_t unit) {
    after_hex_ = unit > 0777;
    out_ += after_hex_ ? strfmt("\\x{:x}", unit) : strfmt("\\{:03o}", unit);
  }

  std::string& out_;
  uint64_t width_;
  char quote_;
  bool after_hex_ = false;
};

std::string_view prefix_of(const Type* character) {
  if (character->size() == 1) return "";
  if (character->stripped()->name == "wchar_t") return "L";
  return character->size() == 2 ? "u" : "U";
}

std::string quote(std::span<const Glyph> glyphs, uint64_t width, char mark) {
  std::string out(1, mark);
  Escaper escaper(out, width, mark);
  for (const Glyph glyph : glyphs) escaper.append(glyph);
  return out + mark;
}

/// Takes all the equal glyphs at the front.
std::pair<Glyph, uint64_t> take_run(std::u32string_view& units, uint64_t width) {
  const Glyph glyph = take_glyph(units, width);
  uint64_t count = 1;
  for (std::u32string_view rest = units; !rest.empty() && take_glyph(rest, width) == glyph;
       ++count) {
    units = rest;
  }
  return {glyph, count};
}

}  // namespace

std::u32string units_of(ByteView bytes, uint64_t width) {
  std::u32string units;
  for (; bytes.size() >= width; bytes = bytes.subspan(width)) {
    units += static_cast<char32_t>(to_unsigned(bytes.first(width)));
  }
  return units;
}

Text read_units(Context& context, Address start, uint64_t width, uint64_t limit,
                std::optional<uint64_t> length) {
  constexpr uint64_t kChunkUnits = 256;
  limit = std::min(limit, kMaxValueSize);
  // One more than the limit tells whether a terminator comes next.
  const uint64_t wanted = length ? std::min(*length, limit) : limit + 1;
  Text text;
  while (text.units.size() < wanted) {
    const Address address = start + text.units.size() * width;
    Bytes chunk(std::min(kChunkUnits, wanted - text.units.size()) * width);
    const size_t size = context.frame().read_memory(address, chunk);
    const std::u32string units = units_of(ByteView(chunk).first(size), width);
    const size_t end = length ? units.npos : units.find(U'\0');
    text.units += units.substr(0, end);
    if (end != units.npos) return text;
    if (size < chunk.size()) {
      text.fault = address + size;
      return text;
    }
  }
  text.goes_on = !length || *length > limit;
  text.units.resize(std::min(wanted, limit));
  return text;
}

std::string read_text(Program& program, const Value& value) {
  const Value source = program.referent(value);
  const Type* type = source.type()->stripped();
  const std::optional<Container> container = open_container(program, source);
  const bool has_bytes = (type->kind == TypeKind::Array || type->kind == TypeKind::Pointer) &&
                         type->target->size() == 1;
  Text text;
  if (container && container->kind == Container::Kind::Text && container->element->size() == 1) {
    text = read_units(program.context(), *container->data, 1, kUnlimited, container->size);
  } else if (has_bytes && type->count.value_or(0) != 0) {
    text.units = units_of(source.bytes(program.context()), 1);
    text.units.resize(std::min(text.units.find(U'\0'), text.units.size()));
  } else if (has_bytes || is_pointer(type) || (is_integral(type) && type->size() == 8)) {
    text = read_units(program.context(), program.target_of(program.decayed(source)), 1, kUnlimited);
  } else {
    fail("Trying to read string with inappropriate type `{}'.", type_name(source.type()));
  }
  if (text.fault) fail_to_access(*text.fault);
  if (text.goes_on) fail("String is longer than {} characters.", kMaxValueSize);
  return {text.units.begin(), text.units.end()};
}

std::string quote_string(const Text& text, const Type* character, const PrintOptions& options) {
  if (text.fault && text.units.empty()) return describe_fault(*text.fault);
  const uint64_t width = character->size();
  std::string out;
  std::vector<Glyph> pending;
  const auto add = [&](const std::string& piece) { out += (out.empty() ? "" : ", ") + piece; };
  const auto flush = [&] {
    if (!pending.empty()) add(quote(std::exchange(pending, {}), width, '"'));
  };

  std::u32string_view rest = text.units;
  for (uint64_t shown = 0; !rest.empty() && shown < options.elements;) {
    const auto [glyph, count] = take_run(rest, width);
    shown += count;
    if (count > options.repeats) {
      flush();
      add(strfmt("{} <repeats {} times>", quote({&glyph, 1}, width, '\''), count));
    } else {
      pending.insert(pending.end(), count, glyph);
    }
  }
  flush();
  return strfmt("{}{}{}{}", prefix_of(character), out.empty() ? "\"\"" : out,
                text.goes_on || !rest.empty() ? "..." : "",
                text.fault ? describe_fault(*text.fault) : "");
}

std::string quote_character(char32_t unit, const Type* character) {
  std::u32string_view units(&unit, 1);
  const Glyph glyph = take_glyph(units, character->size());
  return std::string(prefix_of(character)) + quote({&glyph, 1}, character->size(), '\'');
}

std::string escape_controls(std::string_view text, std::string_view kept) {
  const auto is_plain = [](char letter) { return ' ' <= letter && letter <= '~'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  const std::u32string all = units_of(std::as_bytes(std::span(text)), 1);
  std::string out;
  Escaper escaper(out, 1, 0);
  for (std::u32string_view rest = all; !rest.empty();) {
    const Glyph glyph = take_glyph(rest, 1);
    if (glyph.code < 0x80 && kept.find(static_cast<char>(glyph.code)) != kept.npos) {
      out += static_cast<char>(glyph.code);
    } else {
      escaper.append(glyph);
    }
  }
  return out;
}

std::string describe_fault(Address address) {
  return strfmt("<error: Cannot access memory at address {}>", to_string(address));
}

}  // namespace wavestep::values
