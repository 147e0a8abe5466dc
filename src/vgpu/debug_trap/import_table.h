#pragma once

#include <link.h>

#include <string_view>
#include <vector>

namespace wavestep::vgpu {

/// Rebinds the functions that one loaded library imports, until this object ends.
class ImportTable {
 public:
  /// Takes what dlopen gave.
  explicit ImportTable(void* library);
  ImportTable(const ImportTable&) = delete;
  ImportTable& operator=(const ImportTable&) = delete;
  ~ImportTable();

  /// False if the library does not import it.
  bool rebind(std::string_view name, void* function);

 private:
  struct Change {
    void** slot = nullptr;
    void* original = nullptr;
  };

  template <class T>
  const T* table(ElfW(Sxword) tag) const;
  uint64_t value_of(ElfW(Sxword) tag) const;

  link_map* library_ = nullptr;
  std::vector<Change> changes_;
};

}  // namespace wavestep::vgpu
