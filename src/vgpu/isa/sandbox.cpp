#include "vgpu/isa/sandbox.h"

#include <algorithm>
#include <array>

namespace wavestep::vgpu {

Sandbox::Sandbox(const Arch& arch, GlobalMemory& memory)
    : memory_(memory), code_(arch, *this), interpreter_(*this, code_, *this) {}

void Sandbox::load(const WaveState& wave, ByteView lds) {
  wave_ = wave;
  wave_.shown_at = 0;
  lds_.assign(lds.begin(), lds.end());
  revoke_windows();

  const AddressRange own = wave.private_memory;
  private_memory_.resize((own.size() + sizeof(Row) - 1) / sizeof(Row));
  ByteSpan rest = std::as_writable_bytes(std::span(private_memory_)).first(own.size());
  while (!rest.empty()) {
    const uint64_t address = own.end - rest.size();
    const std::optional<Window> window = memory_.translate(address);
    if (!window) return;
    const ByteSpan part = rest.first(std::min<uint64_t>(rest.size(), window->range.end - address));
    if (window->host == nullptr) {
      memory_.read_indirect(address, part);
    } else {
      std::copy_n(window->host + (address - window->range.begin), part.size(), part.begin());
    }
    rest = rest.subspan(part.size());
  }
}

void Sandbox::observe(InstructionObserver& observer) {
  interpreter_.observe(std::array{&observer});
}

std::optional<Window> Sandbox::translate(uint64_t address) {
  const AddressRange own = wave_.private_memory;
  if (own.contains(address)) {
    return Window{own, reinterpret_cast<std::byte*>(private_memory_.data()), true};
  }
  std::optional<Window> window = memory_.translate(address);
  if (!window || window->range.contains(own.begin)) return std::nullopt;
  window->writable = false;
  return window;
}

bool Sandbox::read_indirect(uint64_t address, ByteSpan out) {
  return memory_.read_indirect(address, out);
}

}  // namespace wavestep::vgpu
