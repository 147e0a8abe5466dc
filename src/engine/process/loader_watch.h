#pragma once

#include <functional>
#include <set>

#include "engine/observer.h"
#include "engine/process/sites.h"

namespace wavestep::engine {

/// Keeps the `Program` in step with what the process loads: libraries by the dynamic linker's
/// rendezvous structure, and code objects as the GPU back end announces them.
///
/// Both loaders call a hook after a load and before any of the new code runs. `on_change` is called
/// within that hook, so breakpoints are in place in time.
class LoaderWatch final : public target::GpuClient {
 public:
  LoaderWatch(Process& process, Sites& sites, Observer& observer, std::function<void()> on_change);

  /// The process has an image that is new to the debugger. It may have been running for long.
  void image_started();

  std::optional<uint64_t> find_host_symbol(std::string_view name) override;
  size_t read_host_memory(uint64_t address, ByteSpan out) override;
  void add_host_hook(uint64_t address, std::function<void()> action) override;
  void code_objects_changed(const std::vector<target::CodeObject>& loaded) override;
  void other_process_starts(pid_t process) override;
  std::vector<uint64_t> kernel_entries() override;
  void warn(std::string_view message) override;

 private:
  void read_library_list(uint64_t rendezvous, bool may_be_changing);
  void publish(const std::vector<Image>& images);
  std::optional<Image> open_library(const std::string& path, uint64_t bias);
  std::optional<Image> open_system_page();
  std::shared_ptr<symbols::Module> open_code_object(const std::string& uri);
  std::shared_ptr<symbols::Module> copy_module(const std::string& name, uint64_t address,
                                               uint64_t size);
  void warn_once(const std::string& name, std::string_view problem);

  Process& process_;
  Program& program_;
  Sites& sites_;
  Observer& observer_;
  std::function<void()> on_change_;
  std::set<std::string> unreadable_;
};

}  // namespace wavestep::engine
