#include "symbols/frame_rules.h"

#include <algorithm>
#include <ranges>

#include "symbols/cursor.h"
#include "symbols/expression.h"

namespace wavestep::symbols {
namespace {

// Pointer encodings, from the Linux Standard Base.
constexpr uint8_t kFormatMask = 0x0f, kBaseMask = 0x70, kPcRelative = 0x10, kDataRelative = 0x30;
constexpr uint8_t kSigned4 = 0x0b;

enum class Operation : uint8_t {
  Nop,
  SetLoc,
  AdvanceLoc1,
  AdvanceLoc2,
  AdvanceLoc4,
  OffsetExtended,
  RestoreExtended,
  Undefined,
  SameValue,
  Register,
  RememberState,
  RestoreState,
  DefCfa,
  DefCfaRegister,
  DefCfaOffset,
  DefCfaExpression,
  Expression,
  OffsetExtendedSf,
  DefCfaSf,
  DefCfaOffsetSf,
  ValOffset,
  ValOffsetSf,
  ValExpression,
  GnuArgsSize = 0x2e,
  LlvmDefAspaceCfa = 0x30,
  LlvmDefAspaceCfaSf,
  // These three have an operand in their low six bits.
  AdvanceLoc = 0x40,
  Offset = 0x80,
  Restore = 0xc0,
};

uint64_t read_number(Cursor& cursor, uint8_t encoding) {
  switch (encoding & kFormatMask) {
    case 0x00:
    case 0x04:
    case 0x0c: return cursor.read<uint64_t>();
    case 0x01: return cursor.uleb();
    case 0x02: return cursor.read<uint16_t>();
    case 0x03: return cursor.read<uint32_t>();
    case 0x09: return cursor.sleb();
    case 0x0a: return cursor.read<int16_t>();
    case kSigned4: return cursor.read<int32_t>();
    default: fail("Unknown pointer encoding {:#x}.", encoding);
  }
}

uint64_t read_pointer(Cursor& cursor, uint8_t encoding, const FrameSection& section) {
  const bool is_relative = (encoding & kBaseMask) == kPcRelative;
  const uint64_t base = is_relative ? section.address + cursor.offset() : 0;
  return base + read_number(cursor, encoding);
}

/// A CIE or an FDE. The cursor counts from the start of the section and ends with the record.
struct Record {
  Cursor body;
  uint64_t end = 0;
  std::optional<uint64_t> cie_offset;  ///< Set if it is an FDE.
};

Record read_record(const FrameSection& section, uint64_t offset) {
  Cursor cursor(section.bytes, offset);
  uint64_t length = cursor.read<uint32_t>();
  const bool is_wide = length == UINT32_MAX;
  if (is_wide) length = cursor.read<uint64_t>();
  const uint64_t start = cursor.offset();
  cursor.take(length);

  Record record{.body = Cursor(section.bytes.first(cursor.offset()), start),
                .end = cursor.offset()};
  if (length == 0) return record;
  const uint64_t id = to_unsigned(record.body.take(is_wide && !section.is_eh ? 8 : 4));
  if (section.is_eh && id != 0) record.cie_offset = start - id;
  if (!section.is_eh && id != (is_wide ? UINT64_MAX : UINT32_MAX)) record.cie_offset = id;
  return record;
}

struct Cie {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  RegisterId return_register = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation = false;
  bool is_signal_frame = false;
  Cursor instructions{{}};
};

void read_augmentation(std::string_view letters, Cursor data, Cie& cie) {
  cie.has_augmentation = true;
  for (const char letter : letters) {
    if (letter == 'R') cie.pointer_encoding = data.read<uint8_t>();
    if (letter == 'L') data.read<uint8_t>();
    if (letter == 'P') read_number(data, data.read<uint8_t>());
    if (letter == 'S') cie.is_signal_frame = true;
  }
}

Cie read_cie(const FrameSection& section, uint64_t offset) {
  Cursor cursor = read_record(section, offset).body;
  const auto version = cursor.read<uint8_t>();
  const std::string_view augmentation = cursor.c_string();
  if (version >= 4) cursor.take(2);  // The sizes of an address and of a segment selector.
  Cie cie;
  cie.code_alignment = cursor.uleb();
  cie.data_alignment = cursor.sleb();
  cie.return_register = version == 1 ? cursor.read<uint8_t>() : cursor.uleb();
  if (augmentation.starts_with('z')) {
    read_augmentation(augmentation, Cursor(cursor.block()), cie);
  } else if (!augmentation.empty() && !augmentation.starts_with('[')) {
    // AMD's "[llvm:v0.0]" and the like only announce extensions, and add no fields.
    fail("Unknown augmentation of call-frame information.");
  }
  cie.instructions = cursor;
  return cie;
}

struct Fde {
  Cie cie;
  AddressRange range;
  Cursor instructions;
};

Fde read_fde(const FrameSection& section, Record record) {
  if (!record.cie_offset) fail("A frame description was expected.");
  const Cie cie = read_cie(section, *record.cie_offset);
  const uint64_t begin = read_pointer(record.body, cie.pointer_encoding, section);
  const uint64_t size = read_number(record.body, cie.pointer_encoding);
  if (cie.has_augmentation) record.body.block();
  return {cie, {begin, begin + size}, record.body};
}

/// Runs an entry's instructions as far as one address.
class RuleBuilder {
 public:
  RuleBuilder(const FrameSection& section, const Fde& fde) : section_(section), fde_(fde) {}

  FrameRules rules_at(uint64_t pc) {
    address_ = fde_.range.begin;
    rules_.return_register = fde_.cie.return_register;
    rules_.is_signal_frame = fde_.cie.is_signal_frame;
    for (code_ = fde_.cie.instructions; !code_.at_end();) step();
    initial_ = rules_;
    for (code_ = fde_.instructions; !code_.at_end() && address_ <= pc;) step();
    return rules_;
  }

 private:
  using Kind = RegisterRule::Kind;

  void step() {
    const auto byte = code_.read<uint8_t>();
    const uint8_t operand = byte & 0x3f;
    switch (Operation(byte < 0x40 ? byte : byte - operand)) {
      using enum Operation;
      case Nop: break;
      case GnuArgsSize: code_.uleb(); break;
      case SetLoc: address_ = read_pointer(code_, fde_.cie.pointer_encoding, section_); break;
      case AdvanceLoc: advance(operand); break;
      case AdvanceLoc1: advance(code_.read<uint8_t>()); break;
      case AdvanceLoc2: advance(code_.read<uint16_t>()); break;
      case AdvanceLoc4: advance(code_.read<uint32_t>()); break;
      case Offset: set_offset(operand, Kind::AtOffset, false); break;
      case OffsetExtended: set_offset(code_.uleb(), Kind::AtOffset, false); break;
      case OffsetExtendedSf: set_offset(code_.uleb(), Kind::AtOffset, true); break;
      case ValOffset: set_offset(code_.uleb(), Kind::IsOffset, false); break;
      case ValOffsetSf: set_offset(code_.uleb(), Kind::IsOffset, true); break;
      case Undefined: set(Kind::Undefined); break;
      case SameValue: set(Kind::Same); break;
      case Register: set_register(); break;
      case Expression: set_expression(Kind::AtExpression); break;
      case ValExpression: set_expression(Kind::IsExpression); break;
      case Restore: restore(operand); break;
      case RestoreExtended: restore(code_.uleb()); break;
      case RememberState: remember_state(); break;
      case RestoreState: restore_state(); break;
      case DefCfa: define_cfa(false, false); break;
      case DefCfaSf: define_cfa(true, false); break;
      case LlvmDefAspaceCfa: define_cfa(false, true); break;
      case LlvmDefAspaceCfaSf: define_cfa(true, true); break;
      case DefCfaRegister: rules_.cfa_register = code_.uleb(); break;
      case DefCfaOffset: rules_.cfa_offset = code_.uleb(); break;
      case DefCfaOffsetSf: rules_.cfa_offset = factored(true); break;
      case DefCfaExpression: define_cfa_expression(); break;
      default: fail("Unknown call-frame instruction {:#x}.", byte);
    }
  }

  void advance(uint64_t distance) { address_ += distance * fde_.cie.code_alignment; }

  int64_t factored(bool is_signed) {
    const uint64_t count = is_signed ? code_.sleb() : code_.uleb();
    return static_cast<int64_t>(count * fde_.cie.data_alignment);
  }

  RegisterRule& set(Kind kind) { return rules_.registers[code_.uleb()] = {.kind = kind}; }

  void set_offset(RegisterId id, Kind kind, bool is_signed) {
    rules_.registers[id] = {.kind = kind, .operand = factored(is_signed)};
  }

  void set_register() {
    RegisterRule& rule = set(Kind::InRegister);
    rule.operand = code_.uleb();
  }

  void set_expression(Kind kind) {
    RegisterRule& rule = set(kind);
    rule.expression = code_.block();
  }

  void restore(RegisterId id) {
    rules_.registers.erase(id);
    if (initial_.registers.contains(id)) rules_.registers[id] = initial_.registers[id];
  }

  void remember_state() {
    constexpr size_t kMaxRemembered = 64;
    if (remembered_.size() == kMaxRemembered) fail("Call-frame states are nested too deeply.");
    remembered_.push_back(rules_);
  }

  void restore_state() {
    if (remembered_.empty()) fail("There is no call-frame state to restore.");
    rules_ = std::move(remembered_.back());
    remembered_.pop_back();
  }

  void define_cfa(bool is_factored, bool has_space) {
    rules_.cfa_register = code_.uleb();
    rules_.cfa_offset = is_factored ? factored(true) : code_.uleb();
    rules_.cfa_space = has_space ? dwarf_address_space(code_.uleb()) : AddressSpace::Global;
  }

  void define_cfa_expression() {
    rules_.cfa_register.reset();
    rules_.cfa_expression = code_.block();
  }

  const FrameSection& section_;
  const Fde& fde_;
  Cursor code_{{}};
  uint64_t address_ = 0;
  FrameRules rules_;
  FrameRules initial_;
  std::vector<FrameRules> remembered_;
};

}  // namespace

std::vector<FrameEntry> list_frame_entries(const FrameSection& section) {
  std::vector<FrameEntry> entries;
  for (uint64_t next = 0; next < section.bytes.size();) {
    const uint64_t offset = next;
    try {
      const Record record = read_record(section, offset);
      next = record.end;
      if (record.cie_offset) entries.push_back({read_fde(section, record).range.begin, offset});
    } catch (const Error&) {
      if (next == offset) break;  // Without this length, the next record cannot be found.
    }
  }
  std::ranges::sort(entries, {}, &FrameEntry::begin);
  return entries;
}

std::optional<uint64_t> search_frame_table(const FrameSection& header, uint64_t pc) {
  if (header.bytes.empty()) return std::nullopt;
  Cursor cursor(header.bytes);
  const auto [version, frame_encoding, count_encoding, table_encoding] =
      cursor.read<std::array<uint8_t, 4>>();
  if (version != 1 || table_encoding != (kDataRelative | kSigned4)) return std::nullopt;
  read_number(cursor, frame_encoding);
  const auto count = static_cast<uint32_t>(read_number(cursor, count_encoding));
  if (count == 0) return std::nullopt;

  const auto word = [&](uint64_t index) {
    return header.address + Cursor(cursor.rest(), index * sizeof(int32_t)).read<int32_t>();
  };
  const auto rows = std::views::iota(uint64_t{1}, uint64_t{count});
  const auto next =
      std::ranges::partition_point(rows, [&](uint64_t i) { return word(2 * i) <= pc; });
  return word(2 * static_cast<uint64_t>(next - rows.begin()) + 1);
}

std::optional<FrameRules> read_frame_rules(const FrameSection& section, uint64_t offset,
                                           uint64_t pc) {
  const Fde fde = read_fde(section, read_record(section, offset));
  if (!fde.range.contains(pc)) return std::nullopt;
  FrameRules rules = RuleBuilder(section, fde).rules_at(pc);
  if (!rules.cfa_register && rules.cfa_expression.empty()) return std::nullopt;
  return rules;
}

}  // namespace wavestep::symbols
