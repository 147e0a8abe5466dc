#pragma once

#include <cstddef>
#include <cstdint>

#include "vgpu/isa/transfer.h"

namespace wavestep::vgpu {

/// Keeps the windows that have no host pointer as separate pages of this process, and lets steps
/// use those directly. It is a short cut: an access that gets no loan takes the indirect way, with
/// the same effect.
class PageLender {
 public:
  /// Good until the next instruction.
  struct Loan {
    std::byte* bytes = nullptr;
    /// A store goes there too. One access has it for all loans or none.
    std::byte* twin = nullptr;

    Loan operator+(size_t offset) const {
      return {bytes + offset, twin != nullptr ? twin + offset : nullptr};
    }
  };

  /// For a vector load or store, which may take several loans and then think better of it.
  virtual Loan lend(uint64_t address, size_t size, Direction direction) = 0;
  /// It goes ahead. These are its first active lane's address and, for a store, first dword.
  virtual void note_access(uint64_t address, uint32_t sample) = 0;
  virtual const std::byte* lend_to_scalars(uint64_t address, size_t size) = 0;

 protected:
  ~PageLender() = default;
};

}  // namespace wavestep::vgpu
