#include "shim/kernels.h"

#include <dlfcn.h>
#include <hsa/hsa.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "shim/containers.h"
#include "shim/interpose.h"
#include "shim/kernel_metadata.h"

namespace wavestep::shim {
namespace {

struct KnownKernel : wire::Kernel {
  bool is_described = false;
};

constinit Table by_name;  ///< By its hash.
constinit Table by_descriptor;
constinit Table function_names;
constinit Table image_copies;  ///< By reader.

/// Makes the record if need be. Call with the lock.
KnownKernel& kernel_named(std::string_view name) {
  const uint64_t key = wire::Hash().add(name.data(), name.size()).value();
  if (by_name.find(key) == 0) {
    auto* const text = static_cast<char*>(reallocate(nullptr, name.size() + 1));
    *std::ranges::copy(name, text).out = '\0';
    by_name.set(key, address_of(make(KnownKernel{{address_of(text), name.size()}})));
  }
  return *object_at<KnownKernel>(by_name.find(key));
}

Arguments arguments_in(const wire::Kernel& kernel) {
  if (kernel.arguments == 0) return {};
  return {object_at<const wire::Kernel::Argument>(kernel.arguments), kernel.argument_count};
}

void describe_kernel(std::string_view name, Arguments arguments) {
  const LogLock lock;
  KnownKernel& kernel = kernel_named(name);
  if (kernel.is_described) {
    // Two modules may give one name to different kernels.
    if (!std::ranges::equal(arguments, arguments_in(kernel))) kernel.arguments = 0;
  } else if (!arguments.empty()) {
    kernel.argument_count = arguments.size();
    kernel.arguments = address_of(std::memcpy(reallocate(nullptr, arguments.size_bytes()),
                                              arguments.data(), arguments.size_bytes()));
  }
  kernel.is_described = true;
}

}  // namespace

const wire::Kernel* kernel_of_function(const void* function) {
  const LogLock lock;
  const auto* const name = object_at<const char>(function_names.find(address_of(function)));
  return name != nullptr ? &kernel_named(name) : nullptr;
}

const wire::Kernel* kernel_with_descriptor(uint64_t descriptor) {
  const LogLock lock;
  return object_at<KnownKernel>(by_descriptor.find(descriptor));
}

Arguments arguments_of(const wire::Kernel* kernel) {
  const LogLock lock;
  return kernel != nullptr ? arguments_in(*kernel) : Arguments();
}

// Each HIP file calls this for its kernels as it is loaded. The name lasts as long as the stub.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
INTERPOSE void __hipRegisterFunction(void* modules, const void* stub, char* device_function,
                                     const char* name, unsigned thread_limit, void* thread,
                                     void* block, void* block_size, void* grid_size,
                                     int* wave_size) {
  DECLARE_ORIGINAL(__hipRegisterFunction);
  original(modules, stub, device_function, name, thread_limit, thread, block, block_size, grid_size,
           wave_size);
  const LogLock lock;
  function_names.set(address_of(stub), address_of(name));
}

INTERPOSE int hipModuleGetFunction(void** function, void* module, const char* name) {
  DECLARE_ORIGINAL(hipModuleGetFunction);
  if (original.get() == nullptr) return kHipSymbolNotFound;
  const int status = original(function, module, name);
  if (status == 0) {
    const LogLock lock;
    function_names.set(address_of(*function), kernel_named(name).name);
  }
  return status;
}

// The runtime tells debuggers to find a code object where it was loaded from, but a program is free
// to reuse that memory. So the runtime is given a copy, which lasts as long as HIP keeps the
// reader.
INTERPOSE hsa_status_t hsa_code_object_reader_create_from_memory(const void* image, size_t size,
                                                                 hsa_code_object_reader_t* reader) {
  DECLARE_ORIGINAL(hsa_code_object_reader_create_from_memory);
  Dl_info file{};
  const bool needs_copy = image != nullptr && size != 0 && dladdr(image, &file) == 0;
  void* const copy = needs_copy ? std::memcpy(reallocate(nullptr, size), image, size) : nullptr;
  const hsa_status_t status = original(needs_copy ? copy : image, size, reader);
  if (status != HSA_STATUS_SUCCESS) {
    std::free(copy);
    return status;
  }
  read_kernel_metadata({static_cast<const char*>(image), size}, describe_kernel);
  const LogLock lock;
  image_copies.set(reader->handle, address_of(copy));
  return status;
}

INTERPOSE hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
  DECLARE_ORIGINAL(hsa_code_object_reader_destroy);
  {
    const LogLock lock;
    std::free(object_at<void>(image_copies.erase(reader.handle)));
  }
  return original(reader);
}

INTERPOSE hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable,
                                                         const char* name, const hsa_agent_t* agent,
                                                         hsa_executable_symbol_t* symbol) {
  DECLARE_ORIGINAL(hsa_executable_get_symbol_by_name);
  static constinit Original<decltype(hsa_executable_symbol_get_info)> get_info(
      "hsa_executable_symbol_get_info");
  constexpr std::string_view kDescriptorSuffix = ".kd";

  const hsa_status_t status = original(executable, name, agent, symbol);
  uint64_t descriptor = 0;
  if (status == HSA_STATUS_SUCCESS && std::string_view(name).ends_with(kDescriptorSuffix) &&
      get_info(*symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &descriptor) ==
          HSA_STATUS_SUCCESS) {
    const LogLock lock;
    by_descriptor.set(
        descriptor,
        address_of(&kernel_named({name, std::strlen(name) - kDescriptorSuffix.size()})));
  }
  return status;
}

}  // namespace wavestep::shim
