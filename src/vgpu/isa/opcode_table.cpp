#include "vgpu/isa/opcode_table.h"

#include <algorithm>

namespace wavestep::vgpu {

OpcodeTable::OpcodeTable(std::initializer_list<std::span<const OpcodeRun>> lists) {
  for (const std::span<const OpcodeRun> runs : lists) {
    for (const OpcodeRun& run : runs) {
      std::vector<Opcode>& opcodes = spaces_[static_cast<size_t>(run.space)];
      for (size_t begin = 0, number = run.first; begin < run.words.size(); ++number) {
        const size_t end = std::min(run.words.find(' ', begin), run.words.size());
        opcodes.resize(std::max(opcodes.size(), number + 1));
        opcodes[number] = resolve(run, run.words.substr(begin, end - begin));
        begin = end + 1;
      }
    }
  }
}

Opcode OpcodeTable::find(OpcodeSpace space, unsigned number) const {
  const std::vector<Opcode>& opcodes = spaces_[static_cast<size_t>(space)];
  return number < opcodes.size() ? opcodes[number] : Opcode{};
}

Opcode OpcodeTable::resolve(const OpcodeRun& run, std::string_view word) {
  if (word == "-") return {};
  const auto whole = [&](std::string_view middle) {
    return std::string(run.prefix).append(middle).append(run.suffix);
  };
  const size_t equals = word.find('=');
  const std::string name = whole(word.substr(0, equals));
  const std::string known_as = equals == word.npos ? name : whole(word.substr(equals + 1));

  const Catalogue& catalogue = Catalogue::instance();
  const Opcode found{catalogue.find(known_as), catalogue.find(known_as + " clamp")};
  if (found.operation == nullptr) return {keep(name, nullptr)};
  if (name == known_as) return found;
  return {keep(name, found.operation),
          found.saturating != nullptr ? keep(name + " clamp", found.saturating) : nullptr};
}

const Operation* OpcodeTable::keep(std::string name, const Operation* original) {
  Renamed& kept = renamed_.emplace_back(
      Renamed{std::move(name), original != nullptr ? *original : Operation{}, original});
  kept.operation.name = kept.name;
  return &kept.operation;
}

}  // namespace wavestep::vgpu
