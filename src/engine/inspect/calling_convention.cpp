#include "engine/inspect/calling_convention.h"

#include <elf.h>

#include <array>

#include "engine/inspect/scalar_parts.h"
#include "support/error.h"
#include "support/scope_exit.h"

namespace wavestep::engine {
namespace {

using symbols::Type;
using symbols::TypeKind;
using values::Value;

constexpr uint64_t kWord = 8;
constexpr std::array kIntegerArguments{x86::kRdi, x86::kRsi, x86::kRdx,
                                       x86::kRcx, x86::kR8,  x86::kR9};
constexpr unsigned kVectorArguments = 8;

/// How a part of a value travels on the host.
struct Slot {
  enum class Bank { Integer, Vector, X87 };
  Bank bank = Bank::Vector;
  uint64_t offset = 0;
  uint64_t size = kWord;
};

/// Nothing if it travels in memory.
std::optional<std::vector<Slot>> classify(const Type* type) {
  const auto parts = type->size() <= 2 * kWord ? scalar_parts(type, 256) : std::nullopt;
  if (!parts) return std::nullopt;
  std::vector<Slot> slots;
  if (parts->empty()) return slots;
  for (uint64_t offset = 0; offset < type->size(); offset += kWord)
    slots.push_back({.offset = offset});

  for (const ScalarPart& part : *parts) {
    const bool is_float = part.type->kind == TypeKind::Float || part.type->is_vector;
    if (part.size == 0 || part.offset + part.size > type->size()) return std::nullopt;
    if (!part.shares_storage && part.offset % std::min(part.size, kWord) != 0) return std::nullopt;
    if (is_float && part.size > kWord && parts->size() == 1) {
      const bool is_x87 =
          !part.type->is_vector && part.type->float_format == symbols::FloatFormat::X87;
      return std::vector<Slot>{{is_x87 ? Slot::Bank::X87 : Slot::Bank::Vector, 0, part.size}};
    }
    if (is_float) continue;
    slots[part.offset / kWord].bank = Slot::Bank::Integer;
    slots[(part.offset + part.size - 1) / kWord].bank = Slot::Bank::Integer;
  }
  return slots;
}

std::optional<Value> host_result(const Type* type, Process& process, const Thread& thread) {
  if (type->size() > values::kMaxValueSize) return std::nullopt;
  Bytes bytes(type->size());
  const auto slots = classify(type);
  if (!slots) {
    // Two long doubles come back in the x87 stack; anything else here where %rax points.
    const uint64_t address = to_unsigned(process.read_register(thread, x86::kRax).value());
    if (type->stripped()->kind == TypeKind::Complex || bytes.empty() ||
        process.read_global(address, bytes) != bytes.size()) {
      return std::nullopt;
    }
    return Value::of(type, std::move(bytes));
  }

  bytes.resize(2 * kWord);
  std::array<RegisterId, 3> next{x86::kRax, x86::kXmm0, x86::kSt0};  // %rdx follows %rax.
  for (const Slot& slot : *slots) {
    const Bytes contents =
        process.read_register(thread, next[static_cast<int>(slot.bank)]++).value();
    std::copy_n(contents.begin(), slot.size, bytes.begin() + slot.offset);
  }
  return Value::of(type, std::move(bytes));
}

/// Clang's AMDGPU convention: up to eight bytes are packed into v0 and v1. Up to sixteen words go
/// one scalar to a register, or two if it is wide. Anything larger is written through a pointer
/// that is gone by the time of the return.
std::optional<Value> wave_result(const Type* type, Process& process, const Thread& thread,
                                 unsigned lane) {
  constexpr uint64_t kRegisterSize = 4;
  auto parts = scalar_parts(type, 32);
  if (!parts) return std::nullopt;
  if (type->size() <= kWord) {
    parts = std::vector<ScalarPart>{{.size = type->size()}};
  } else if (std::ranges::any_of(*parts, &ScalarPart::shares_storage)) {
    // float4 and its kin are unions whose largest member is a vector.
    const auto whole = std::ranges::find_if(*parts, [&](const ScalarPart& part) {
      return part.size == type->size() && part.type->is_vector &&
             part.type->target->size() >= kRegisterSize;
    });
    if (whole == parts->end()) return std::nullopt;
    parts = std::vector{*whole};
  }

  Bytes bytes(type->size());
  unsigned used = 0;
  for (const ScalarPart& part : *parts) {
    for (uint64_t done = 0; done < part.size; done += kRegisterSize) {
      const auto row = process.read_register(thread, amdgpu::vgpr(used++, thread.wave.lane_count));
      if (!row || used > 16 || part.offset + part.size > bytes.size()) return std::nullopt;
      std::copy_n(row->begin() + lane * kRegisterSize, std::min(kRegisterSize, part.size - done),
                  bytes.begin() + part.offset + done);
    }
  }
  return Value::of(type, std::move(bytes));
}

/// The registers and stack of a call that is about to be made.
class Arguments {
 public:
  void add_word(uint64_t word) {
    registers.emplace_back(kIntegerArguments[integers_++], to_bytes(word));
  }

  void add(const Type* type, Bytes bytes) {
    const Type* bare = type->stripped();
    if (bare->is_record() && !bare->body().is_passed_by_value) {
      fail("Cannot pass a {} by value: it needs a constructor.", bare->name);
    }
    // Clang's functions count on narrow integers having been extended.
    const bool is_negative = bare->is_signed && !bytes.empty() && bytes.back() >= std::byte{0x80};
    bytes.resize((bytes.size() + kWord - 1) / kWord * kWord, std::byte(is_negative ? 0xff : 0));

    const auto slots = classify(type);
    if (slots && fit(*slots)) {
      for (const Slot& slot : *slots) {
        const auto part = ByteView(bytes).subspan(slot.offset, slot.size);
        registers.emplace_back(slot.bank == Slot::Bank::Integer ? kIntegerArguments[integers_++]
                                                                : x86::kXmm0 + vectors++,
                               Bytes(part.begin(), part.end()));
      }
      return;
    }
    const auto parts = scalar_parts(type, 256).value_or(std::vector<ScalarPart>{});
    if (std::ranges::any_of(parts, [](const ScalarPart& part) { return part.size > kWord; })) {
      stack.resize((stack.size() + 15) / 16 * 16);
    }
    stack.insert(stack.end(), bytes.begin(), bytes.end());
  }

  std::vector<std::pair<RegisterId, Bytes>> registers;
  Bytes stack;
  uint64_t vectors = 0;

 private:
  bool fit(const std::vector<Slot>& slots) const {
    const auto count = [&](Slot::Bank bank) -> size_t {
      return std::ranges::count(slots, bank, &Slot::bank);
    };
    return count(Slot::Bank::X87) == 0 && vectors + count(Slot::Bank::Vector) <= kVectorArguments &&
           integers_ + count(Slot::Bank::Integer) <= kIntegerArguments.size();
  }

  size_t integers_ = 0;
};

}  // namespace

std::optional<Value> returned_value(const Type* type, Process& process, const Thread& thread,
                                    unsigned lane) {
  return thread.is_wave() ? wave_result(type, process, thread, lane)
                          : host_result(type, process, thread);
}

Value call_host_function(const Surroundings& surroundings, const Thread& thread, uint64_t entry,
                         const Type* type, std::span<const Value> arguments,
                         values::Context& context) {
  constexpr uint64_t kRedZone = 128;
  constexpr uint64_t kDirectionFlag = 1 << 10;
  Process& process = *surroundings.process;
  target::Host& host = process.host();
  const auto word_in = [&](RegisterId id) {
    return to_unsigned(process.read_register(thread, id).value());
  };

  const Type* result = type->stripped()->target;
  const bool has_result = result->stripped()->kind != TypeKind::Void;
  uint64_t top = word_in(x86::kRsp) - kRedZone;
  Arguments call;
  if (has_result && !classify(result)) {
    top = (top - result->size()) & ~uint64_t{63};
    call.add_word(top);
  }
  for (const Value& argument : arguments) call.add(argument.type(), argument.bytes(context));

  // The program's entry point never runs again, so it is a safe place to come back to.
  const uint64_t return_address = host.auxiliary_value(AT_ENTRY).value_or(0);
  top = (top - call.stack.size()) & ~uint64_t{15};
  if (process.write_global(top, call.stack) != call.stack.size() ||
      process.write_global(top - kWord, bytes_of(return_address)) != kWord) {
    fail_to_access({top - kWord});
  }

  const target::SavedThread saved = host.save_thread(thread.host_id);
  const ScopeExit restore([&] {
    if (host.is_halted(thread.host_id)) host.restore_thread(thread.host_id, saved);
  });
  for (const auto& [id, value] : call.registers) process.write_register(thread, id, value);
  process.write_register(thread, x86::kRax, bytes_of(call.vectors));  // For variadic functions.
  process.write_register(thread, x86::kEflags, bytes_of(word_in(x86::kEflags) & ~kDirectionFlag));
  process.write_register(thread, x86::kRsp, bytes_of(top - kWord));
  process.write_register(thread, x86::kRip, bytes_of(entry));
  surroundings.calls->run_until_return(thread, return_address, top);

  if (!has_result) return {};
  return host_result(result, process, thread)
      .value_or(Value::unknown(result, values::kUnavailable));
}

}  // namespace wavestep::engine
