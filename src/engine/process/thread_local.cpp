#include "engine/process/thread_local.h"

namespace wavestep::engine {
namespace {

/// How glibc tells debuggers where a field of one of its structures is.
struct FieldDescription {
  uint32_t bits;
  uint32_t count;
  uint32_t offset;
};

std::optional<uint64_t> module_index(Process& process, const Image& image) {
  if (image.role == Image::Role::Executable) return 1;
  const auto symbol = process.program().find_host_symbol("_thread_db_link_map_l_tls_modid");
  const auto field = process.read_global<FieldDescription>(symbol.value_or(0));
  if (!field) return std::nullopt;
  return process.read_global<uint64_t>(image.link_map + field->offset);
}

}  // namespace

std::optional<uint64_t> thread_local_block(Process& process, const Thread& thread,
                                           const Image& image) {
  if (thread.is_wave()) return std::nullopt;
  // The thread's control block points to a table with two words for each module, and the table's
  // length stands just before it.
  constexpr uint64_t kEntrySize = 16;
  constexpr uint64_t kUnallocated = ~uint64_t{0};
  const uint64_t control = to_unsigned(process.read_register(thread, x86::kFsBase).value());
  const uint64_t table = process.read_global<uint64_t>(control + sizeof control).value_or(0);
  const uint64_t length = process.read_global<uint64_t>(table - kEntrySize).value_or(0);
  const uint64_t index = module_index(process, image).value_or(0);
  if (index == 0 || index > length) return std::nullopt;
  const uint64_t block = process.read_global<uint64_t>(table + index * kEntrySize).value_or(0);
  if (block == 0 || block == kUnallocated) return std::nullopt;
  return block;
}

}  // namespace wavestep::engine
