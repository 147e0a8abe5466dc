#include "engine/inspect/registers.h"

#include <array>

#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using symbols::Builtin;
using symbols::builtin_type;
using symbols::Type;
using values::Flag;
using values::TypeFactory;
using Group = Register::Group;

struct HostGeneral {
  RegisterId id;
  std::array<std::string_view, 4> names;  ///< Of the low 8, 4, 2 and 1 bytes.
};

constexpr HostGeneral kHostGeneral[] = {
    {x86::kRax, {"rax", "eax", "ax", "al"}},
    {x86::kRbx, {"rbx", "ebx", "bx", "bl"}},
    {x86::kRcx, {"rcx", "ecx", "cx", "cl"}},
    {x86::kRdx, {"rdx", "edx", "dx", "dl"}},
    {x86::kRsi, {"rsi", "esi", "si", "sil"}},
    {x86::kRdi, {"rdi", "edi", "di", "dil"}},
    {x86::kRbp, {"rbp", "ebp", "bp", "bpl"}},
    {x86::kRsp, {"rsp", "esp", "", "spl"}},
    {x86::kR8, {"r8", "r8d", "r8w", "r8l"}},
    {x86::kR9, {"r9", "r9d", "r9w", "r9l"}},
    {x86::kR8 + 2, {"r10", "r10d", "r10w", "r10l"}},
    {x86::kR8 + 3, {"r11", "r11d", "r11w", "r11l"}},
    {x86::kR12, {"r12", "r12d", "r12w", "r12l"}},
    {x86::kR12 + 1, {"r13", "r13d", "r13w", "r13l"}},
    {x86::kR12 + 2, {"r14", "r14d", "r14w", "r14l"}},
    {x86::kR15, {"r15", "r15d", "r15w", "r15l"}},
};

constexpr Flag kEflags[] = {{"CF", 0},  {"PF", 2},   {"AF", 4},   {"ZF", 6},
                            {"SF", 7},  {"TF", 8},   {"IF", 9},   {"DF", 10},
                            {"OF", 11}, {"NT", 14},  {"RF", 16},  {"VM", 17},
                            {"AC", 18}, {"VIF", 19}, {"VIP", 20}, {"ID", 21}};
constexpr Flag kMxcsr[] = {{"IE", 0},  {"DE", 1},  {"ZE", 2},  {"OE", 3}, {"UE", 4},
                           {"PE", 5},  {"DAZ", 6}, {"IM", 7},  {"DM", 8}, {"ZM", 9},
                           {"OM", 10}, {"UM", 11}, {"PM", 12}, {"FZ", 15}};

// From the "Kernel State" chapter of AMD's instruction set references.
constexpr Flag kMode[] = {{"FP_ROUND", 0, 4}, {"FP_DENORM", 4, 4}, {"DX10_CLAMP", 8}, {"IEEE", 9},
                          {"DEBUG_EN", 11},   {"EXCP_EN", 12, 9},  {"FP16_OVFL", 23}};
constexpr Flag kStatus[] = {{"SCC", 0},   {"PRIV", 5},  {"TRAP_EN", 6},
                            {"EXECZ", 9}, {"VCCZ", 10}, {"IN_BARRIER", 12},
                            {"HALT", 13}, {"TRAP", 14}, {"VALID", 16}};
constexpr Flag kTrapStatus[] = {{"EXCP", 0, 9}, {"SAVE_CONTEXT", 10}, {"ILLEGAL_INST", 11}};

const Type* xmm_type(TypeFactory& types) {
  const auto lanes = [&](const Type* element) {
    return types.vector_of(element, 16 / element->size());
  };
  return types.union_of("vec128", {{"v8_bfloat16", lanes(builtin_type(Builtin::BFloat16))},
                                   {"v8_half", lanes(builtin_type(Builtin::Half))},
                                   {"v4_float", lanes(builtin_type(Builtin::Float))},
                                   {"v2_double", lanes(builtin_type(Builtin::Double))},
                                   {"v16_int8", lanes(types.sized_integer(1, true))},
                                   {"v8_int16", lanes(types.sized_integer(2, true))},
                                   {"v4_int32", lanes(types.sized_integer(4, true))},
                                   {"v2_int64", lanes(types.sized_integer(8, true))},
                                   {"uint128", types.sized_integer(16, false)}});
}

std::vector<Register> host_registers(TypeFactory& types) {
  std::vector<Register> all;
  for (const auto& [id, names] : kHostGeneral) {
    const bool is_pointer = id == x86::kRbp || id == x86::kRsp;
    all.push_back({std::string(names[0]), id,
                   is_pointer ? types.data_pointer() : types.sized_integer(8, true)});
  }
  all.push_back({"rip", x86::kRip, types.code_pointer()});
  all.push_back({"eflags", x86::kEflags, types.flags("i386_eflags", 4, kEflags)});
  for (const auto& [name, id] : {std::pair{"cs", x86::kCs},
                                 {"ss", x86::kSs},
                                 {"ds", x86::kDs},
                                 {"es", x86::kEs},
                                 {"fs", x86::kFs},
                                 {"gs", x86::kGs}}) {
    all.push_back({name, id, types.sized_integer(4, true)});
  }
  all.push_back({"fs_base", x86::kFsBase, types.sized_integer(8, true), Group::System});
  all.push_back({"gs_base", x86::kGsBase, types.sized_integer(8, true), Group::System});
  for (unsigned index = 0; index < 8; ++index) {
    all.push_back({strfmt("st{}", index), x86::kSt0 + index, builtin_type(Builtin::LongDouble),
                   Group::Float});
  }
  all.push_back({"mxcsr", x86::kMxcsr, types.flags("i386_mxcsr", 4, kMxcsr), Group::Vector});
  const Type* xmm = xmm_type(types);
  for (unsigned index = 0; index < 16; ++index) {
    all.push_back({strfmt("xmm{}", index), x86::kXmm0 + index, xmm, Group::Vector});
  }
  return all;
}

std::optional<Register> numbered_wave_register(char bank, unsigned index, unsigned lanes,
                                               TypeFactory& types) {
  const Type* word = types.sized_integer(4, true);
  const std::string name = strfmt("{}{}", bank, index);
  if (bank == 's' && index < amdgpu::kMaxSgprs) {
    return Register{name, amdgpu::sgpr(index), word, Group::Scalar};
  }
  if ((bank != 'v' && bank != 'a') || index >= amdgpu::kMaxVgprs) return std::nullopt;
  return Register{name, bank == 'v' ? amdgpu::vgpr(index, lanes) : amdgpu::agpr(index, lanes),
                  types.vector_of(word, lanes), Group::Vector};
}

std::vector<Register> named_wave_registers(unsigned lanes, TypeFactory& types) {
  const Type* mask = types.sized_integer(lanes / 8, false);
  const Type* word = types.sized_integer(4, false);
  return {
      {"m0", amdgpu::kM0, word},
      {"pc", amdgpu::kPc, types.code_pointer()},
      {"exec", amdgpu::exec(lanes), mask},
      {"vcc", amdgpu::vcc(lanes), mask},
      {"scc", amdgpu::kScc, types.sized_integer(1, false), Group::System},
      {"status", amdgpu::kStatus, types.flags("amdgpu_status", 4, kStatus), Group::System},
      {"mode", amdgpu::kMode, types.flags("amdgpu_mode", 4, kMode), Group::System},
      {"trapsts", amdgpu::kTrapStatus, types.flags("amdgpu_trapsts", 4, kTrapStatus),
       Group::System},
      {"flat_scratch", amdgpu::kFlatScratch, types.sized_integer(8, false), Group::System},
  };
}

std::optional<Register> named(std::vector<Register> registers, std::string_view name) {
  const auto found = std::ranges::find(registers, name, &Register::name);
  return found == registers.end() ? std::nullopt : std::optional(std::move(*found));
}

}  // namespace

std::vector<Register> registers_of(Process& process, const Thread& thread, TypeFactory& types) {
  if (!thread.is_wave()) return host_registers(types);
  std::vector<Register> all;
  for (const char bank : {'v', 'a', 's'}) {
    for (unsigned index = 0;; ++index) {
      const auto next = numbered_wave_register(bank, index, thread.wave.lane_count, types);
      if (!next || !process.read_register(thread, next->id)) break;
      all.push_back(*next);
    }
  }
  for (const Register& special : named_wave_registers(thread.wave.lane_count, types)) {
    if (process.read_register(thread, special.id)) all.push_back(special);
  }
  return all;
}

std::optional<Register> find_register(std::string_view name, const Thread& thread,
                                      TypeFactory& types) {
  if (name.size() < 2) return std::nullopt;
  if (thread.is_wave()) {
    if (name == "sp") name = "s32";
    if (name == "fp") name = "s33";
    if (const auto index = parse_decimal<unsigned>(name.substr(1)); index && name != "m0") {
      return numbered_wave_register(name[0], *index, thread.wave.lane_count, types);
    }
    return named(named_wave_registers(thread.wave.lane_count, types), name);
  }

  if (name == "pc") name = "rip";
  if (name == "sp") name = "rsp";
  if (name == "fp") name = "rbp";
  for (const auto& [id, names] : kHostGeneral) {
    for (unsigned part = 1; part < names.size(); ++part) {
      if (names[part] == name)
        return Register{std::string(name), id, types.sized_integer(8 >> part, true)};
    }
  }
  return named(host_registers(types), name);
}

}  // namespace wavestep::engine
