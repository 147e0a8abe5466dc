#include "target/core/host_notes.h"

#include <elf.h>
#include <sys/procfs.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>

#include "support/text.h"
#include "symbols/cursor.h"
#include "target/x86_registers.h"

namespace wavestep::target::core {
namespace {

using symbols::Cursor;

constexpr std::string_view kOwner = "CORE";

struct FileEntry {
  AddressRange range;
  uint64_t first_page = 0;
};

std::string proc_file(pid_t process, std::string_view name) {
  std::ifstream file(strfmt("/proc/{}/{}", process, name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class Registers>
Registers read_registers(Host& host, pid_t thread) {
  Registers registers{};
  for (RegisterId id = 0; id <= x86::kMxcsr; ++id) {
    const ByteSpan place = bytes_in(registers, id);
    const auto value = place.empty() ? std::nullopt : host.read_register(thread, id);
    if (value) std::copy_n(value->begin(), std::min(value->size(), place.size()), place.begin());
  }
  return registers;
}

/// As in Linux's cores, every thread has the signal of the process: GDB believes the last.
void add_thread(Packer& notes, Host& host, pid_t thread, short signal) {
  const std::optional<Bytes> info = host.signal_info(thread);
  auto general = read_registers<user_regs_struct>(host, thread);
  general.orig_rax = ~0ULL;
  elf_prstatus status{
      .pr_info = {.si_signo = signal}, .pr_cursig = signal, .pr_pid = thread, .pr_fpvalid = 1};
  std::memcpy(&status.pr_reg, &general, sizeof general);
  notes.add_note({kOwner, NT_PRSTATUS}, bytes_of(status));
  notes.add_note({kOwner, NT_FPREGSET}, bytes_of(read_registers<user_fpregs_struct>(host, thread)));
  if (info) notes.add_note({kOwner, NT_SIGINFO}, *info);
}

elf_prpsinfo describe_process(Host& host) {
  elf_prpsinfo process{.pr_sname = 't', .pr_pid = host.pid()};
  std::string command_line = proc_file(host.pid(), "cmdline");
  std::ranges::replace(command_line, '\0', ' ');
  trim(command_line).copy(process.pr_psargs, sizeof process.pr_psargs - 1);
  host.thread_name(host.pid()).copy(process.pr_fname, sizeof process.pr_fname - 1);
  return process;
}

Bytes list_files(std::span<const HostMapping> mappings) {
  Packer entries, names;
  uint64_t count = 0;
  for (const HostMapping& mapping : mappings) {
    if (mapping.inode == 0) continue;
    entries.add(FileEntry{mapping.range, mapping.file_offset / kPageSize});
    names.add_text(mapping.name);
    ++count;
  }
  return Packer()
      .add(count)
      .add(kPageSize)
      .add_bytes(entries.bytes())
      .add_bytes(names.bytes())
      .bytes();
}

std::vector<HostMapping> read_files(Cursor cursor) {
  const auto count = cursor.read<uint64_t>(), page_size = cursor.read<uint64_t>();
  std::vector<HostMapping> files;
  while (files.size() < count) {
    const auto entry = cursor.read<FileEntry>();
    files.push_back({.range = entry.range, .file_offset = entry.first_page * page_size});
  }
  for (HostMapping& file : files) file.name = cursor.c_string();
  return files;
}

std::string text_in(std::span<const char> field) {
  return std::string(trim({field.data(), strnlen(field.data(), field.size())}));
}

void read_note(HostNotes& host, uint32_t type, Cursor cursor) {
  if (type == NT_PRSTATUS) {
    const auto status = cursor.read<elf_prstatus>();
    if (status.pr_pid <= 0) fail("The thread has no id.");
    host.threads.push_back({status.pr_pid, status.pr_cursig});
    std::memcpy(&host.threads.back().general, &status.pr_reg, sizeof status.pr_reg);
  } else if (type == NT_FPREGSET && !host.threads.empty()) {
    host.threads.back().floating = cursor.read<user_fpregs_struct>();
  } else if (type == NT_SIGINFO && !host.threads.empty()) {
    host.threads.back().signal_info = to_bytes(cursor.read<siginfo_t>());
  } else if (type == NT_PRPSINFO) {
    const auto process = cursor.read<elf_prpsinfo>();
    host.process = process.pr_pid;
    host.name = text_in(process.pr_fname);
    host.command_line = text_in(process.pr_psargs);
  } else if (type == NT_AUXV) {
    while (!cursor.at_end()) {
      const auto entry = cursor.read<Elf64_auxv_t>();
      host.auxiliary_vector.emplace(entry.a_type, entry.a_un.a_val);
    }
  } else if (type == NT_FILE) {
    host.files = read_files(cursor);
  }
}

}  // namespace

void add_host_notes(Packer& notes, Host& host, pid_t first_thread,
                    std::span<const HostMapping> mappings) {
  notes.add_note({kOwner, NT_PRPSINFO}, bytes_of(describe_process(host)));
  std::vector<pid_t> threads = host.threads();
  std::ranges::sort(threads, {}, [&](pid_t id) { return std::pair(id != first_thread, id); });
  const auto signal =
      static_cast<short>(to_unsigned(host.signal_info(threads.front()).value_or(Bytes())));
  for (const pid_t thread : threads) add_thread(notes, host, thread, signal);
  notes.add_note({kOwner, NT_AUXV}, symbols::as_bytes(proc_file(threads.front(), "auxv")));
  notes.add_note({kOwner, NT_FILE}, list_files(mappings));
}

HostNotes read_host_notes(std::span<const Note> notes) {
  HostNotes host;
  for (const Note& note : notes) {
    try {
      if (note.kind.owner == kOwner) read_note(host, note.kind.type, Cursor(note.contents));
    } catch (const Error&) {
      host.is_damaged = true;
    }
  }
  if (host.process <= 0 && !host.threads.empty()) host.process = host.threads.front().id;
  return host;
}

}  // namespace wavestep::target::core
