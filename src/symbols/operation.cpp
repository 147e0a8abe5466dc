#include "symbols/operation.h"

#include <algorithm>

#include "support/text.h"

namespace wavestep::symbols {
namespace {

using Kind = Operation::Kind;

struct Opcode {
  std::string_view prefix;
  Kind kind;
  size_t sources = 0;  ///< At least.
};

/// The first that matches counts.
constexpr Opcode kOpcodes[] = {
    {"S_MOV_B", Kind::Move, 1},
    {"S_MOVK_I32", Kind::Move, 1},
    {"S_ADD_I32", Kind::Add, 2},
    {"S_ADD_U32", Kind::Add, 2},
    {"S_ADDK_I32", Kind::Add, 2},
    {"S_SUB_I32", Kind::Subtract, 2},
    {"S_SUB_U32", Kind::Subtract, 2},
    {"S_AND_B", Kind::And, 2},
    {"S_AND_SAVEEXEC", Kind::And, 1},
    {"S_ANDN2_B", Kind::AndNot, 2},
    {"S_ANDN2_SAVEEXEC", Kind::AndNot, 1},
    {"S_OR_B", Kind::Or, 2},
    {"S_OR_SAVEEXEC", Kind::Or, 1},
    {"S_XOR_B", Kind::Xor, 2},
    {"S_XOR_SAVEEXEC", Kind::Xor, 1},
    {"S_NOT_B", Kind::Not, 1},
    {"S_GETPC_B64", Kind::GetPc},
    {"S_ENDPGM", Kind::End},
    {"V_CMP", Kind::Compare},
    {"V_WRITELANE_B32", Kind::WriteLane, 2},
    {"V_READLANE_B32", Kind::ReadLane, 2},
    {"V_MOV_B32_e", Kind::CopyVector, 1},
    {"V_ACCVGPR_", Kind::CopyVector, 1},
};

Operand scalars(unsigned first, unsigned count) {
  return {Operand::Kind::Scalar, static_cast<uint16_t>(first), static_cast<uint16_t>(count)};
}

/// Spills move whole words, at a scalar register plus a constant.
void recognize_spill(std::string_view opcode, Operation& operation) {
  const auto has = [&](std::string_view part) { return opcode.find(part) != opcode.npos; };
  const bool is_buffer = opcode.starts_with("BUFFER_") && has("_OFFSET");
  const bool is_scratch = opcode.starts_with("SCRATCH_") && has("_SADDR");
  const bool is_store = has("_STORE_DWORD");
  if (!(is_buffer || is_scratch) || !(is_store || has("_LOAD_DWORD")) || has("_LDS")) return;

  std::vector<Operand>& sources = operation.sources;
  const size_t base = is_store ? 1 : 0;
  if (sources.size() < base + 3 || (!is_store && operation.results.empty())) return;
  if (is_buffer) {
    // By the calling convention, s[0:3] describes private memory.
    if (sources[base].kind != Operand::Kind::Scalar || sources[base].first != 0) return;
    sources.erase(sources.begin() + static_cast<ptrdiff_t>(base));
  }
  operation.kind = is_store ? Kind::Store : Kind::Load;
  operation.is_base_per_lane = is_scratch;
}

}  // namespace

Operand Operand::named(std::string_view name) {
  struct File {
    std::string_view prefix;
    Kind kind;
    unsigned first;
  };
  static constexpr File kFiles[] = {
      {"SGPR", Kind::Scalar, 0}, {"VGPR", Kind::Vector, 0}, {"AGPR", Kind::Vector, kFirstAgpr}};

  if (name == "VCC" || name == "EXEC") return scalars(name == "VCC" ? kVcc : kExec, 2);
  if (name.starts_with("VCC_") || name.starts_with("EXEC_")) {
    return scalars((name[0] == 'V' ? kVcc : kExec) + (name.ends_with("_HI") ? 1 : 0), 1);
  }
  for (const File& file : kFiles) {
    if (!name.starts_with(file.prefix)) continue;
    const std::string_view digits = name.substr(0, name.find('_')).substr(file.prefix.size());
    const auto index = parse_decimal<unsigned>(digits);
    const unsigned count = std::ranges::count(name, 'G');
    if (!index || *index + count > (file.kind == Kind::Scalar ? kVcc : kFirstAgpr)) break;
    return {file.kind, static_cast<uint16_t>(file.first + *index), static_cast<uint16_t>(count)};
  }
  return {};
}

Operation Operation::make(std::string_view opcode, std::vector<Operand> results,
                          std::vector<Operand> sources, unsigned wave_size) {
  Operation operation{.saves_exec = opcode.find("_SAVEEXEC") != opcode.npos,
                      .results = std::move(results),
                      .sources = std::move(sources)};
  const auto* const known = std::ranges::find_if(
      kOpcodes, [&](const Opcode& row) { return opcode.starts_with(row.prefix); });
  if (known == std::end(kOpcodes)) {
    recognize_spill(opcode, operation);
  } else if (operation.sources.size() >= known->sources &&
             (known->sources == 0 || !operation.results.empty())) {
    operation.kind = known->kind;
  }

  // These two constants have 16 bits, which LLVM gives without their sign.
  if ((opcode.starts_with("S_MOVK_I32") || opcode.starts_with("S_ADDK_I32")) &&
      !operation.sources.empty()) {
    operation.sources.back().value = static_cast<int16_t>(operation.sources.back().value);
  }
  if (operation.saves_exec || opcode.starts_with("V_CMPX")) {
    operation.results.push_back(scalars(Operand::kExec, wave_size / 32));
  }
  return operation;
}

}  // namespace wavestep::symbols
