#include "symbols/elf_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <utility>

#include "symbols/cursor.h"

namespace wavestep::symbols {
namespace {

namespace elf = llvm::ELF;
using Reader = llvm::object::ELF64LEFile;
using SectionHeader = Reader::Elf_Shdr;

template <class T>
T or_empty(llvm::Expected<T> result) {
  return llvm::expectedToOptional(std::move(result)).value_or(T{});
}

llvm::ArrayRef<uint8_t> to_llvm(ByteView bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

/// The constructor of `ElfFile` has made sure that there is a whole header.
Reader reader_of(ByteView image) { return llvm::cantFail(Reader::create(as_text(image))); }

ByteView clipped(ByteView data, uint64_t offset, uint64_t size) {
  if (offset > data.size()) return {};
  return data.subspan(offset, std::min(size, data.size() - offset));
}

std::string_view string_at(ByteView table, uint64_t offset) {
  const std::string_view text = as_text(clipped(table, offset, table.size()));
  return text.substr(0, text.find('\0'));
}

/// LLVM's own lookup aborts on a number that it does not know, and has dropped gfx940 and gfx941.
std::string gpu_name(uint32_t flags) {
  static const std::map<uint32_t, const char*> names = {
      {0x28, "gfx801"},          {0x29, "gfx802"},        {0x2a, "gfx803"},
      {0x2b, "gfx810"},          {0x2c, "gfx900"},        {0x2d, "gfx902"},
      {0x2e, "gfx904"},          {0x2f, "gfx906"},        {0x30, "gfx908"},
      {0x31, "gfx909"},          {0x32, "gfx90c"},        {0x33, "gfx1010"},
      {0x34, "gfx1011"},         {0x35, "gfx1012"},       {0x36, "gfx1030"},
      {0x37, "gfx1031"},         {0x38, "gfx1032"},       {0x39, "gfx1033"},
      {0x3c, "gfx805"},          {0x3d, "gfx1035"},       {0x3e, "gfx1034"},
      {0x3f, "gfx90a"},          {0x40, "gfx940"},        {0x41, "gfx1100"},
      {0x42, "gfx1013"},         {0x43, "gfx1150"},       {0x44, "gfx1103"},
      {0x45, "gfx1036"},         {0x46, "gfx1101"},       {0x47, "gfx1102"},
      {0x48, "gfx1200"},         {0x49, "gfx1250"},       {0x4a, "gfx1151"},
      {0x4b, "gfx941"},          {0x4c, "gfx942"},        {0x4e, "gfx1201"},
      {0x4f, "gfx950"},          {0x51, "gfx9-generic"},  {0x52, "gfx10-1-generic"},
      {0x53, "gfx10-3-generic"}, {0x54, "gfx11-generic"}, {0x55, "gfx1152"},
      {0x58, "gfx1153"},         {0x59, "gfx12-generic"}, {0x5a, "gfx1251"},
      {0x5f, "gfx9-4-generic"},
  };
  const auto name = names.find(flags & elf::EF_AMDGPU_MACH);
  return name != names.end() ? name->second : "unknown";
}

ElfSymbol::Kind kind_of(const Reader::Elf_Sym& symbol, bool is_in_code) {
  switch (symbol.getType()) {
    case elf::STT_FUNC: return ElfSymbol::Kind::Function;
    case elf::STT_GNU_IFUNC: return ElfSymbol::Kind::IndirectFunction;
    case elf::STT_OBJECT: return ElfSymbol::Kind::Object;
    case elf::STT_TLS: return ElfSymbol::Kind::ThreadLocal;
    default: return is_in_code ? ElfSymbol::Kind::Function : ElfSymbol::Kind::Other;
  }
}

/// The slot that a stub jumps through, with `jmp *slot(%rip)` after optional prefixes.
std::optional<uint64_t> slot_of_stub(ByteView stub, uint64_t address) {
  std::string_view code = as_text(stub);
  for (const std::string_view prefix : {"\xf3\x0f\x1e\xfa", "\xf2"}) {  // endbr64, bnd
    if (code.starts_with(prefix)) code.remove_prefix(prefix.size());
  }
  if (code.size() < 6 || !code.starts_with("\xff\x25")) return std::nullopt;
  const uint64_t next = address + (stub.size() - code.size()) + 6;
  return next + Cursor(as_bytes(code), 2).read<int32_t>();
}

std::unique_ptr<ElfFile> try_to_open(const std::string& path) {
  if (!llvm::sys::fs::is_regular_file(path)) return nullptr;
  try {
    return ElfFile::open(path);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

std::optional<Bytes> decompress(Compression method, ByteView data, uint64_t size) {
  constexpr uint64_t kMaxRatio = 1032;  // The most that deflate can reach.
  constexpr uint64_t kAlwaysPlausible = uint64_t{16} << 20;
  if (size > std::max(kAlwaysPlausible, data.size() * kMaxRatio)) return std::nullopt;

  Bytes result(size);
  size_t produced = size;
  auto* output = reinterpret_cast<uint8_t*>(result.data());
  llvm::Error error = method == Compression::Zlib
                          ? llvm::compression::zlib::decompress(to_llvm(data), output, produced)
                          : llvm::compression::zstd::decompress(to_llvm(data), output, produced);
  if (llvm::errorToBool(std::move(error)) || produced != size) return std::nullopt;
  return result;
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path, uint64_t offset,
                                       std::optional<uint64_t> size) {
  uint64_t file_size = 0;
  if (const std::error_code error = llvm::sys::fs::file_size(path, file_size)) {
    if (llvm::sys::fs::exists(path)) fail("\"{}\" is not a regular file.", path);
    fail("{}: {}.", path, error.message());
  }
  if (offset > file_size || size.value_or(0) > file_size - offset) {
    fail("\"{}\" is too short to hold an image at offset {}.", path, offset);
  }
  // A compiler may overwrite the file in place, and touching a mapping of a file that has shrunk
  // is fatal. So only files that are too large to copy are mapped.
  constexpr uint64_t kLargestCopy = uint64_t{1} << 20;
  const uint64_t length = size.value_or(file_size - offset);
  auto buffer = llvm::MemoryBuffer::getFileSlice(path, length, offset, length <= kLargestCopy);
  if (!buffer) fail("{}: {}.", path, buffer.getError().message());
  const ByteView image = as_bytes((*buffer)->getBuffer());
  return std::make_unique<ElfFile>(path, image, std::move(*buffer));
}

std::unique_ptr<ElfFile> ElfFile::from_bytes(std::string name, Bytes image) {
  const auto storage = std::make_shared<Bytes>(std::move(image));
  return std::make_unique<ElfFile>(std::move(name), *storage, storage);
}

ElfFile::ElfFile(std::string name, ByteView image, std::shared_ptr<const void> storage)
    : name_(std::move(name)), image_(image), storage_(std::move(storage)) {
  read_header();
  read_segments();
  read_sections();
}

void ElfFile::read_header() {
  if (image_.size() < sizeof(Reader::Elf_Ehdr) || !as_text(image_).starts_with(elf::ElfMagic)) {
    fail("\"{}\": not in executable format: file format not recognized.", name_);
  }
  const Reader::Elf_Ehdr header = reader_of(image_).getHeader();
  const bool is_gpu = header.e_machine == elf::EM_AMDGPU;
  if (header.getFileClass() != elf::ELFCLASS64 || header.getDataEncoding() != elf::ELFDATA2LSB ||
      (!is_gpu && header.e_machine != elf::EM_X86_64)) {
    fail("\"{}\" is built for neither x86-64 nor an AMD GPU.", name_);
  }
  if (header.e_type != elf::ET_EXEC && header.e_type != elf::ET_DYN) {
    fail("\"{}\" is neither an executable nor a shared library.", name_);
  }
  architecture_ = is_gpu ? Architecture::Amdgpu : Architecture::X86;
  processor_ = is_gpu ? gpu_name(header.e_flags) : "x86-64";
  is_position_independent_ = header.e_type == elf::ET_DYN;
  entry_ = header.e_entry;
}

void ElfFile::read_segments() {
  for (const auto& header : or_empty(reader_of(image_).program_headers())) {
    const AddressRange range{header.p_vaddr, header.p_vaddr + header.p_memsz};
    const ByteView bytes = clipped(image_, header.p_offset, header.p_filesz);
    if (range.empty()) continue;
    if (header.p_type == elf::PT_INTERP) interpreter_ = string_at(bytes, 0);
    if (header.p_type == elf::PT_DYNAMIC) dynamic_segment_ = range;
    if (header.p_type != elf::PT_LOAD) continue;
    segments_.push_back({.range = range,
                         .file_offset = header.p_offset,
                         .bytes = clipped(bytes, 0, range.size()),
                         .is_writable = (header.p_flags & elf::PF_W) != 0,
                         .is_executable = (header.p_flags & elf::PF_X) != 0});
  }
}

void ElfFile::read_sections() {
  const Reader reader = reader_of(image_);
  for (const SectionHeader& header : or_empty(reader.sections())) {
    const std::string_view name = or_empty(reader.getSectionName(header));
    const AddressRange range{header.sh_addr, header.sh_addr + header.sh_size};
    const bool is_zeros = header.sh_type == elf::SHT_NOBITS;
    const bool takes_no_room = is_zeros && (header.sh_flags & elf::SHF_TLS) != 0;
    if ((header.sh_flags & elf::SHF_ALLOC) != 0 && !range.empty() && !takes_no_room) {
      loaded_sections_.push_back({std::string(name), range});
      if ((header.sh_flags & elf::SHF_EXECINSTR) != 0) code_.push_back(range);
    }
    if (is_zeros || header.sh_size == 0) continue;
    contents_.emplace(name,
                      Contents{.bytes = clipped(image_, header.sh_offset, header.sh_size),
                               .is_compressed = (header.sh_flags & elf::SHF_COMPRESSED) != 0});
  }
}

ByteView ElfFile::bytes_at(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (!segment.range.contains(address)) continue;
    return clipped(segment.bytes, address - segment.range.begin, segment.bytes.size());
  }
  return {};
}

bool ElfFile::is_code(uint64_t address) const {
  return std::ranges::any_of(code_, [&](AddressRange range) { return range.contains(address); });
}

std::optional<AddressRange> ElfFile::section_range(std::string_view name) const {
  const auto section = std::ranges::find(loaded_sections_, name, &Section::name);
  return section == loaded_sections_.end() ? std::nullopt : std::optional(section->range);
}

ByteView ElfFile::section_bytes(std::string_view name) const {
  const auto found = contents_.find(name);
  if (found == contents_.end()) return {};
  Contents& contents = found->second;
  if (std::exchange(contents.is_compressed, false)) {
    if (contents.bytes.size() >= sizeof(elf::Elf64_Chdr)) {
      Cursor cursor(contents.bytes);
      const auto header = cursor.read<elf::Elf64_Chdr>();
      const auto method =
          header.ch_type == elf::ELFCOMPRESS_ZSTD ? Compression::Zstd : Compression::Zlib;
      contents.uncompressed = decompress(method, cursor.rest(), header.ch_size).value_or(Bytes{});
    }
    contents.bytes = contents.uncompressed;
  }
  return contents.bytes;
}

ByteView ElfFile::find_note(std::string_view owner, uint32_t type) const {
  const Reader reader = reader_of(image_);
  ByteView found;
  for (const auto& header : or_empty(reader.program_headers())) {
    if (header.p_type != elf::PT_NOTE) continue;
    if (clipped(image_, header.p_offset, header.p_filesz).size() != header.p_filesz) continue;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : reader.notes(header, error)) {
      if (note.getType() != type || std::string_view(note.getName()) != owner) continue;
      found = as_bytes(note.getDescAsStringRef(std::max<size_t>(header.p_align, 4)));
    }
    llvm::consumeError(std::move(error));
  }
  return found;
}

std::vector<std::string> ElfFile::needed_libraries() const {
  if (!dynamic_segment_) return {};
  std::vector<uint64_t> offsets;
  ByteView strings;
  Cursor cursor(clipped(bytes_at(dynamic_segment_->begin), 0, dynamic_segment_->size()));
  while (cursor.rest().size() >= sizeof(elf::Elf64_Dyn)) {
    const auto entry = cursor.read<elf::Elf64_Dyn>();
    if (entry.d_tag == elf::DT_NULL) break;
    if (entry.d_tag == elf::DT_NEEDED) offsets.push_back(entry.d_un.d_val);
    if (entry.d_tag == elf::DT_STRTAB) strings = bytes_at(entry.d_un.d_ptr);
  }
  std::vector<std::string> names;
  names.reserve(offsets.size());
  for (const uint64_t offset : offsets) names.emplace_back(string_at(strings, offset));
  return names;
}

std::vector<ElfSymbol> ElfFile::read_symbols() const {
  const Reader reader = reader_of(image_);
  std::vector<ElfSymbol> symbols;
  for (const SectionHeader& table : or_empty(reader.sections())) {
    const bool is_dynamic = table.sh_type == elf::SHT_DYNSYM;
    if (!is_dynamic && table.sh_type != elf::SHT_SYMTAB) continue;
    const ByteView strings = as_bytes(or_empty(reader.getStringTableForSymtab(table)));
    const ByteView versions = is_dynamic ? section_bytes(".gnu.version") : ByteView{};
    const auto entries = or_empty(reader.symbols(&table));
    symbols.reserve(symbols.size() + entries.size());
    for (const auto& [index, symbol] : llvm::enumerate(entries)) {
      const std::string_view name = string_at(strings, symbol.st_name);
      if (name.empty() || symbol.isUndefined() || symbol.isAbsolute()) continue;
      const bool is_superseded =
          (to_unsigned(clipped(versions, index * 2, 2)) & elf::VERSYM_HIDDEN) != 0 ||
          std::ranges::count(name, '@') == 1;
      symbols.push_back({.linkage_name = name.substr(0, name.find('@')),
                         .address = symbol.st_value,
                         .size = symbol.st_size,
                         .kind = kind_of(symbol, is_code(symbol.st_value)),
                         .is_global = symbol.isExternal() && !is_superseded});
    }
  }
  if (architecture_ == Architecture::X86) add_plt_stubs(symbols);
  return symbols;
}

std::vector<std::string_view> ElfFile::undefined_symbols() const {
  const Reader reader = reader_of(image_);
  const ByteView strings = section_bytes(".dynstr");
  std::vector<std::string_view> names;
  for (const SectionHeader& table : or_empty(reader.sections())) {
    if (table.sh_type != elf::SHT_DYNSYM) continue;
    for (const auto& symbol : or_empty(reader.symbols(&table))) {
      if (symbol.isUndefined()) names.push_back(string_at(strings, symbol.st_name));
    }
  }
  return names;
}

void ElfFile::add_plt_stubs(std::vector<ElfSymbol>& symbols) const {
  const Reader reader = reader_of(image_);
  const auto sections = or_empty(reader.sections());
  const ByteView strings = section_bytes(".dynstr");
  for (const SectionHeader& table : sections) {
    if (table.sh_type != elf::SHT_RELA || table.sh_link >= sections.size()) continue;
    for (const auto& relocation : or_empty(reader.relas(table))) {
      const uint32_t type = relocation.getType(false);
      if (type != elf::R_X86_64_JUMP_SLOT && type != elf::R_X86_64_GLOB_DAT) continue;
      const auto* symbol =
          or_empty(reader.getRelocationSymbol(relocation, &sections[table.sh_link]));
      if (symbol == nullptr) continue;
      plt_names_.emplace(relocation.r_offset,
                         strfmt("{}@plt", string_at(strings, symbol->st_name)));
    }
  }
  for (const SectionHeader& table : sections) {
    if (!or_empty(reader.getSectionName(table)).starts_with(".plt")) continue;
    const ByteView code = clipped(bytes_at(table.sh_addr), 0, table.sh_size);
    const uint64_t size = table.sh_entsize == 8 ? 8 : 16;
    for (uint64_t offset = 0; offset + size <= code.size(); offset += size) {
      const uint64_t address = table.sh_addr + offset;
      const auto slot = slot_of_stub(code.subspan(offset, size), address);
      if (!slot || !plt_names_.contains(*slot)) continue;
      symbols.push_back({plt_names_.at(*slot), address, size, ElfSymbol::Kind::PltStub});
    }
  }
}

std::unique_ptr<ElfFile> ElfFile::open_debug_file(const std::string& debug_directory) const {
  const ByteView id = find_note("GNU", elf::NT_GNU_BUILD_ID);
  if (id.size() > 1) {
    const std::string hex = llvm::toHex(to_llvm(id), /*LowerCase=*/true);
    auto file = try_to_open(
        strfmt("{}/.build-id/{}/{}.debug", debug_directory, hex.substr(0, 2), hex.substr(2)));
    if (file && std::ranges::equal(file->find_note("GNU", elf::NT_GNU_BUILD_ID), id)) return file;
  }

  const ByteView link = section_bytes(".gnu_debuglink");
  llvm::SmallString<256> path;
  if (link.size() <= sizeof(uint32_t) || llvm::sys::fs::real_path(name_, path)) return nullptr;
  const std::string folder = llvm::sys::path::parent_path(path).str();
  const uint64_t checksum = to_unsigned(link.last(sizeof(uint32_t)));
  for (const std::string& place : {folder, folder + "/.debug", debug_directory + folder}) {
    auto file = try_to_open(strfmt("{}/{}", place, string_at(link, 0)));
    if (file && llvm::crc32(to_llvm(file->image())) == checksum) return file;
  }
  return nullptr;
}

}  // namespace wavestep::symbols
