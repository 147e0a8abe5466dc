#include "vgpu/driver/driver.h"

#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "support/error.h"
#include "support/scope_exit.h"
#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kMaxThreads = 1024;

unsigned thread_count(unsigned wanted) {
  if (wanted > kMaxThreads) fail("The virtual GPU can have at most {} threads.", kMaxThreads);
  if (wanted != 0) return wanted;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int list_folder(const Sysfs& sysfs, wire::Message& message) {
  std::string folder(message.text());
  if (!folder.ends_with('/')) folder += '/';
  std::set<std::string> names;
  for (const auto& [path, text] : sysfs) {
    if (!path.starts_with(folder)) continue;
    names.insert(path.substr(folder.size(), path.find('/', folder.size()) - folder.size()));
  }
  std::string listing;
  for (const std::string& name : names) listing.append(name.c_str(), name.size() + 1);
  return !names.empty() && message.set_payload(listing) ? 0 : ENOENT;
}

}  // namespace

Driver::Driver(const DriverOptions& options, DriverObserver& observer)
    : model_(options.architecture, options.small_bar, options.gpus),
      threads_(thread_count(options.threads)),
      seed_(options.seed),
      observer_(observer),
      file_(std::make_shared<MemoryFile>()),
      socket_name_(strfmt("wavestep-{}-{:08x}", getpid(), std::random_device()())),
      targets_([this, architecture_for = options.architecture_for](pid_t pid) {
        return architecture_for ? GpuModel(architecture_for(pid), model_.small_bar, model_.gpus)
                                : model_;
      }),
      processes_(socket_name_, SOCK_SEQPACKET,
                 [this](int socket, pid_t pid) { serve(socket, pid); }),
      debuggers_(debug_socket_name(socket_name_), SOCK_STREAM,
                 [this](int socket, pid_t) { targets_.serve_debugger(socket); }) {}

void Driver::prepare_environment(Environment& environment) const {
  preload_.add_to(environment);
  environment[wire::kDriverVariable] = socket_name_;
  // Otherwise queues, signals and managed memory are private pages, beyond the GPU's reach.
  environment["HSA_USERPTR_FOR_PAGED_MEM"] = '0';
  environment.erase("HSA_OVERRIDE_GFX_VERSION");  // It is meant for the user's real GPU.
  // Streams that share a queue run one after the other, and HIP would make only four.
  environment.try_emplace("GPU_MAX_HW_QUEUES", "32");
  // Memory that the host sees coherently is all that there is, but ROCm 5 offers it only over XGMI.
  environment.try_emplace("HSA_FORCE_FINE_GRAIN_PCIE", "1");
  // Otherwise a debugger that attaches to a gfx90a cannot tell the blocks of the waves it finds.
  environment.try_emplace("HSA_ENABLE_DEBUG", "1");
}

void Driver::serve(int socket, pid_t pid) {
  const DebugTargets::Entry entry = targets_.add_process(pid, socket);
  const ScopeExit forget([&] { targets_.remove(pid, *entry.target); });
  const Sysfs sysfs = entry.model.describe_topology();
  const auto process = std::make_shared<Process>(pid, entry.model, file_, entry.target);
  if (!greet(socket, *process)) return;
  observer_.process_connected(process);
  const ScopeExit farewell([&] {
    process->device->shut_down();
    process->debug_target->end();
    observer_.process_gone(process);
  });

  bool has_started = false;
  // The first answer is to the hello.
  for (wire::Message message; send_message(socket, message) && receive_message(socket, message);) {
    message.error = answer(*process, sysfs, message);
    if (message.verb == wire::Verb::OpenKfd) has_started = false;
    if (message.verb != wire::Verb::Ioctl) continue;
    const bool enables =
        wire::ioctl_number(message.argument) == wire::ioctl_number(wire::kRuntimeEnable);
    if (!std::exchange(has_started, true) || enables) observer_.runtime_starting(process);
  }
}

bool Driver::greet(int socket, Process& process) {
  const MemoryFile::Block& private_memory = *process.private_memory;
  const wire::Welcome welcome{.control_offset = process.control_block->offset(),
                              .private_offset = private_memory.offset(),
                              .private_size = private_memory.size()};
  wire::Message hello;
  if (!send_welcome(socket, welcome, file_->fd()) || !receive_message(socket, hello) ||
      hello.verb != wire::Verb::Hello || hello.argument % kPageSize != 0 ||
      hello.argument > kGpuAddressLimit - private_memory.size()) {
    return false;
  }
  process.device.emplace(
      *process.model.arch, process.gate,
      DeviceOptions{
          .threads = threads_,
          .private_memory = {.range = AddressRange{0, private_memory.size()} + hello.argument,
                             .host = private_memory.data(),
                             .writable = true},
          .listener = observer_.listener_for(process),
          .seed = seed_});
  process.device->machine().memory.set_xnack(process.model.xnack);
  return true;
}

int Driver::answer(Process& process, const Sysfs& sysfs, wire::Message& message) {
  switch (message.verb) {
    case wire::Verb::Ioctl: return serve_ioctl(process, message);
    case wire::Verb::OpenKfd:
      if (message.argument != 0) process.r_debug = message.argument;
      return 0;
    case wire::Verb::ReadFile: {
      const auto file = sysfs.find(std::string(message.text()));
      return file != sysfs.end() && message.set_payload(file->second) ? 0 : ENOENT;
    }
    case wire::Verb::ListFolder: return list_folder(sysfs, message);
    default: return EINVAL;
  }
}

int Driver::serve_ioctl(Process& process, wire::Message& message) {
  const uint32_t number = wire::ioctl_number(message.argument);
  if (const Ioctl* const ioctl = find_ioctl(number)) {
    const int error = ioctl->serve(
        process, std::as_writable_bytes(std::span(message.payload).first(message.size)));
    // The runtime's own queues never ring, and it uses them soon after it has mapped memory.
    if (number == wire::ioctl_number(AMDKFD_IOC_MAP_MEMORY_TO_GPU)) process.device->expect_work();
    return error;
  }
  const std::lock_guard lock(unknown_mutex_);
  if (unknown_ioctls_.insert(number).second) {
    warn(strfmt("the virtual GPU's driver lacks KFD ioctl {}.", name_of_lacking_ioctl(number)));
  }
  return EINVAL;
}

}  // namespace wavestep::vgpu
