// Runs its input as a DWARF expression, then reads and writes through the result.

#include <algorithm>

#include "support/error.h"
#include "symbols/expression.h"

namespace wavestep::symbols {
namespace {

/// Has the registers with even numbers, and the first page of each address space.
class Frame : public FrameAccess {
 public:
  std::optional<Bytes> read_register(RegisterId id) override {
    if (id % 2 != 0) return std::nullopt;
    return Bytes(amdgpu::is_vector(id) ? 256 : 4, static_cast<std::byte>(id));
  }
  void write_register(RegisterId id, ByteView value) override {
    invariant(value.size() == read_register(id).value().size(), "a register keeps its size");
  }
  size_t read_memory(Address address, ByteSpan out) override {
    std::ranges::fill(out, static_cast<std::byte>(address.offset));
    return accessible(address, out.size());
  }
  size_t write_memory(Address address, ByteView data) override {
    return accessible(address, data.size());
  }
  unsigned lane() override { return 5; }

 private:
  static size_t accessible(Address address, size_t size) {
    constexpr uint64_t kPageSize = 4096;
    return std::min(size, kPageSize - std::min(address.offset, kPageSize));
  }
};

class Context : public ExpressionContext {
 public:
  Context(FrameAccess& frame, ByteView input) : ExpressionContext(frame), input_(input) {}

  std::optional<Address> cfa() override { return Address{64, AddressSpace::PrivateWave}; }
  Location frame_base() override { return Location::in_register(amdgpu::kStackPointer); }
  Location entry_register(RegisterId id) override { return Location::in_register(id); }
  std::optional<uint64_t> indexed_address(uint64_t index) override { return index; }
  std::optional<StackType> base_type(uint64_t offset) override {
    return StackType{static_cast<StackType::Encoding>(offset % 4),
                     static_cast<unsigned>(offset / 4)};
  }
  std::optional<Bytes> procedure(uint64_t offset) override {
    if (offset > input_.size()) return std::nullopt;
    return Bytes(input_.begin() + offset, input_.end());
  }

 private:
  ByteView input_;
};

void run(ByteView input, std::optional<GpuConventions> gpu) {
  constexpr uint64_t kBits = 301;
  Frame frame;
  Context context(frame, input);
  context.gpu = gpu;
  const Location location = evaluate_location(input, context).advanced(3);
  const Contents contents = read_bits(location, kBits, frame);
  for (const Gap& gap : contents.gaps) {
    invariant(gap.bit_offset + gap.bit_size <= kBits && !gap.reason.empty(), "a gap is explained");
  }
  try {
    write_bits(location, contents.bytes, kBits, frame);
  } catch (const Error&) {
    return;
  }
  invariant(contents.gaps.empty(), "what can be written can be read");
}

}  // namespace
}  // namespace wavestep::symbols

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavestep::symbols;
  const auto input = std::as_bytes(std::span(data, size));
  run(input, std::nullopt);
  run(input, GpuConventions{.stack_scale = 64, .is_optimized = true, .fits_register = true});
  return 0;
}
