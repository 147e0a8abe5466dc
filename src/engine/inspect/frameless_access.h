#pragma once

#include "engine/process/process.h"
#include "symbols/location.h"

namespace wavestep::engine {

/// Memory where there is no frame: that of the process, or without one what a file starts with.
class FramelessAccess final : public symbols::FrameAccess {
 public:
  /// Either may be null.
  FramelessAccess(Process* process, const symbols::Module* file) : process_(process), file_(file) {}

  std::optional<Bytes> read_register(RegisterId /*id*/) override { return std::nullopt; }
  void write_register(RegisterId id, ByteView value) override;
  size_t read_memory(Address address, ByteSpan out) override;
  size_t write_memory(Address address, ByteView data) override;

 private:
  Process* process_;
  const symbols::Module* file_;
};

}  // namespace wavestep::engine
