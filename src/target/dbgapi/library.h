#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/error.h"
#include "target/dbgapi/abi.h"

namespace wavestep::target::dbgapi {

/// The wave, dispatch, queue or process that a call was about exists no more.
class Ended : public Error {
 public:
  Ended() : Error("The wave has ended.") {}
};

/// What the library calls back for, on behalf of one process. None of it may call the library.
class LibraryClient {
 public:
  virtual ~LibraryClient() = default;

  /// Nothing makes the library treat the process as one without a GPU.
  virtual std::optional<pid_t> pid() = 0;
  virtual bool insert_breakpoint(uint64_t address, abi::BreakpointId id) = 0;
  virtual void remove_breakpoint(abi::BreakpointId id) = 0;
  /// As pread(2) or pwrite(2) on /proc/PID/mem, by which of the buffers is not null.
  virtual ssize_t transfer(uint64_t address, size_t size, void* to, const void* from) = 0;
};

/// AMD's librocm-dbgapi, loaded and initialized. It has one state for the whole of Wavestep, so all
/// users share one object, and its numbers for waves start again once the last has let go.
class Library {
 public:
  /// Throws if it is not installed, or its version is one that Wavestep does not know.
  static std::shared_ptr<Library> open();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  void* handle() const { return handle_; }
  std::string path() const;
  const std::string& version() const { return version_; }
  /// Such as "gfx90a".
  std::set<std::string> architectures() const;
  /// The warnings and errors that it has logged since the last call.
  static std::vector<std::string> take_messages();

  const abi::Functions& api() const { return api_; }
  /// Throws `Ended` or `Error` unless the call has succeeded.
  void check(abi::Status status) const;

  /// Nothing if the library says that it is not available.
  template <class T, class Handle, class Query>
  std::optional<T> find(Handle handle, Query query) const {
    T value{};
    const abi::Status status = getter(query)(handle, query, sizeof value, &value);
    if (status == abi::Status::ErrorNotAvailable) return std::nullopt;
    check(status);
    return value;
  }

  template <class T, class Handle, class Query>
  T get(Handle handle, Query query) const {
    T value;  // The library fills it in, or else this throws.
    check(getter(query)(handle, query, sizeof value, static_cast<void*>(&value)));
    return value;
  }

  template <class Handle, class Query>
  std::string text(Handle handle, Query query) const {
    const Allocated<char> letters(get<char*>(handle, query));
    return letters.get();
  }

  /// Takes over an array that the library has allocated.
  template <class T>
  static std::vector<T> adopt(const T* elements, size_t count) {
    const Allocated<T> owned(const_cast<T*>(elements));
    return {elements, elements + count};
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <class T>
  using Allocated = std::unique_ptr<T, Free>;

  Library();
  void bind_functions();

  auto getter(abi::ArchitectureInfo) const { return api_.architecture_get_info; }
  auto getter(abi::RegisterInfo) const { return api_.register_get_info; }
  auto getter(abi::ProcessInfo) const { return api_.process_get_info; }
  auto getter(abi::EventInfo) const { return api_.event_get_info; }
  auto getter(abi::CodeObjectInfo) const { return api_.code_object_get_info; }
  auto getter(abi::AgentInfo) const { return api_.agent_get_info; }
  auto getter(abi::QueueInfo) const { return api_.queue_get_info; }
  auto getter(abi::DispatchInfo) const { return api_.dispatch_get_info; }
  auto getter(abi::WaveInfo) const { return api_.wave_get_info; }
  auto getter(abi::WatchpointInfo) const { return api_.watchpoint_get_info; }

  void* handle_;
  abi::Functions api_{};
  std::string version_;
};

}  // namespace wavestep::target::dbgapi
