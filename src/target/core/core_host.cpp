#include "target/core/core_host.h"

#include <algorithm>

#include "support/error.h"
#include "target/x86_registers.h"

namespace wavestep::target::core {
namespace {

template <class Registers>
std::optional<Bytes> value_in(Registers registers, RegisterId id) {
  const ByteView bytes = bytes_in(registers, id);
  return bytes.empty() ? std::nullopt : std::optional(Bytes(bytes.begin(), bytes.end()));
}

/// Breakpoints and watches are accepted and do nothing: they are for the next `run`.
class CoreHost final : public Host {
 public:
  CoreHost(HostNotes notes, Remarks remarks, std::string executable,
           std::shared_ptr<const CoreMemory> memory)
      : notes_(std::move(notes)),
        remarks_(std::move(remarks)),
        executable_(std::move(executable)),
        memory_(std::move(memory)) {
    for (const ThreadNotes& thread : notes_.threads) threads_.emplace(thread.id, &thread);
  }

  pid_t pid() const override { return notes_.process; }
  std::vector<pid_t> threads() const override {
    std::vector<pid_t> ids;
    ids.reserve(threads_.size());
    for (const auto& [id, thread] : threads_) ids.push_back(id);
    return ids;
  }
  bool is_halted(pid_t thread) const override { return threads_.contains(thread); }
  std::string thread_name(pid_t thread) const override {
    if (remarks_.thread_names.contains(thread)) return remarks_.thread_names.at(thread);
    return thread == pid() ? notes_.name : "";
  }
  std::string executable() const override { return executable_; }
  std::optional<uint64_t> auxiliary_value(uint64_t type) const override {
    const auto entry = notes_.auxiliary_vector.find(type);
    return entry != notes_.auxiliary_vector.end() ? std::optional(entry->second) : std::nullopt;
  }
  std::vector<HostMapping> mappings() const override { return remarks_.mappings; }

  std::optional<Bytes> read_register(pid_t id, RegisterId which) override {
    const ThreadNotes& notes = thread(id);
    const std::optional<Bytes> general = value_in(notes.general, which);
    return general || !notes.floating ? general : value_in(*notes.floating, which);
  }
  std::optional<Bytes> signal_info(pid_t id) override { return thread(id).signal_info; }
  size_t read_memory(uint64_t address, ByteSpan out) override {
    return memory_->read(address, out);
  }

  int event_fd() const override { return -1; }
  std::vector<HostEvent> poll() override { return {}; }
  void hold() override {}
  void release() override {}
  bool stop(pid_t) override { return false; }
  void confine(std::optional<pid_t>) override {}
  void insert_breakpoint(uint64_t) override {}
  void remove_breakpoint(uint64_t) override {}
  void forget_breakpoints(AddressRange) override {}
  std::vector<HostWatchGap> set_watches(std::span<const HostWatch>) override { return {}; }
  void set_fork_policy(ForkPolicy) override {}
  bool follow(pid_t) override { return false; }
  void detach() override {}
  void kill() override {}
  bool has_ended(bool) override { return true; }

  void resume(pid_t, const Motion&, int) override { refuse_to_run(); }
  void carry_on(pid_t, int) override { refuse_to_run(); }
  SavedThread save_thread(pid_t) override { refuse_to_run(); }
  void restore_thread(pid_t, const SavedThread&) override { refuse_to_run(); }
  void write_register(pid_t, RegisterId, ByteView) override { refuse_to_write(); }
  size_t write_memory(uint64_t, ByteView) override { refuse_to_write(); }

 private:
  const ThreadNotes& thread(pid_t id) const {
    if (!threads_.contains(id)) fail("Thread {} is not in the core file.", id);
    return *threads_.at(id);
  }

  const HostNotes notes_;
  const Remarks remarks_;
  const std::string executable_;
  const std::shared_ptr<const CoreMemory> memory_;
  std::map<pid_t, const ThreadNotes*> threads_;
};

}  // namespace

std::unique_ptr<Host> make_host(HostNotes notes, Remarks remarks, std::string executable,
                                std::shared_ptr<const CoreMemory> memory) {
  return std::make_unique<CoreHost>(std::move(notes), std::move(remarks), std::move(executable),
                                    std::move(memory));
}

void refuse_to_run() { fail("That needs a live process, and this is a core file."); }

void refuse_to_write() {
  fail("Changing memory or registers needs a live process, and this is a core file.");
}

}  // namespace wavestep::target::core
