#pragma once

#include <map>
#include <memory>
#include <optional>

#include "target/core/core_file.h"

namespace wavestep::target::core {

/// The address space of a process that is gone: what its cores hold, over the files that it mapped.
class CoreMemory {
 public:
  /// What was added earlier counts where two things overlap, as it does for `add_file`.
  void add_core(const std::shared_ptr<const CoreFile>& core);
  void add_file(AddressRange range, std::shared_ptr<const UniqueFd> file, uint64_t offset);

  /// Gives the number of bytes read. Bytes that a core has lost end the read, even where a file has
  /// something: the process may have changed them.
  size_t read(uint64_t address, ByteSpan out) const;
  template <class T>
  std::optional<T> read(uint64_t address) const {
    T object{};
    return read(address, writable_bytes_of(object)) == sizeof object ? std::optional(object)
                                                                     : std::nullopt;
  }

 private:
  /// Zeros, if it has neither source.
  struct Part {
    AddressRange range;
    std::shared_ptr<const CoreFile> core;
    std::shared_ptr<const UniqueFd> file;
    uint64_t offset = 0;
  };

  void fill_gaps_with(Part part);

  std::map<uint64_t, Part> parts_;  ///< By their ends.
};

}  // namespace wavestep::target::core
