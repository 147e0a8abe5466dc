#include "target/core/outline.h"

#include <elf.h>

#include <algorithm>

#include "symbols/cursor.h"
#include "symbols/elf_file.h"
#include "target/core/notes.h"

namespace wavestep::target::core {
namespace {

using symbols::Cursor;

constexpr uint64_t kVersion = 1;
constexpr std::string_view kKeptSections[] = {".shstrtab", ".dynsym", ".dynstr",   ".gnu.version",
                                              ".symtab",   ".strtab", ".eh_frame", ".eh_frame_hdr"};

template <class Entry>
std::vector<Entry> read_table(ByteView file, uint64_t offset, size_t count) {
  Cursor cursor(file, offset);
  std::vector<Entry> table(count);
  for (Entry& entry : table) entry = cursor.read<Entry>();
  return table;
}

/// The header, the sections' bytes, the section headers and the program headers.
Bytes outline_of(ByteView file) {
  auto header = Cursor(file).read<Elf64_Ehdr>();
  auto segments = read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum);
  auto sections = read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  if (header.e_shstrndx >= sections.size()) fail("The file has no sections.");
  const uint64_t names = sections[header.e_shstrndx].sh_offset;

  Packer body;
  for (Elf64_Shdr& section : std::span(sections).subspan(1)) {
    if (std::ranges::count(kKeptSections, Cursor(file, names + section.sh_name).c_string()) == 0) {
      section.sh_type = SHT_NOBITS;
      continue;
    }
    const ByteView bytes = Cursor(file, section.sh_offset).take(section.sh_size);
    section.sh_offset = sizeof header + body.bytes().size();
    body.add_bytes(bytes).align(sizeof(uint64_t));
  }
  header.e_shoff = sizeof header + body.bytes().size();
  body.add_bytes(std::as_bytes(std::span(sections)));
  header.e_phoff = sizeof header + body.bytes().size();
  for (Elf64_Phdr& segment : segments) segment.p_filesz = 0;
  body.add_bytes(std::as_bytes(std::span(segments)));
  return Packer().add(header).add_bytes(body.bytes()).bytes();
}

}  // namespace

Bytes encode_outline(const std::string& path, uint64_t base) {
  const Bytes image = outline_of(symbols::ElfFile::open(path)->image());
  return Packer().add(kVersion).add(base).add_bytes(image).bytes();
}

Outline decode_outline(ByteView note) {
  Cursor cursor(note);
  if (cursor.read<uint64_t>() != kVersion) fail("The outline has a later version.");
  return {.base = cursor.read<uint64_t>(), .image = cursor.rest()};
}

}  // namespace wavestep::target::core
