#include "target/ptrace/x86_relocation.h"

#include <array>
#include <cstring>
#include <string_view>

namespace wavestep::target {
namespace {

// What follows each opcode, from the opcode maps in Intel's manual (volume 2, appendix A):
//   .  nothing          b  imm8           z  imm16 or imm32      v  imm16, imm32 or imm64
//   m  ModRM            B  ModRM, imm8    Z  ModRM, imm16 or imm32
//   g  depends on ModRM's register field  -  not relocated
constexpr std::string_view kOneByteOpcodes =
    "mmmmbz--mmmmbz--"
    "mmmmbz--mmmmbz--"
    "mmmmbz--mmmmbz--"
    "mmmmbz--mmmmbz--"
    "----------------"
    "................"
    "---m----zZbB----"
    "----------------"
    "BZ-Bmmmmmmmm-m--"
    "..........------"
    "--------bz------"
    "bbbbbbbbvvvvvvvv"
    "BB----gg-.------"
    "mmmm----mmmmmmmm"
    "----------------"
    "------gg------mg";
constexpr std::string_view kTwoByteOpcodes =
    "-----.----------"
    "mmmmmmmmm-----mm"
    "--------mmmmmmmm"
    "----------------"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm-------mm"
    "----------------"
    "mmmmmmmmmmmmmmmm"
    "---m-----------m"
    "mm----mm----mmmm"
    "mmB---B-........"
    "------m---------"
    "---------------m"
    "----------------";
static_assert(kOneByteOpcodes.size() == 256 && kTwoByteOpcodes.size() == 256);

char form_in_group(uint8_t opcode, unsigned member) {
  switch (opcode) {
    case 0xc6: return member == 0 ? 'B' : '-';  // mov
    case 0xc7: return member == 0 ? 'Z' : '-';
    case 0xf6: return member < 2 ? 'B' : 'm';  // test, then not, neg, mul and div
    case 0xf7: return member < 2 ? 'Z' : 'm';
    default: return member < 2 || member == 6 ? 'm' : '-';  // inc, dec, push; not call or jmp
  }
}

bool is_prefix(uint8_t byte) {
  // No address-size prefix: it would make a relative operand wrap at 4 GiB.
  return byte == 0x66 || byte == 0xf0 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e ||
         byte == 0x64 || byte == 0x65;
}

struct Shape {
  size_t size = 0;
  size_t relative_operand = 0;  ///< Where a pc-relative displacement lies, if not zero.
};

/// An instruction, padded with zeros and read as far as its opcode.
struct Prefixed {
  explicit Prefixed(ByteView code) {
    std::copy_n(code.begin(), std::min(code.size(), kLongestX86Instruction),
                writable_bytes_of(bytes).begin());
    for (; is_prefix(bytes[at]); ++at) narrow |= bytes[at] == 0x66;
    wide = (bytes[at] & 0xf8) == 0x48;
    if ((bytes[at] & 0xf0) == 0x40) ++at;
  }

  std::array<uint8_t, 2 * kLongestX86Instruction> bytes{};
  size_t at = 0;
  bool narrow = false;
  bool wide = false;
};

std::optional<Shape> measure(ByteView code) {
  auto [bytes, at, narrow, wide] = Prefixed(code);
  const uint8_t opcode = bytes[at++];
  char form = opcode == 0x0f ? kTwoByteOpcodes[bytes[at++]] : kOneByteOpcodes[opcode];
  if (form == 'g') form = form_in_group(opcode, bytes[at] >> 3 & 7);
  if (form == '-') return std::nullopt;

  Shape shape;
  if (form == 'm' || form == 'B' || form == 'Z') {
    const unsigned mode = bytes[at] >> 6;
    unsigned base = bytes[at++] & 7;
    if (mode == 0 && base == 5) shape.relative_operand = at;
    if (mode != 3 && base == 4) base = bytes[at++] & 7;
    if (mode == 1) at += 1;
    if (mode == 2 || (mode == 0 && base == 5)) at += 4;
  }
  if (form == 'b' || form == 'B') at += 1;
  if (form == 'z' || form == 'Z' || form == 'v') at += narrow && !wide ? 2 : 4;
  if (form == 'v' && wide) at += 4;

  shape.size = at;
  if (shape.size > std::min(code.size(), kLongestX86Instruction)) return std::nullopt;
  return shape;
}

}  // namespace

std::optional<Bytes> relocate_instruction(ByteView code, uint64_t from, uint64_t to) {
  const std::optional<Shape> shape = measure(code);
  if (!shape) return std::nullopt;
  Bytes copy(code.begin(), code.begin() + shape->size);
  if (shape->relative_operand != 0) {
    int32_t displacement = 0;
    std::memcpy(&displacement, &copy[shape->relative_operand], sizeof displacement);
    if (__builtin_add_overflow(displacement, static_cast<int64_t>(from - to), &displacement)) {
      return std::nullopt;
    }
    std::memcpy(&copy[shape->relative_operand], &displacement, sizeof displacement);
  }
  return copy;
}

std::optional<StringInstruction> as_string_instruction(ByteView code) {
  constexpr uint8_t kMovs = 0xa4;
  constexpr uint8_t kStos = 0xaa;
  const auto [bytes, at, narrow, wide] = Prefixed(code);
  const uint8_t operation = bytes[at] & ~1;  // The low bit is set unless it moves bytes.
  if (operation != kMovs && operation != kStos) return std::nullopt;
  const size_t word_size = wide ? 8 : narrow ? 2 : 4;
  return StringInstruction{at + 1, operation == bytes[at] ? 1 : word_size, operation == kMovs};
}

}  // namespace wavestep::target
