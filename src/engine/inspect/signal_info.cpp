#include "engine/inspect/signal_info.h"

#include <csignal>
#include <cstddef>

namespace wavestep::engine {
namespace {

using symbols::Builtin;
using symbols::builtin_type;
using symbols::Member;
using symbols::Type;
using symbols::TypeKind;

const Type* make_type(symbols::TypeArena& types) {
  const auto record = [&](TypeKind kind, uint64_t size, std::vector<Member> members) {
    return types.add({.kind = kind}, {.size = size, .members = std::move(members)});
  };
  const Type* number = builtin_type(Builtin::Int);
  const Type* sender =
      record(TypeKind::Struct, 8,
             {{"si_pid", number}, {"si_uid", builtin_type(Builtin::UnsignedInt), 32}});
  const Type* fault =
      record(TypeKind::Struct, 8, {{"si_addr", types.pointer_to(builtin_type(Builtin::Void))}});
  const Type* fields = record(TypeKind::Union, 8, {{"_kill", sender}, {"_sigfault", fault}});
  return record(TypeKind::Struct, sizeof(siginfo_t),
                {{"si_signo", number, 8 * offsetof(siginfo_t, si_signo)},
                 {"si_errno", number, 8 * offsetof(siginfo_t, si_errno)},
                 {"si_code", number, 8 * offsetof(siginfo_t, si_code)},
                 {"_sifields", fields, 8 * offsetof(siginfo_t, si_addr)}});
}

}  // namespace

values::Value signal_info(Process& process, const Thread& thread) {
  static symbols::TypeArena types;
  static const Type* const type = make_type(types);
  std::optional<Bytes> info =
      thread.is_wave() ? std::nullopt : process.host().signal_info(thread.host_id);
  return info ? values::Value::of(type, std::move(*info)) : values::Value();
}

}  // namespace wavestep::engine
