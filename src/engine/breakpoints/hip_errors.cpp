#include "engine/breakpoints/hip_errors.h"

#include <algorithm>
#include <cctype>

#include "engine/launches/places.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

/// It answers hipEventQuery and hipStreamQuery, and is no failure.
constexpr int kNotReady = 600;

uint64_t word_in(Process& process, const Thread& thread, RegisterId id) {
  return to_unsigned(process.read_register(thread, id).value());
}

/// Of the call that the thread has just returned from.
std::string place_of_call(Process& process, const Thread& thread) {
  constexpr size_t kMostFrames = 16;  // The user's line is never far out.
  Stack stack(process, thread, 0);
  std::vector<uint64_t> return_addresses;
  for (const Frame* frame = &stack.innermost(); frame != nullptr && frame->level < kMostFrames;
       frame = stack.real_caller_of(*frame)) {
    return_addresses.push_back(frame->pc());
  }
  return describe_users_place(places_of(process.program(), return_addresses));
}

std::string text_from(std::string_view function, int code, ExpressionContext& context) {
  try {
    const std::string call = strfmt("((const char* (*)(int)) {:#x})({})",
                                    context.address_of(function).value_or(0), code);
    return values::to_text(values::evaluate(call, context), context);
  } catch (const Error&) {
    return "?";
  }
}

}  // namespace

bool is_hip_library(const Image& image) {
  return image.role == Image::Role::Library &&
         image.name.find("/libamdhip64", image.name.rfind('/')) != std::string::npos;
}

bool reports_hip_errors(std::string_view function) {
  // The first two only repeat an earlier call's error. The rest return something else.
  constexpr std::string_view kOthers[] = {
      "hipGetLastError",         "hipPeekAtLastError",       "hipExtGetLastError",
      "hipGetErrorName",         "hipGetErrorString",        "hipApiName",
      "hipGetCmdName",           "hipCreateChannelDesc",     "hipKernelNameRef",
      "hipKernelNameRefByPtr",   "hipGetStreamDeviceId",     "hipEnableActivityCallback",
      "hipInitActivityCallback", "hipRegisterTracerCallback"};
  return function.size() > 3 && function.starts_with("hip") && std::isupper(function[3]) != 0 &&
         std::ranges::count(kOthers, function) == 0;
}

bool HipCallsInFlight::enter(Process& process, const Thread& thread, std::string_view function) {
  const uint64_t stack_pointer = word_in(process, thread, x86::kRsp);
  const auto outer = calls_.find(thread.host_id);
  // The same stack pointer means a tail call.
  if (outer != calls_.end() && stack_pointer <= outer->second.stack_pointer) return false;

  const uint64_t return_address = process.read_global<uint64_t>(stack_pointer).value_or(0);
  const Image* caller = process.program().image_at(return_address);
  if (caller != nullptr && (caller->is_shim() || is_hip_library(*caller))) return false;
  calls_[thread.host_id] = {std::string(function), return_address, stack_pointer};
  return true;
}

bool HipCallsInFlight::is_returning(Process& process, const Thread& thread) const {
  const auto call = calls_.find(thread.host_id);
  return call != calls_.end() && process.pc(thread) == call->second.return_address &&
         word_in(process, thread, x86::kRsp) > call->second.stack_pointer;
}

std::optional<HipFailure> HipCallsInFlight::leave(Process& process, const Thread& thread) {
  const Call call = std::move(calls_.extract(thread.host_id).mapped());
  const auto code = static_cast<int32_t>(word_in(process, thread, x86::kRax));
  if (code == 0 || code == kNotReady) return std::nullopt;
  return HipFailure{.call = strfmt("{} {}", call.function, place_of_call(process, thread)),
                    .code = code};
}

std::vector<uint64_t> HipCallsInFlight::return_addresses() const {
  std::vector<uint64_t> addresses;
  addresses.reserve(calls_.size());
  for (const auto& [thread, call] : calls_) addresses.push_back(call.return_address);
  return addresses;
}

void describe_failure(HipFailure& failure, ExpressionContext& context) {
  failure.name = text_from("hipGetErrorName", failure.code, context);
  failure.description = text_from("hipGetErrorString", failure.code, context);
}

void set_hiperr(const HipFailure& failure, ExpressionContext& context) {
  const symbols::Type* type = context.find_type("hipError_t");
  if (type == nullptr) type = symbols::builtin_type(symbols::Builtin::UnsignedInt);
  context.store().set_variable("_hiperr", values::Value::integer(type, failure.code), context);
}

}  // namespace wavestep::engine
