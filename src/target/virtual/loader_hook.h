#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/address.h"
#include "target/gpu.h"

namespace wavestep::target {

/// Follows the runtime's loading and unloading of code objects. The runtime copies the dynamic
/// linker's protocol: it lists them in an r_debug, and calls the function at r_brk around each
/// change. A host thread is stopped there before it can launch anything new.
class LoaderHook {
 public:
  /// Is told where HIP's own copy and fill kernels are, before they can run.
  using RuntimeCodeListener = std::function<void(std::vector<AddressRange>)>;

  LoaderHook(GpuClient& client, RuntimeCodeListener listener)
      : client_(client), listener_(std::move(listener)) {}

  /// Sets the hook as early as can be: r_brk may not be set or relocated yet.
  void host_libraries_changed();
  /// The runtime has made a request, and so has r_brk set. `reported` is its r_debug, or zero.
  void runtime_starting(uint64_t reported);
  /// The process has exec'ed or ended, which takes the hook and the code objects with it.
  void forget();

  const std::vector<CodeObject>& loaded() const { return loaded_; }

 private:
  std::optional<uint64_t> find_break_address();
  void set_hook();
  void read_list();
  std::optional<AddressRange> runtime_code_in(const CodeObject& object);

  GpuClient& client_;
  RuntimeCodeListener listener_;
  std::optional<uint64_t> r_debug_;
  bool has_runtime_started_ = false;
  std::optional<uint64_t> hook_;
  std::vector<CodeObject> loaded_;
  std::vector<std::pair<CodeObject, AddressRange>> runtime_code_;
};

}  // namespace wavestep::target
