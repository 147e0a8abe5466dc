#include "target/dbgapi/library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/text.h"

namespace wavestep::target::dbgapi {
namespace {

using abi::Status;

constexpr const char* kFileName = "librocm-dbgapi.so.0";
/// All are 0.N, and any new N may change the interface. No ROCm has had those in between.
constexpr std::array kKnownMinors{70U, 71U, 76U, 77U, 78U, 79U, 80U};
constexpr uint32_t kFirstWithNewCallbacks = 76;

std::vector<std::string>& messages() {
  static std::vector<std::string> logged;
  return logged;
}

/// It stays loaded for good, since the LLVM that it brings along cannot be unloaded. Being local,
/// that LLVM and Wavestep's own do not see each other.
void* load() {
  std::vector<std::string> names{kFileName, strfmt("/opt/rocm/lib/{}", kFileName)};
  if (const char* const rocm = std::getenv("ROCM_PATH")) {
    names.insert(names.begin(), strfmt("{}/lib/{}", rocm, kFileName));
  }
  for (const std::string& name : names) {
    if (void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    const std::string problem = dlerror();
    if (!problem.starts_with(name + ": cannot open shared object file")) {
      fail("amd-dbgapi cannot be loaded: {}.", problem);
    }
  }
  fail("amd-dbgapi ({}) is not installed.", kFileName);
}

template <class Function>
void bind(void* handle, Function& function, std::string_view name) {
  const std::string symbol = strfmt("amd_dbgapi_{}", name);
  function = reinterpret_cast<Function>(dlsym(handle, symbol.c_str()));
  if (function == nullptr) fail("amd-dbgapi has no function {}.", symbol);
}

LibraryClient& client_of(void* client) { return *static_cast<LibraryClient*>(client); }

void* allocate(size_t size) { return size != 0 ? std::malloc(size) : nullptr; }

Status get_os_pid(void* client, pid_t* pid) {
  const std::optional<pid_t> known = client_of(client).pid();
  *pid = known.value_or(0);
  return known ? Status::Success : Status::ErrorProcessExited;
}

Status get_client_info(void* client, abi::ClientProcessInfo query, size_t size, void* value) {
  const std::optional<pid_t> pid = client_of(client).pid();
  if (query != abi::ClientProcessInfo::OsPid || !pid) return Status::ErrorNotAvailable;
  if (size != sizeof(pid_t)) return Status::Error;
  std::memcpy(value, &*pid, size);
  return Status::Success;
}

Status insert_breakpoint(void* client, uint64_t address, abi::BreakpointId id) {
  return client_of(client).insert_breakpoint(address, id) ? Status::Success : Status::Error;
}

Status remove_breakpoint(void* client, abi::BreakpointId id) {
  client_of(client).remove_breakpoint(id);
  return Status::Success;
}

Status transfer(void* client, uint64_t address, uint64_t* size, void* to, const void* from) {
  if (*size == 0) return Status::Success;
  const ssize_t count = client_of(client).transfer(address, *size, to, from);
  *size = std::max<ssize_t>(count, 0);
  if (count == 0) return Status::ErrorProcessExited;
  return count > 0 ? Status::Success : Status::ErrorMemoryAccess;
}

void log(abi::LogLevel, const char* message) {
  const std::string_view text = message;
  messages().emplace_back(text.substr(0, text.find("\nBacktrace:")));
}

}  // namespace

std::shared_ptr<Library> Library::open() {
  static std::weak_ptr<Library> shared;
  std::shared_ptr<Library> library = shared.lock();
  if (!library) shared = library = std::shared_ptr<Library>(new Library);
  return library;
}

Library::Library() : handle_(load()) {
  uint32_t major = 0, minor = 0, patch = 0;
  bind(handle_, api_.get_version, "get_version");
  api_.get_version(&major, &minor, &patch);
  version_ = strfmt("{}.{}.{}", major, minor, patch);
  if (major != 0 || std::ranges::count(kKnownMinors, minor) == 0) {
    std::vector<std::string> known;
    known.reserve(kKnownMinors.size());
    for (const uint32_t other : kKnownMinors) known.push_back(strfmt("0.{}", other));
    fail("{} is amd-dbgapi {}, and Wavestep knows only versions {}.", path(), version_,
         join(known, ", "));
  }
  bind_functions();

  abi::Callbacks older{allocate, std::free, get_os_pid, insert_breakpoint, remove_breakpoint, log};
  abi::Callbacks76 newer{allocate, std::free, get_client_info, insert_breakpoint, remove_breakpoint,
                         transfer, log};
  check(minor < kFirstWithNewCallbacks ? api_.initialize(&older) : api_.initialize(&newer));
  api_.set_log_level(abi::LogLevel::Warning);
}

Library::~Library() {
  api_.finalize();
  messages().clear();
}

void Library::bind_functions() {
#define BIND(name) bind(handle_, api_.name, #name)
  BIND(get_status_string), BIND(set_log_level), BIND(initialize), BIND(finalize);
  BIND(get_architecture), BIND(architecture_get_info), BIND(architecture_register_list);
  BIND(dwarf_register_to_register);
  BIND(dwarf_address_space_to_address_space), BIND(classify_instruction), BIND(register_get_info);
  BIND(process_attach), BIND(process_detach), BIND(process_get_info), BIND(process_set_progress);
  BIND(process_set_wave_creation), BIND(set_memory_precision);
  BIND(process_next_pending_event), BIND(event_get_info), BIND(event_processed);
  BIND(report_breakpoint_hit), BIND(process_code_object_list), BIND(code_object_get_info);
  BIND(process_agent_list), BIND(agent_get_info), BIND(process_queue_list), BIND(queue_get_info);
  BIND(queue_packet_list), BIND(process_dispatch_list), BIND(dispatch_get_info);
  BIND(process_wave_list), BIND(wave_get_info), BIND(wave_stop), BIND(wave_resume);
  BIND(displaced_stepping_start), BIND(displaced_stepping_complete);
  BIND(read_register), BIND(write_register), BIND(read_memory), BIND(write_memory);
  BIND(convert_address_space), BIND(set_watchpoint), BIND(remove_watchpoint);
  BIND(watchpoint_get_info);
#undef BIND
}

std::string Library::path() const {
  const link_map* entry = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name
                                                                           : kFileName;
}

std::set<std::string> Library::architectures() const {
  std::set<std::string> names;
  // It has no list of them, but they are numbered by one byte of an ELF file's flags.
  for (uint32_t machine = 1; machine <= UINT8_MAX; ++machine) {
    if (abi::ArchitectureId id{}; api_.get_architecture(machine, &id) == Status::Success) {
      names.insert(text(id, abi::ArchitectureInfo::Name));
    }
  }
  return names;
}

std::vector<std::string> Library::take_messages() { return std::exchange(messages(), {}); }

void Library::check(Status status) const {
  switch (status) {
    case Status::Success: return;
    case Status::ErrorProcessExited:
    case Status::ErrorInvalidQueueId:
    case Status::ErrorInvalidDispatchId:
    case Status::ErrorInvalidWaveId: throw Ended();
    default: break;
  }
  const char* name = "an unknown error";
  api_.get_status_string(status, &name);
  std::vector<std::string> lines = take_messages();
  lines.insert(lines.begin(), strfmt("amd-dbgapi has failed: {}.", name));
  fail("{}", join(lines, "\n"));
}

}  // namespace wavestep::target::dbgapi
