// The HIP functions that are logged. To log another, add a row to the table at the end.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "shim/interpose.h"
#include "shim/logged_call.h"

namespace wavestep::shim {
namespace {

using wire::CallKind;
using wire::HipCall;

// A row spells a function's parameters with these types. Each is passed as HIP's own type is, and
// says what the parameter means to the log.

enum class Subject : uint64_t {};
enum class Source : uint64_t {};
enum class Stream : uint64_t {};
enum class Size : uint64_t {};
enum class Count16 : uint64_t {};  ///< Of 16-bit elements.
enum class Count32 : uint64_t {};
struct Result {
  const uint64_t* pointer;  ///< Where the function puts the address of what it allocates.
};
struct Dim3 {
  uint32_t x, y, z;
};
struct Extent {
  size_t width, height, depth;
};
struct PitchedPointer {
  uint64_t pointer;
  size_t pitch, width, height;
};
using Word = uint64_t;  ///< Any other integer or pointer.

void note(HipCall& call, Subject subject) { call.subject = static_cast<uint64_t>(subject); }
void note(HipCall& call, PitchedPointer subject) { call.subject = subject.pointer; }
void note(HipCall& call, Source source) { call.source = static_cast<uint64_t>(source); }
void note(HipCall& call, Stream stream) { call.stream = static_cast<uint64_t>(stream); }
void note(HipCall& call, Size size) { call.size = static_cast<uint64_t>(size); }
void note(HipCall& call, Count16 count) { call.size = 2 * static_cast<uint64_t>(count); }
void note(HipCall& call, Count32 count) { call.size = 4 * static_cast<uint64_t>(count); }
void note(HipCall&, auto) {}

void note_result(const LoggedCall& call, Result result) {
  if (result.pointer != nullptr) call.set_subject(*result.pointer);
}
void note_result(const LoggedCall&, auto) {}

/// A string that can be a template argument.
template <size_t Length>
struct Name {
  constexpr Name(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
  char text[Length]{};
};

template <Name Symbol, Name Function, CallKind Kind, class... Parameters>
int log_hip_call(Parameters... arguments) {
  static constinit Original<int(Parameters...)> original(Symbol.text);
  if (original.get() == nullptr) return kHipSymbolNotFound;

  HipCall call{.kind = Kind,
               .return_address = reinterpret_cast<uintptr_t>(__builtin_return_address(0))};
  static_assert(sizeof Function.text <= sizeof call.function);
  std::ranges::copy(Function.text, call.function.begin());
  (note(call, arguments), ...);

  const LoggedCall logged(call);
  const int status = original(arguments...);
  if (status == 0) (note_result(logged, arguments), ...);
  logged.finish(status);
  return status;
}

}  // namespace

// A template cannot have a C name, so the exported symbol is a jump to it.
#define HIP_SYMBOL(symbol, function, kind, ...)                       \
  extern "C" [[gnu::used]] constinit auto* const symbol##_logger =    \
      &log_hip_call<#symbol, #function, CallKind::kind, __VA_ARGS__>; \
  INTERPOSE [[gnu::naked]] void symbol() { asm("jmp *" #symbol "_logger(%rip)"); }

#define HIP_CALL(function, ...) HIP_SYMBOL(function, function, __VA_ARGS__)

/// Also its twin for programs built with a default stream for each thread.
#define HIP_CALLS(function, ...) \
  HIP_CALL(function, __VA_ARGS__) HIP_SYMBOL(function##_spt, function, __VA_ARGS__)

#define SIX_SIZES Word, Word, Word, Word, Word, Word

// NOLINTBEGIN(bugprone-reserved-identifier): two of HIP's functions have C++ linkage.
// clang-format off
HIP_CALLS(hipLaunchKernel,            Launch, Subject, Dim3, Dim3, Word, Word, Stream)
HIP_CALLS(hipLaunchCooperativeKernel, Launch, Subject, Dim3, Dim3, Word, Word, Stream)
HIP_CALL(hipExtLaunchKernel,          Launch, Subject, Dim3, Dim3, Word, Word, Stream, Word, Word, Word)
HIP_CALL(hipLaunchByPtr,              Launch, Subject)
HIP_CALL(hipModuleLaunchKernel,       Launch, Subject, SIX_SIZES, Word, Stream, Word, Word)
HIP_CALL(hipExtModuleLaunchKernel,    Launch, Subject, SIX_SIZES, Word, Stream, Word, Word, Word, Word, Word)
HIP_CALL(hipHccModuleLaunchKernel,    Launch, Subject, SIX_SIZES, Word, Stream, Word, Word, Word, Word)
HIP_CALL(hipModuleLaunchCooperativeKernel,            Launch, Subject, SIX_SIZES, Word, Stream, Word)
HIP_CALL(hipModuleLaunchCooperativeKernelMultiDevice, Launch, Word, Word, Word)
HIP_CALL(hipLaunchCooperativeKernelMultiDevice,       Launch, Word, Word, Word)
HIP_CALL(hipExtLaunchMultiKernelMultiDevice,          Launch, Word, Word, Word)
HIP_SYMBOL(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
           hipExtModuleLaunchKernel,  Launch, Subject, SIX_SIZES, Word, Stream, Word, Word, Word, Word, Word)
HIP_SYMBOL(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
           hipHccModuleLaunchKernel,  Launch, Subject, SIX_SIZES, Word, Stream, Word, Word, Word, Word)

HIP_CALLS(hipGraphLaunch,             GraphLaunch, Subject, Stream)
HIP_CALLS(hipLaunchHostFunc,          HostFunction, Stream, Subject, Word)

HIP_CALLS(hipMemcpy,                  Copy, Subject, Source, Size, Word)
HIP_CALLS(hipMemcpyAsync,             Copy, Subject, Source, Size, Word, Stream)
HIP_CALL(hipMemcpyWithStream,         Copy, Subject, Source, Size, Word, Stream)
HIP_CALL(hipMemcpyHtoD,               Copy, Subject, Source, Size)
HIP_CALL(hipMemcpyDtoH,               Copy, Subject, Source, Size)
HIP_CALL(hipMemcpyDtoD,               Copy, Subject, Source, Size)
HIP_CALL(hipMemcpyHtoDAsync,          Copy, Subject, Source, Size, Stream)
HIP_CALL(hipMemcpyDtoHAsync,          Copy, Subject, Source, Size, Stream)
HIP_CALL(hipMemcpyDtoDAsync,          Copy, Subject, Source, Size, Stream)
HIP_CALL(hipMemcpyPeer,               Copy, Subject, Word, Source, Word, Size)
HIP_CALL(hipMemcpyPeerAsync,          Copy, Subject, Word, Source, Word, Size, Stream)
HIP_CALLS(hipMemcpyToSymbol,          Copy, Subject, Source, Size, Word, Word)
HIP_CALLS(hipMemcpyFromSymbol,        Copy, Subject, Source, Size, Word, Word)
HIP_CALLS(hipMemcpyToSymbolAsync,     Copy, Subject, Source, Size, Word, Word, Stream)
HIP_CALLS(hipMemcpyFromSymbolAsync,   Copy, Subject, Source, Size, Word, Word, Stream)
HIP_CALLS(hipMemcpy2D,                Copy, Subject, Word, Source, Word, Word, Word, Word)
HIP_CALLS(hipMemcpy2DAsync,           Copy, Subject, Word, Source, Word, Word, Word, Word, Stream)
HIP_CALLS(hipMemcpy3D,                Copy, Word)
HIP_CALLS(hipMemcpy3DAsync,           Copy, Word, Stream)

HIP_CALLS(hipMemset,                  Fill, Subject, Word, Size)
HIP_CALLS(hipMemsetAsync,             Fill, Subject, Word, Size, Stream)
HIP_CALL(hipMemsetD8,                 Fill, Subject, Word, Size)
HIP_CALL(hipMemsetD16,                Fill, Subject, Word, Count16)
HIP_CALL(hipMemsetD32,                Fill, Subject, Word, Count32)
HIP_CALL(hipMemsetD8Async,            Fill, Subject, Word, Size, Stream)
HIP_CALL(hipMemsetD16Async,           Fill, Subject, Word, Count16, Stream)
HIP_CALL(hipMemsetD32Async,           Fill, Subject, Word, Count32, Stream)
HIP_CALLS(hipMemset2D,                Fill, Subject, Word, Word, Word, Word)
HIP_CALLS(hipMemset2DAsync,           Fill, Subject, Word, Word, Word, Word, Stream)
HIP_CALLS(hipMemset3D,                Fill, PitchedPointer, Word, Extent)
HIP_CALLS(hipMemset3DAsync,           Fill, PitchedPointer, Word, Extent, Stream)

HIP_CALL(hipMalloc,                   Allocate, Result, Size)
HIP_CALL(hipMallocManaged,            Allocate, Result, Size, Word)
HIP_CALL(hipExtMallocWithFlags,       Allocate, Result, Size, Word)
HIP_CALL(hipMallocAsync,              Allocate, Result, Size, Stream)
HIP_CALL(hipMallocFromPoolAsync,      Allocate, Result, Size, Word, Stream)
HIP_CALL(hipMallocPitch,              Allocate, Result, Word, Word, Word)
HIP_CALL(hipMalloc3D,                 Allocate, Result, Extent)
HIP_CALL(hipHostMalloc,               Allocate, Result, Size, Word)
HIP_CALL(hipHostAlloc,                Allocate, Result, Size, Word)
HIP_CALL(hipMallocHost,               Allocate, Result, Size)
HIP_CALL(hipHostRegister,             Allocate, Subject, Size, Word)

HIP_CALL(hipFree,                     Free, Subject)
HIP_CALL(hipFreeAsync,                Free, Subject, Stream)
HIP_CALL(hipHostFree,                 Free, Subject)
HIP_CALL(hipFreeHost,                 Free, Subject)
HIP_CALL(hipHostUnregister,           Free, Subject)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace wavestep::shim
