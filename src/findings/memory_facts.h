#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "findings/finding.h"

namespace wavestep::findings {

/// Variables that the compiler has packed together.
struct VariableLayout {
  std::vector<Object> variables;      ///< Those whose place is known, in ascending order.
  std::vector<AddressRange> padding;  ///< Is certain to hold none, and follows one.
};

struct KernelFacts {
  AddressRange code_object;
  unsigned code_object_version = 0;  ///< Zero if it is not known.
  bool has_dynamic_stack = false;    ///< The compiler could not tell how much it needs.
  VariableLayout device;
  /// Dynamic shared memory is a variable that reaches to the end of the address space.
  VariableLayout shared;
};

/// What the source says that one instruction may touch among packed variables.
struct Intent {
  std::vector<Object> variables;  ///< Empty unless it is certain.
  /// The size of their smallest element. A wider access may have been merged from several lines.
  uint64_t element_size = 0;
};

/// What the memory checks need to know of a program. Any thread may ask, and answers are slow.
class MemoryFacts {
 public:
  struct Allocation {
    Object object;
    uint64_t call = 0;  ///< The number of the HIP call that made it.
  };

  virtual ~MemoryFacts() = default;

  virtual pid_t pid() const = 0;
  /// Those that live, and those that were freed last.
  virtual std::vector<Allocation> allocations() = 0;
  /// The number of the HIP call that wrote a packet, or zero.
  virtual uint64_t call_of(uint64_t ring, uint64_t packet) = 0;

  virtual KernelFacts kernel(uint64_t entry) = 0;
  /// `variables` are the kernel's, in the `space` that the instruction at `pc` reads or writes.
  virtual Intent intent(uint64_t pc, AddressSpace space, bool writes,
                        const std::vector<Object>& variables) = 0;
  /// The variable at an offset in private memory, among those of the frame that is at `pc`.
  virtual std::optional<Object> local_variable(uint64_t pc, uint32_t stack_pointer,
                                               uint32_t frame_pointer, uint64_t offset) = 0;
};

}  // namespace wavestep::findings
