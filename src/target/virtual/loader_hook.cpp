#include "target/virtual/loader_hook.h"

#include <link.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <functional>
#include <ranges>

#include "support/error.h"
#include "symbols/module.h"
#include "target/code_object_list.h"

namespace wavestep::target {
namespace {

constexpr std::string_view kRDebugSymbol = "_amdgpu_r_debug";
/// rocr::_loader_debug_state, which has been static and not, and was once outside the namespace.
constexpr std::string_view kBreakSymbols[] = {"_ZN4rocrL19_loader_debug_stateEv",
                                              "_ZN4rocr19_loader_debug_stateEv",
                                              "_ZL19_loader_debug_statev"};

/// A pointer that has not been relocated is zero or an offset, and so far from its own library.
bool is_in_same_library(uint64_t pointer, uint64_t address) {
  return pointer != 0 && std::max(pointer, address) - std::min(pointer, address) < INT32_MAX;
}

}  // namespace

void LoaderHook::host_libraries_changed() {
  if (has_runtime_started_) return;
  const std::optional<uint64_t> r_debug = client_.find_host_symbol(kRDebugSymbol);
  if (r_debug != r_debug_) forget();
  r_debug_ = r_debug;
  if (r_debug_) set_hook();
}

void LoaderHook::runtime_starting(uint64_t reported) {
  if (reported == 0) reported = client_.find_host_symbol(kRDebugSymbol).value_or(0);
  if (reported == 0) return;
  if (reported != r_debug_) forget();
  r_debug_ = reported;
  has_runtime_started_ = true;
  set_hook();
  read_list();  // It may have started before the debugger came.
}

void LoaderHook::forget() {
  r_debug_.reset();
  has_runtime_started_ = false;
  hook_.reset();
  loaded_.clear();
  runtime_code_.clear();
}

std::optional<uint64_t> LoaderHook::find_break_address() {
  r_debug head{};
  if (client_.read_host_memory(*r_debug_, writable_bytes_of(head)) == sizeof head &&
      is_in_same_library(head.r_brk, *r_debug_)) {
    return head.r_brk;
  }
  for (const std::string_view name : kBreakSymbols) {
    if (const std::optional<uint64_t> address = client_.find_host_symbol(name)) return address;
  }
  return std::nullopt;
}

void LoaderHook::set_hook() {
  const std::optional<uint64_t> address = find_break_address();
  if (!address || address == hook_) return;
  client_.add_host_hook(*address, [this] { read_list(); });
  hook_ = address;
}

void LoaderHook::read_list() {
  if (!r_debug_) return;
  std::optional<std::vector<CodeObject>> list =
      read_code_objects(std::bind_front(&GpuClient::read_host_memory, &client_), *r_debug_);
  if (!list || *list == loaded_) return;

  std::erase_if(runtime_code_,
                [&](const auto& known) { return std::ranges::count(*list, known.first) == 0; });
  for (const CodeObject& object : *list) {
    if (std::ranges::count(loaded_, object) != 0) continue;
    if (const auto code = runtime_code_in(object)) runtime_code_.emplace_back(object, *code);
  }
  loaded_ = std::move(*list);
  std::vector<AddressRange> ranges(runtime_code_.size());
  std::ranges::copy(runtime_code_ | std::views::values, ranges.begin());
  listener_(std::move(ranges));
  client_.code_objects_changed(loaded_);
}

std::optional<AddressRange> LoaderHook::runtime_code_in(const CodeObject& object) {
  // HIP compiles its kernels in memory when it starts, into a small code object of their own.
  constexpr uint64_t kMaxSize = uint64_t{4} << 20;
  uint64_t address = 0, size = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a wrong number reads no ELF.
  if (std::sscanf(object.uri.c_str(), "memory://%*d#offset=%" SCNx64 "&size=%" SCNu64, &address,
                  &size) != 2 ||
      size > kMaxSize) {
    return std::nullopt;
  }
  Bytes image(size);
  image.resize(client_.read_host_memory(address, image));
  try {
    const auto module = symbols::Module::from_bytes(object.uri, std::move(image));
    const auto is_runtimes = [](const symbols::ElfSymbol& symbol) {
      return symbol.linkage_name.starts_with("__amd_rocclr_");
    };
    if (std::ranges::any_of(module->symbols(), is_runtimes))
      return module->extent() + object.load_bias;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The debugger is about to read it too, and will say what is wrong.
  }
}

}  // namespace wavestep::target
