// Writes down what orders the GPU's work: streams, events, and the host's waits.

#include "shim/orderings.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "shim/containers.h"
#include "shim/interpose.h"
#include "shim/notes.h"

namespace wavestep::shim {
namespace {

using wire::CallKind;
using wire::Ordering;
using enum wire::OrderingKind;

uint64_t add(Ordering entry) {
  if (entry.stream == Ordering::kStreamPerThread) entry.thread = gettid();
  return hip_log().orderings.add(entry);
}

bool mentions(const char* function, const char* word) {
  return std::strstr(function, word) != nullptr;
}

bool meets_the_outside(const wire::Node& node) {
  using enum wire::NodeKind;
  return node.kind == Host || node.kind == WaitEvent || node.kind == RecordEvent ||
         node.kind == Other;
}

bool keeps_to_its_stream(const char* function, const wire::Call& call) {
  if (call.kind != CallKind::GraphLaunch) {
    return !mentions(function, "MultiDevice") && !mentions(function, "ByPtr");
  }
  const auto* const graph = object_at<const wire::Graph>(call.graph.address);
  if (graph == nullptr) return false;
  const std::span nodes(reinterpret_cast<const wire::Node*>(graph + 1), graph->node_count);
  return std::ranges::none_of(nodes, meets_the_outside);
}

/// HIP makes some copies with the CPU, where the GPU cannot see them.
void note_unseen_copy(const char* function, const Operands& operands) {
  const wire::Call* const call = current_call();
  if (!checks_memory() || call == nullptr || call->first_step != 0 || operands.has_variable ||
      mentions(function, "2D") || mentions(function, "3D")) {
    return;
  }
  send_note({.verb = wire::MemoryNote::Verb::CopiedByHost,
             .address = operands.subject,
             .size = operands.size,
             .call = call->number,
             .source = operands.source});
}

/// Every function below takes only integers and pointers, and at most six, which are in registers.
using Word = uint64_t;
using Function = int(Word, Word, Word, Word, Word, Word);

Word made_at(Word pointer) { return *object_at<const Word>(pointer); }

Ordering new_stream(Word pointer, Word flags) {
  constexpr Word kNonBlocking = 1;
  return {.kind = (flags & kNonBlocking) != 0 ? CreateNonBlockingStream : CreateStream,
          .stream = made_at(pointer)};
}

Ordering managed_variable(Word pointer, Word size) {
  return {.kind = AddManagedVariable, .addresses = {made_at(pointer), made_at(pointer) + size}};
}

/// For the twins that programs built with a default stream for each thread call.
Word own(Word stream) { return stream != 0 ? stream : Ordering::kStreamPerThread; }

}  // namespace

void order_before(const char* function, const Operands& operands) {
  wire::Call* const call = current_call();
  if (call == nullptr) return;
  switch (call->kind) {
    case CallKind::Launch:
    case CallKind::Copy:
    case CallKind::Fill:
    case CallKind::GraphLaunch:
      call->ordering = add({.kind = keeps_to_its_stream(function, *call) ? Submit : SubmitAnywhere,
                            .stream = operands.stream});
      break;
    case CallKind::HostFunction: add({.kind = CallHost, .stream = operands.stream}); break;
    default: break;
  }
}

void order_after(const char* function, CallKind kind, const Operands& operands) {
  const bool waits = !mentions(function, "Async");
  switch (kind) {
    case CallKind::Launch:
      for (const uint64_t event : {operands.start_event, operands.stop_event}) {
        if (event != 0) add({.kind = RecordEvent, .stream = operands.stream, .event = event});
      }
      break;
    case CallKind::Copy: note_unseen_copy(function, operands); [[fallthrough]];
    case CallKind::Fill:
      if (waits) {
        add({.kind = StreamIsDone, .stream = operands.stream});
      } else if (kind == CallKind::Copy) {
        add({.kind = CopyReturned,
             .stream = operands.stream,
             .addresses = {mentions(function, "ToSymbol") ? 0 : operands.subject,
                           mentions(function, "FromSymbol") ? 0 : operands.source}});
      }
      break;
    case CallKind::Free:
      if (waits && operands.subject != 0) add({.kind = AllIsDone});
      [[fallthrough]];
    case CallKind::AllocateDevice:
    case CallKind::AllocateShared: add({.kind = ChangeAllocations}); break;
    default: break;
  }
}

// The rest of a row initialises an `Ordering`, from the arguments `a` to `f`.
#define INTERPOSE_ORDERING(function, before, after)                        \
  INTERPOSE int function(Word a, Word b, Word c, Word d, Word e, Word f) { \
    static constinit Original<Function> original(#function);               \
    if (original.get() == nullptr) return kHipSymbolNotFound;              \
    before;                                                                \
    const int status = original(a, b, c, d, e, f);                         \
    after;                                                                 \
    heed_findings();                                                       \
    return status;                                                         \
  }
#define AFTER(function, ...) \
  INTERPOSE_ORDERING(function, , if (status == 0) add(Ordering{__VA_ARGS__}))
/// For a call whose effect another thread may see before it returns.
#define BEFORE(function, ...) INTERPOSE_ORDERING(function, add(Ordering{__VA_ARGS__}), )

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler calls one of them.
// clang-format off
AFTER(hipDeviceSynchronize,         .kind = AllIsDone)
AFTER(hipCtxSynchronize,            .kind = AllIsDone)
AFTER(hipDeviceReset,               .kind = AllIsDone)
AFTER(hipModuleUnload,              .kind = AllIsDone)
AFTER(hipFreeArray,                 .kind = AllIsDone)
AFTER(hipStreamSynchronize,         .kind = StreamIsDone, .stream = a)
AFTER(hipStreamSynchronize_spt,     .kind = StreamIsDone, .stream = own(a))
AFTER(hipStreamQuery,               .kind = StreamIsDone, .stream = a)
AFTER(hipStreamQuery_spt,           .kind = StreamIsDone, .stream = own(a))
AFTER(hipEventSynchronize,          .kind = EventIsDone, .event = a)
AFTER(hipEventQuery,                .kind = EventIsDone, .event = a)
AFTER(hipEventElapsedTime,          .kind = EventIsDone, .event = c)

// Copies whose own accesses are not tied to a call.
AFTER(hipMemcpyParam2D,             .kind = StreamIsDone)
AFTER(hipDrvMemcpy2DUnaligned,      .kind = StreamIsDone)
AFTER(hipDrvMemcpy3D,               .kind = StreamIsDone)
AFTER(hipMemcpyParam2DAsync,        .kind = StreamIsDone, .stream = b)
AFTER(hipDrvMemcpy3DAsync,          .kind = StreamIsDone, .stream = b)

AFTER(hipEventRecord,               .kind = RecordEvent, .stream = b, .event = a)
AFTER(hipEventRecord_spt,           .kind = RecordEvent, .stream = own(b), .event = a)
AFTER(hipEventRecordWithFlags,      .kind = RecordEvent, .stream = b, .event = a)
AFTER(hipStreamWaitEvent,           .kind = WaitForEvent, .stream = a, .event = b)
AFTER(hipStreamWaitEvent_spt,       .kind = WaitForEvent, .stream = own(a), .event = b)
AFTER(hipStreamWaitValue32,         .kind = WaitForAny, .stream = a)
AFTER(hipStreamWaitValue64,         .kind = WaitForAny, .stream = a)
AFTER(hipWaitExternalSemaphoresAsync, .kind = WaitForAny, .stream = d)
BEFORE(hipStreamAddCallback,        .kind = CallHost, .stream = a)
BEFORE(hipStreamAddCallback_spt,    .kind = CallHost, .stream = own(a))
BEFORE(hipStreamWriteValue32,       .kind = CallHost, .stream = a)
BEFORE(hipStreamWriteValue64,       .kind = CallHost, .stream = a)
BEFORE(hipSignalExternalSemaphoresAsync, .kind = CallHost, .stream = d)

AFTER(hipEventCreate,               .kind = CreateEvent, .event = made_at(a))
AFTER(hipEventCreateWithFlags,      .kind = CreateEvent, .event = made_at(a))
BEFORE(hipEventDestroy,             .kind = DestroyEvent, .event = a)
AFTER(hipStreamCreate,              new_stream(a, 0))
AFTER(hipStreamCreateWithFlags,     new_stream(a, b))
AFTER(hipStreamCreateWithPriority,  new_stream(a, b))
BEFORE(hipStreamDestroy,            .kind = DestroyStream, .stream = a)

AFTER(hipIpcGetMemHandle,           .kind = ShareMemory)
// It returns nothing.
INTERPOSE_ORDERING(__hipRegisterManagedVar, , add(managed_variable(b, e)))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace wavestep::shim
