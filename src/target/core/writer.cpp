#include <elf.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "support/error.h"
#include "target/core/core.h"
#include "target/core/dump_plan.h"
#include "target/core/host_notes.h"
#include "target/core/outline.h"
#include "target/core/output_file.h"
#include "target/core/remarks.h"

namespace wavestep::target {
namespace core {
namespace {

Remarks gather_remarks(Host& host, const HeldGpu& gpu, const CoreRemarks& focus,
                       const std::vector<HostMapping>& mappings) {
  Remarks remarks{.focus = focus.wave ? gpu.name_of(*focus.wave) : std::nullopt,
                  .lane = focus.lane,
                  .mappings = mappings};
  for (const WaveStop& stop : gpu.snapshot.exceptions) {
    if (const auto name = gpu.name_of(stop.wave)) remarks.exceptions.emplace_back(*name, stop);
  }
  for (const pid_t thread : host.threads()) remarks.thread_names[thread] = host.thread_name(thread);
  return remarks;
}

/// The files that some thread is in, or may return to. The shim's says where its log is.
std::set<std::string> files_in_use(Host& host, std::span<const HostMapping> mappings) {
  constexpr size_t kDeepestStack = 1 << 20;
  const auto mapping_at = [&](uint64_t address) -> const HostMapping* {
    const auto next = std::ranges::upper_bound(
        mappings, address, {}, [](const HostMapping& one) { return one.range.end; });
    return next != mappings.end() && next->range.contains(address) ? &*next : nullptr;
  };
  std::set<std::string> files;
  for (const HostMapping& mapping : mappings) {
    if (mapping.name.ends_with("/libwavestep-shim.so")) files.insert(mapping.name);
  }
  for (const pid_t thread : host.threads()) {
    const auto value = [&](RegisterId id) {
      return to_unsigned(host.read_register(thread, id).value());
    };
    const uint64_t top = value(x86::kRsp) / sizeof top * sizeof top;
    const HostMapping* const stack = mapping_at(top);
    std::vector<uint64_t> words(
        stack != nullptr ? std::min(stack->range.end - top, kDeepestStack) / sizeof top : 0);
    host.read_memory(top, std::as_writable_bytes(std::span(words)));
    words.push_back(value(x86::kRip));
    for (const uint64_t word : words) {
      const HostMapping* const code = mapping_at(word);
      if (code != nullptr && code->is_executable && code->inode != 0) files.insert(code->name);
    }
  }
  return files;
}

Bytes outline_notes(Host& host, std::span<const HostMapping> mappings) {
  std::set<std::string> wanted = files_in_use(host, mappings);
  std::map<std::string, uint64_t> bases;
  const HostMapping* previous = nullptr;
  Packer notes;
  for (const HostMapping& mapping : mappings) {
    if (previous == nullptr || previous->name != mapping.name)
      bases[mapping.name] = mapping.range.begin;
    previous = &mapping;
    if (!mapping.is_executable || wanted.erase(mapping.name) == 0) continue;
    try {
      notes.add_note(kOutlineNote, encode_outline(mapping.name, bases[mapping.name]));
    } catch (const Error&) {
      continue;  // The file is gone, and then all of it is in the core.
    }
  }
  return notes.bytes();
}

Bytes file_headers(std::span<const Elf64_Phdr> segments) {
  Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_CORE,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof header,
      .e_ehsize = sizeof header,
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = static_cast<uint16_t>(std::min<size_t>(segments.size(), PN_XNUM))};
  if (header.e_phnum != PN_XNUM)
    return Packer().add(header).add_bytes(std::as_bytes(segments)).bytes();
  // ELF keeps so large a count in the first section header.
  header.e_shoff = sizeof header + segments.size_bytes();
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = 1;
  const Elf64_Shdr count{.sh_size = 1, .sh_info = static_cast<uint32_t>(segments.size())};
  return Packer().add(header).add_bytes(std::as_bytes(segments)).add(count).bytes();
}

/// Memory that cannot be read ends the segment, so that it is never taken for zeros.
void copy_segment(OutputFile& file, const DumpSegment& segment, const HostReader& read,
                  Elf64_Phdr& header) {
  constexpr uint64_t kChunk = 1 << 20;
  Bytes buffer(std::min(kChunk, segment.stored_size()));
  for (const AddressRange& run : segment.touched) {
    for (uint64_t address = run.begin; address < run.end; address += kChunk) {
      const ByteSpan chunk = ByteSpan(buffer).first(std::min(kChunk, run.end - address));
      const size_t count = read(address, chunk);
      const uint64_t offset = address - segment.range.begin;
      file.write(header.p_offset + offset, chunk.first(count));
      if (count < chunk.size()) {
        header.p_memsz = header.p_filesz = offset + count;
        return;
      }
    }
  }
}

/// The notes come first and the largest segments last, so a file that is cut short loses least.
void write_file(OutputFile& file, std::span<const Bytes> notes, std::span<const DumpSegment> memory,
                const HostReader& read) {
  std::vector<Elf64_Phdr> headers;
  for (const Bytes& segment : notes) {
    headers.push_back({.p_type = PT_NOTE, .p_filesz = segment.size(), .p_align = 4});
  }
  for (const DumpSegment& segment : memory) {
    headers.push_back({.p_type = PT_LOAD,
                       .p_flags = segment.rights,
                       .p_vaddr = segment.range.begin,
                       .p_filesz = segment.stored_size(),
                       .p_memsz = segment.range.size(),
                       .p_align = kPageSize});
  }
  std::vector<size_t> order(headers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order.begin() + 1, order.end(), {},
                    [&](size_t i) { return std::pair(headers[i].p_filesz, i); });
  uint64_t size = file_headers(headers).size();
  for (const size_t i : order) {
    headers[i].p_offset = round_up(size, headers[i].p_align);
    size = headers[i].p_offset + headers[i].p_filesz;
  }

  file.set_size(size);
  for (const size_t i : order) {
    if (i < notes.size()) {
      file.write(headers[i].p_offset, notes[i]);
    } else {
      copy_segment(file, memory[i - notes.size()], read, headers[i]);
    }
  }
  file.write(0, file_headers(headers));
  file.finish();
}

}  // namespace
}  // namespace core

void write_core_of(const std::string& path, Host& host, const HeldGpu& gpu,
                   const CoreRemarks& remarks) {
  if (host.threads().empty()) fail("Cannot write the core file {}: the process has ended.", path);
  core::OutputFile file(path);
  // The main thread may have ended, and then /proc has nothing under its id.
  const pid_t task = host.threads().back();
  const std::vector<HostMapping> mappings = host_mappings(task, true);

  core::Packer notes;
  core::add_host_notes(notes, host, remarks.thread, mappings);
  if (!gpu.snapshot.driver_state.empty())
    notes.add_note(core::kGpuStateNote, gpu.snapshot.driver_state);
  notes.add_note(core::kRemarksNote,
                 encode_remarks(core::gather_remarks(host, gpu, remarks, mappings)));
  const std::array segments{notes.bytes(), core::outline_notes(host, mappings)};

  core::write_file(file, segments, core::plan_dump(task, mappings, gpu.snapshot.memory),
                   [&](uint64_t address, ByteSpan out) {
                     const size_t count = gpu.read(address, out);
                     return count + host.read_memory(address + count, out.subspan(count));
                   });
}

void write_core(const std::string& path, Host& host, Gpu& gpu, const CoreRemarks& remarks) {
  Snapshots* const snapshots = gpu.snapshots();
  if (snapshots == nullptr) fail("This GPU back end cannot save its waves.");
  const auto name_of = [&](WaveId id) -> std::optional<WaveName> {
    const std::optional<Wave> wave = gpu.find_wave(id);
    const auto dispatch = wave ? gpu.find_dispatch(wave->dispatch) : std::nullopt;
    return dispatch ? std::optional(WaveName::of(*wave, *dispatch)) : std::nullopt;
  };
  write_core_of(path, host,
                {snapshots->snapshot(), std::bind_front(&Gpu::read_global, &gpu), name_of},
                remarks);
}

}  // namespace wavestep::target
