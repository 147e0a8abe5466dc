#include "vgpu/debug_trap/import_table.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "support/error.h"

namespace wavestep::vgpu {
namespace {

/// The page stays writable: it may hold data too, and nothing tells what it allowed before.
bool store(void** slot, void* function) {
  const uintptr_t page_size = getpagesize(), page = reinterpret_cast<uintptr_t>(slot) & -page_size;
  if (mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return false;
  *slot = function;
  return true;
}

}  // namespace

ImportTable::ImportTable(void* library) {
  if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&library_)) != 0) {
    fail("Cannot inspect a loaded library: {}.", dlerror());
  }
}

ImportTable::~ImportTable() {
  for (const Change& change : changes_) store(change.slot, change.original);
}

uint64_t ImportTable::value_of(ElfW(Sxword) tag) const {
  const ElfW(Dyn)* entry = library_->l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader has turned these offsets into addresses.
template <class T>
const T* ImportTable::table(ElfW(Sxword) tag) const {
  return reinterpret_cast<const T*>(value_of(tag));
}

bool ImportTable::rebind(std::string_view name, void* function) {
  const auto* const symbols = table<ElfW(Sym)>(DT_SYMTAB);
  const auto* const names = table<char>(DT_STRTAB);
  bool is_imported = false;
  for (const auto& [start, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const ElfW(Rela) & relocation :
         std::span(table<ElfW(Rela)>(start), value_of(size) / sizeof(ElfW(Rela)))) {
      const unsigned type = ELF64_R_TYPE(relocation.r_info);
      if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
          name != names + symbols[ELF64_R_SYM(relocation.r_info)].st_name) {
        continue;
      }
      auto* const slot = reinterpret_cast<void**>(library_->l_addr + relocation.r_offset);
      changes_.push_back({slot, *slot});
      if (!store(slot, function)) fail_with_errno(strfmt("Cannot rebind {}", library_->l_name));
      is_imported = true;
    }
  }
  return is_imported;
}

}  // namespace wavestep::vgpu
