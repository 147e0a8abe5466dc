// The HIP functions that are logged. To log another, add a row to the table at the end.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "shim/checked_call.h"
#include "shim/interpose.h"

namespace wavestep::shim {
namespace {

using wire::CallKind;

// A row spells a function's parameters with these types. Each is passed as HIP's own type is, and
// says what the parameter means to the log.

template <uint64_t Operands::* Field>
struct In {
  uint64_t value;
};
/// Where the function puts what it makes.
template <uint64_t Operands::* Field>
struct Out {
  const uint64_t* pointer;
};
/// A factor of the size in bytes.
template <uint64_t Unit>
struct Count {
  uint64_t value;
};
/// The host's stand-in for a device variable.
template <uint64_t Operands::* Field>
struct Variable {
  uint64_t value;
};

template <Operands::Side Operands::* Side>
struct PitchOf {
  uint64_t value;
};
struct Rows {
  uint64_t count;
};
/// In a device variable.
struct Offset {
  uint64_t value;
};

using ToPitch = PitchOf<&Operands::to>;
using FromPitch = PitchOf<&Operands::from>;
using Subject = In<&Operands::subject>;
using Source = In<&Operands::source>;
using Stream = In<&Operands::stream>;
using Graph = In<&Operands::graph>;
using Instance = In<&Operands::instance>;
using Node = In<&Operands::node>;
using Parameters = In<&Operands::parameters>;
using Result = Out<&Operands::subject>;
using NewGraph = Out<&Operands::destination_graph>;
using NewInstance = Out<&Operands::instance>;
using ToVariable = Variable<&Operands::subject>;
using FromVariable = Variable<&Operands::source>;
using Size = Count<1>;
using Word = uint64_t;  ///< Any other integer or pointer.

enum class Enabled : unsigned {};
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
/// hipMemcpy3DParms.
struct Copy3D {
  struct Side {
    uint64_t array, x, y, z;
    PitchedPointer memory;

    uint64_t start() const {
      return array != 0 ? 0 : memory.pointer + x + (y + z * memory.height) * memory.pitch;
    }
  };
  Side from, to;
  Extent extent;
};
/// Where an allocation puts the length of its rows, a factor of its size.
struct Pitch {
  const size_t* pointer;
};
/// The shape of an allocation whose width HIP rounds up.
struct Slices : Extent {};

void multiply(Operands& call, uint64_t factor) {
  call.size = std::exchange(call.has_size, true) ? factor * call.size : factor;
}

template <auto Field>
void note(Operands& call, In<Field> operand) {
  call.*Field = operand.value;
  call.has_stream |= Field == &Operands::stream;
}
template <auto Field>
void note(Operands& call, Variable<Field> operand) {
  call.*Field = operand.value;
  call.has_variable = true;
  (Field == &Operands::subject ? call.to_variable : call.from_variable) = operand.value;
}
template <auto Side>
void note(Operands& call, PitchOf<Side> pitch) {
  (call.*Side).pitch = pitch.value;
}
template <uint64_t Unit>
void note(Operands& call, Count<Unit> count) {
  multiply(call, Unit * count.value);
}
void note(Operands& call, Enabled flag) { call.is_enabled = flag != Enabled{}; }
void note(Operands& call, Rows rows) { multiply(call, call.rows = rows.count); }
void note(Operands& call, Offset offset) { call.offset = offset.value; }
void note(Operands& call, PitchedPointer subject) {
  call.subject = subject.pointer;
  call.to = {subject.pitch, subject.height};
}
void note(Operands& call, Extent box) {
  call.rows = box.height;
  call.slices = box.depth;
  multiply(call, box.width * box.height * box.depth);
}
/// HIP follows this pointer too, unless it is null.
void note(Operands& call, const Copy3D* copy) {
  if (copy == nullptr) return;
  call.subject = copy->to.start();
  call.source = copy->from.start();
  call.to = {copy->to.memory.pitch, copy->to.memory.height};
  call.from = {copy->from.memory.pitch, copy->from.memory.height};
  note(call, copy->extent);
}
void note(Operands& call, Slices box) { multiply(call, box.height * box.depth); }
void note(Operands&, auto) {}

// Results are looked at only if HIP has given them.
template <auto Field>
void note_result(Operands& call, Out<Field> result) {
  if (result.pointer != nullptr) call.*Field = *result.pointer;
}
void note_result(Operands& call, Pitch pitch) {
  if (pitch.pointer != nullptr) multiply(call, *pitch.pointer);
}
void note_result(Operands& call, PitchedPointer* result) {
  call.subject = result->pointer;
  multiply(call, result->pitch);
}
void note_result(Operands&, auto) {}

/// A string that can be a template argument.
template <size_t Length>
struct Name {
  constexpr Name(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
  char text[Length]{};
};

template <Name Symbol, Name Function, CallKind Kind, class... Types>
int log_hip_call(Types... arguments) {
  static constinit Original<int(Types...)> original(Symbol.text);
  if (original.get() == nullptr) return kHipSymbolNotFound;
  static_assert(sizeof Function.text <= sizeof wire::CallSite::function);

  Operands operands;
  (note(operands, arguments), ...);
  if constexpr (std::string_view(Symbol.text).ends_with("_spt")) {
    constexpr uint64_t kStreamPerThread = 2;
    if (operands.stream == 0) operands.stream = kStreamPerThread;
  }

  CheckedCall checked(Kind, operands);
  LoggedCall logged(Function.text, Kind, __builtin_return_address(0), operands);
  checked.start();
  const auto attempt = [&] {
    const int outcome = original(arguments...);
    if (outcome == 0) (note_result(operands, arguments), ...);
    return outcome;
  };
  int status = attempt();
  while (status == 0 && checked.sets_aside_result()) status = attempt();
  if (checked.give_back() && status != 0) status = attempt();
  checked.finish(status == 0);
  logged.finish(status == 0);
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

#define SIX_WORDS Word, Word, Word, Word, Word, Word
#define EVENTS In<&Operands::start_event>, In<&Operands::stop_event>
/// The new node, its graph, and its dependencies.
#define NEW_NODE Out<&Operands::node>, In<&Operands::destination_graph>, Word, Word

// NOLINTBEGIN(bugprone-reserved-identifier): two of HIP's functions have C++ linkage.
// clang-format off
HIP_CALLS(hipLaunchKernel,            Launch, Word, Dim3, Dim3, Word, Word, Stream)
HIP_CALLS(hipLaunchCooperativeKernel, Launch, Word, Dim3, Dim3, Word, Word, Stream)
HIP_CALL(hipExtLaunchKernel,          Launch, Word, Dim3, Dim3, Word, Word, Stream, EVENTS, Word)
HIP_CALL(hipLaunchByPtr,              Launch, Word)
HIP_CALL(hipModuleLaunchKernel,       Launch, Word, SIX_WORDS, Word, Stream, Word, Word)
HIP_CALL(hipExtModuleLaunchKernel,    Launch, Word, SIX_WORDS, Word, Stream, Word, Word, EVENTS, Word)
HIP_CALL(hipHccModuleLaunchKernel,    Launch, Word, SIX_WORDS, Word, Stream, Word, Word, EVENTS)
HIP_CALL(hipModuleLaunchCooperativeKernel,            Launch, Word, SIX_WORDS, Word, Stream, Word)
HIP_CALL(hipModuleLaunchCooperativeKernelMultiDevice, Launch, Word, Word, Word)
HIP_CALL(hipLaunchCooperativeKernelMultiDevice,       Launch, Word, Word, Word)
HIP_CALL(hipExtLaunchMultiKernelMultiDevice,          Launch, Word, Word, Word)
HIP_SYMBOL(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
           hipExtModuleLaunchKernel,  Launch, Word, SIX_WORDS, Word, Stream, Word, Word, EVENTS, Word)
HIP_SYMBOL(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
           hipHccModuleLaunchKernel,  Launch, Word, SIX_WORDS, Word, Stream, Word, Word, EVENTS)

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
HIP_CALLS(hipMemcpyToSymbol,          Copy, ToVariable, Source, Size, Offset, Word)
HIP_CALLS(hipMemcpyFromSymbol,        Copy, Subject, FromVariable, Size, Offset, Word)
HIP_CALLS(hipMemcpyToSymbolAsync,     Copy, ToVariable, Source, Size, Offset, Word, Stream)
HIP_CALLS(hipMemcpyFromSymbolAsync,   Copy, Subject, FromVariable, Size, Offset, Word, Stream)
HIP_CALLS(hipMemcpy2D,                Copy, Subject, ToPitch, Source, FromPitch, Size, Rows, Word)
HIP_CALLS(hipMemcpy2DAsync,           Copy, Subject, ToPitch, Source, FromPitch, Size, Rows, Word, Stream)
HIP_CALLS(hipMemcpy3D,                Copy, const Copy3D*)
HIP_CALLS(hipMemcpy3DAsync,           Copy, const Copy3D*, Stream)

HIP_CALLS(hipMemset,                  Fill, Subject, Word, Size)
HIP_CALLS(hipMemsetAsync,             Fill, Subject, Word, Size, Stream)
HIP_CALL(hipMemsetD8,                 Fill, Subject, Word, Size)
HIP_CALL(hipMemsetD16,                Fill, Subject, Word, Count<2>)
HIP_CALL(hipMemsetD32,                Fill, Subject, Word, Count<4>)
HIP_CALL(hipMemsetD8Async,            Fill, Subject, Word, Size, Stream)
HIP_CALL(hipMemsetD16Async,           Fill, Subject, Word, Count<2>, Stream)
HIP_CALL(hipMemsetD32Async,           Fill, Subject, Word, Count<4>, Stream)
HIP_CALLS(hipMemset2D,                Fill, Subject, ToPitch, Word, Size, Rows)
HIP_CALLS(hipMemset2DAsync,           Fill, Subject, ToPitch, Word, Size, Rows, Stream)
HIP_CALLS(hipMemset3D,                Fill, PitchedPointer, Word, Extent)
HIP_CALLS(hipMemset3DAsync,           Fill, PitchedPointer, Word, Extent, Stream)

HIP_CALL(hipMalloc,                   AllocateDevice, Result, Size)
HIP_CALL(hipMallocManaged,            AllocateShared, Result, Size, Word)
HIP_CALL(hipExtMallocWithFlags,       AllocateDevice, Result, Size, Word)
HIP_CALL(hipMallocAsync,              AllocateDevice, Result, Size, Stream)
HIP_CALL(hipMallocFromPoolAsync,      AllocateDevice, Result, Size, Word, Stream)
HIP_CALL(hipMallocPitch,              AllocateDevice, Result, Pitch, Word, Size)
HIP_CALL(hipMemAllocPitch,            AllocateDevice, Result, Pitch, Word, Size, Word)
HIP_CALL(hipMalloc3D,                 AllocateDevice, PitchedPointer*, Slices)
HIP_CALL(hipHostMalloc,               AllocateShared, Result, Size, Word)
HIP_CALL(hipHostAlloc,                AllocateShared, Result, Size, Word)
HIP_CALL(hipMallocHost,               AllocateShared, Result, Size)
HIP_CALL(hipMemAllocHost,             AllocateShared, Result, Size)
HIP_CALL(hipHostRegister,             AllocateShared, Subject, Size, Word)

HIP_CALL(hipFree,                     Free, Subject)
HIP_CALL(hipFreeAsync,                Free, Subject, Stream)
HIP_CALL(hipHostFree,                 Free, Subject)
HIP_CALL(hipFreeHost,                 Free, Subject)
HIP_CALL(hipHostUnregister,           Free, Subject)

HIP_CALLS(hipStreamBeginCapture,                    BeginCapture, Word, Word)
HIP_CALL(hipStreamBeginCaptureToGraph,              BeginCapture, SIX_WORDS)
HIP_CALL(hipGraphAddKernelNode,                     AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddMemcpyNode,                     AddNode, NEW_NODE, const Copy3D*)
HIP_CALL(hipGraphAddMemcpyNode1D,                   AddNode, NEW_NODE, Subject, Source, Size, Word)
HIP_CALL(hipGraphAddMemcpyNodeToSymbol,             AddNode, NEW_NODE, ToVariable, Source, Size, Offset, Word)
HIP_CALL(hipGraphAddMemcpyNodeFromSymbol,           AddNode, NEW_NODE, Subject, FromVariable, Size, Offset, Word)
HIP_CALL(hipGraphAddMemsetNode,                     AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddHostNode,                       AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddChildGraphNode,                 AddNode, NEW_NODE, Graph)
HIP_CALL(hipGraphAddEmptyNode,                      AddNode, NEW_NODE)
HIP_CALL(hipGraphAddEventRecordNode,                AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddEventWaitNode,                  AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddMemAllocNode,                   AddNode, NEW_NODE, Word)
HIP_CALL(hipGraphAddMemFreeNode,                    AddNode, NEW_NODE, Subject)
HIP_CALL(hipGraphAddNode,                           AddNode, NEW_NODE, Word)
HIP_CALL(hipDrvGraphAddMemcpyNode,                  AddNode, NEW_NODE, Word, Word)
HIP_CALL(hipDrvGraphAddMemsetNode,                  AddNode, NEW_NODE, Word, Word)
HIP_CALL(hipGraphMemcpyNodeSetParams,               SetNode, Node, const Copy3D*)
HIP_CALL(hipGraphMemcpyNodeSetParams1D,             SetNode, Node, Subject, Source, Size, Word)
HIP_CALL(hipGraphMemcpyNodeSetParamsToSymbol,       SetNode, Node, ToVariable, Source, Size, Offset, Word)
HIP_CALL(hipGraphMemcpyNodeSetParamsFromSymbol,     SetNode, Node, Subject, FromVariable, Size, Offset, Word)
HIP_CALL(hipGraphNodeSetParams,                     SetNode, Node, Word)
HIP_CALL(hipDrvGraphMemcpyNodeSetParams,            SetNode, Node, Word)
HIP_CALL(hipGraphDestroyNode,                       DestroyNode, Node)
HIP_CALL(hipGraphClone,                             CloneGraph, NewGraph, Graph)
HIP_CALL(hipGraphDestroy,                           DestroyGraph, Graph)

HIP_CALL(hipGraphInstantiate,                       Instantiate, NewInstance, Graph, Word, Word, Word)
HIP_CALL(hipGraphInstantiateWithFlags,              Instantiate, NewInstance, Graph, Word)
HIP_CALL(hipGraphInstantiateWithParams,             Instantiate, NewInstance, Graph, Word)
HIP_CALL(hipGraphExecUpdate,                        UpdateInstance, Instance, Graph, Word, Word)
HIP_CALL(hipGraphExecChildGraphNodeSetParams,       UpdateInstance, Instance, Node, Graph)
HIP_CALL(hipGraphExecKernelNodeSetParams,           UpdateNode, Instance, Node, Parameters)
HIP_CALL(hipGraphExecMemsetNodeSetParams,           UpdateNode, Instance, Node, Parameters)
HIP_CALL(hipGraphExecHostNodeSetParams,             UpdateNode, Instance, Node, Parameters)
HIP_CALL(hipGraphExecMemcpyNodeSetParams,           UpdateNode, Instance, Node, const Copy3D*)
HIP_CALL(hipGraphExecMemcpyNodeSetParams1D,         UpdateNode, Instance, Node, Subject, Source, Size, Word)
HIP_CALL(hipGraphExecMemcpyNodeSetParamsToSymbol,   UpdateNode, Instance, Node, ToVariable, Source, Size, Offset, Word)
HIP_CALL(hipGraphExecMemcpyNodeSetParamsFromSymbol, UpdateNode, Instance, Node, Subject, FromVariable, Size, Offset, Word)
HIP_CALL(hipGraphExecNodeSetParams,                 UpdateNode, Instance, Node, Word)
HIP_CALL(hipDrvGraphExecMemcpyNodeSetParams,        UpdateNode, Instance, Node, Word, Word)
HIP_CALL(hipDrvGraphExecMemsetNodeSetParams,        UpdateNode, Instance, Node, Word, Word)
HIP_CALL(hipGraphNodeSetEnabled,                    EnableNode, Instance, Node, Enabled)
HIP_CALLS(hipGraphLaunch,                           GraphLaunch, Instance, Stream)
HIP_CALL(hipGraphExecDestroy,                       DestroyInstance, Instance)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace wavestep::shim
