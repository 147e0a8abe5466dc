#include "target/dbgapi/memory_instruction.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <string>

#include "support/text.h"

namespace wavestep::target::dbgapi {
namespace {

using Kind = MemoryInstruction::Kind;
using Registers = MemoryInstruction::Registers;
using Words = std::vector<std::string_view>;

Words split(std::string_view text, std::string_view separators) {
  Words words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return words;
}

int64_t number_in(std::string_view text) {
  return std::strtoll(std::string(text).c_str(), nullptr, 0);
}

/// "global_load_dwordx2 v[0:1], v2, s[4:5] offset:16 glc", taken apart.
struct Syntax {
  explicit Syntax(std::string_view text) : mnemonic(take_word(text)), parts(split(mnemonic, "_")) {
    for (bool has_more = !text.empty(); has_more;) {
      std::string_view operand = take_word(text);
      has_more = operand.ends_with(',');
      operands.push_back(operand.substr(0, operand.size() - (has_more ? 1 : 0)));
    }
    modifiers = split(text, kBlanks);
  }

  bool mentions(std::string_view word) const { return mnemonic.find(word) != mnemonic.npos; }

  int64_t modifier(std::string_view name) const {
    const auto found =
        std::ranges::find_if(modifiers, [&](auto it) { return it.starts_with(name); });
    return found != modifiers.end() ? number_in(found->substr(name.size())) : 0;
  }

  /// Nothing unless that operand is in numbered scalar or vector registers.
  std::optional<Registers> registers(size_t index) const {
    if (index >= operands.size()) return std::nullopt;
    const std::string_view name = operands[index];
    const Words numbers = split(name.substr(1), "[:]");
    if ((name[0] != 'v' && name[0] != 's') || numbers.empty()) return std::nullopt;
    const auto first = parse_decimal<unsigned>(numbers.front());
    const auto last = parse_decimal<unsigned>(numbers.back());
    if (!first || !last) return std::nullopt;
    return Registers{name[0] == 'v', *first, *last - *first + 1};
  }

  std::string_view mnemonic;
  Words parts;
  Words operands;
  Words modifiers;
};

unsigned size_in(const Syntax& syntax) {
  static const std::map<std::string_view, unsigned> kNamed{
      {"byte", 1},   {"ubyte", 1},  {"sbyte", 1}, {"short", 2},
      {"ushort", 2}, {"sshort", 2}, {"x2", 8}};
  if (syntax.mentions("_pk_")) return 4;
  for (const std::string_view part : syntax.parts) {
    if (const auto named = kNamed.find(part); named != kNamed.end()) return named->second;
    if (part.starts_with("dwordx")) return 4 * number_in(part.substr(6));
    const auto bits = parse_decimal<unsigned>(part.substr(1));
    if (bits && std::string_view("buif").find(part[0]) != part.npos) return *bits / 8;
  }
  return 4;
}

std::optional<Kind> kind_of(const Syntax& syntax) {
  if (syntax.parts.size() < 2) return std::nullopt;
  const std::string_view family = syntax.parts[0];
  if (family == "ds") {
    const bool only_moves_lanes = syntax.mentions("permute") || syntax.mentions("swizzle");
    return only_moves_lanes || syntax.operands.empty() || syntax.mentions("_gws_")
               ? std::nullopt
               : std::optional(Kind::Local);
  }
  if (!syntax.mentions("_load_") && !syntax.mentions("_store_") && !syntax.mentions("_atomic_")) {
    return std::nullopt;
  }
  if (family == "flat" || family == "global") return Kind::Flat;
  if (family == "s" && syntax.parts[1] == "load") return Kind::Scalar;
  // The calling convention keeps the descriptor of private memory in the first four registers.
  const bool is_on_stack = family == "buffer" && std::ranges::count(syntax.operands, "s[0:3]") != 0;
  return family == "scratch" || is_on_stack ? Kind::Scratch : Kind::Buffer;
}

/// The operand that has the address, which comes after the result if there is one.
size_t address_operand(const Syntax& syntax, const MemoryInstruction& instruction) {
  if (!instruction.reads || !instruction.writes) return instruction.reads ? 1 : 0;
  if (instruction.kind == Kind::Local) return syntax.mentions("_rtn_") ? 1 : 0;
  return syntax.operands.size() - (syntax.parts[0] == "global" ? 3 : 2);
}

std::vector<int64_t> offsets_in(const Syntax& syntax, const MemoryInstruction& instruction) {
  const bool is_pair =
      syntax.parts[1].ends_with('2') || syntax.mentions("2st64") || syntax.mentions("_2addr");
  if (instruction.kind != Kind::Local || !is_pair) return {syntax.modifier("offset:")};
  const int64_t stride =
      int64_t{instruction.size} * (syntax.mentions("st64") || syntax.mentions("stride64") ? 64 : 1);
  return {syntax.modifier("offset0:") * stride, syntax.modifier("offset1:") * stride};
}

void describe_address(const Syntax& syntax, MemoryInstruction& instruction) {
  // These take part of their address from elsewhere.
  if (syntax.mentions("addtid") || syntax.mentions("_lds") || syntax.mentions("append") ||
      syntax.mentions("consume")) {
    return;
  }
  const size_t index = address_operand(syntax, instruction);
  const std::optional<Registers> address = syntax.registers(index);
  if (!address) return;
  instruction.addends = {*address};
  instruction.offsets = offsets_in(syntax, instruction);

  if (instruction.kind == Kind::Scalar || syntax.parts[0] == "global") {
    const std::string_view last = syntax.operands.back();
    if (const std::optional<Registers> base = syntax.registers(syntax.operands.size() - 1)) {
      instruction.addends.push_back(*base);
    } else if (std::isdigit(last[0]) != 0 || last[0] == '-') {
      instruction.offsets[0] += number_in(last);
    } else if (last != "off" && last != "null") {
      instruction.addends.clear();
    }
  }
  if (const std::optional<Registers> result = index != 0 ? syntax.registers(0) : std::nullopt) {
    instruction.overwrites_address = std::ranges::any_of(instruction.addends, [&](Registers it) {
      return it.is_vector == result->is_vector && it.first < result->first + result->count &&
             result->first < it.first + it.count;
    });
  }
}

}  // namespace

std::optional<MemoryInstruction> MemoryInstruction::parse(std::string_view text) {
  const Syntax syntax(text);
  const std::optional<Kind> kind = kind_of(syntax);
  if (!kind) return std::nullopt;
  const bool only_loads = syntax.mentions("_load_") || syntax.mentions("ds_read");
  const bool only_stores =
      (syntax.mentions("_store_") || syntax.mentions("ds_write")) && !syntax.mentions("_rtn_");
  MemoryInstruction instruction{
      .kind = *kind, .reads = !only_stores, .writes = !only_loads, .size = size_in(syntax)};
  if (*kind != Kind::Scratch && *kind != Kind::Buffer) describe_address(syntax, instruction);
  return instruction;
}

}  // namespace wavestep::target::dbgapi
