#include "symbols/module.h"

#include <algorithm>

#include "symbols/module_parts.h"

namespace wavestep::symbols {
namespace {

constexpr const char* kDebugDirectory = "/usr/lib/debug";

FrameSection loaded_frame_section(const ElfFile& file, std::string_view name) {
  return {.bytes = file.section_bytes(name),
          .address = file.section_range(name).value_or(AddressRange{}).begin,
          .is_eh = true};
}

}  // namespace

const ElfFile& Module::Parts::debug_file() const {
  const auto& separate = separate_debug_file_.get([&] {
    return file->has_section(".debug_info") ? nullptr : file->open_debug_file(kDebugDirectory);
  });
  return separate ? *separate : *file;
}

const SymbolTable& Module::Parts::symbols() const {
  return symbols_.get([&] {
    std::vector<ElfSymbol> all = file->read_symbols();
    if (&debug_file() != file.get()) {
      std::ranges::copy(debug_file().read_symbols(), std::back_inserter(all));
    }
    return SymbolTable(std::move(all), file->loaded_sections());
  });
}

DebugInfo& Module::Parts::debug() const {
  return *debug_.get([&] { return std::make_unique<DebugInfo>(debug_file(), symbols()); });
}

const CallFrames& Module::Parts::call_frames() const {
  return call_frames_.get([&] {
    return CallFrames({.eh_frame = loaded_frame_section(*file, ".eh_frame"),
                       .eh_frame_hdr = loaded_frame_section(*file, ".eh_frame_hdr"),
                       .debug_frame = {.bytes = debug_file().section_bytes(".debug_frame")}});
  });
}

Module::Module(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Module::~Module() = default;

std::shared_ptr<Module> Module::open(const std::string& path) {
  return std::shared_ptr<Module>(new Module(std::make_unique<Parts>(ElfFile::open(path))));
}

std::shared_ptr<Module> Module::open(const std::string& path, uint64_t offset, uint64_t size) {
  auto file = ElfFile::open(path, offset, size);
  return std::shared_ptr<Module>(new Module(std::make_unique<Parts>(std::move(file))));
}

std::shared_ptr<Module> Module::from_bytes(std::string name, Bytes image) {
  auto file = ElfFile::from_bytes(std::move(name), std::move(image));
  return std::shared_ptr<Module>(new Module(std::make_unique<Parts>(std::move(file))));
}

const std::string& Module::name() const { return parts_->file->name(); }
ByteView Module::image() const { return parts_->file->image(); }
Architecture Module::architecture() const { return parts_->file->architecture(); }
const std::string& Module::processor() const { return parts_->file->processor(); }
unsigned Module::wave_size() const { return kernels().empty() ? 64 : kernels().front().wave_size; }
bool Module::is_position_independent() const { return parts_->file->is_position_independent(); }
uint64_t Module::entry() const { return parts_->file->entry(); }
std::string Module::interpreter() const { return parts_->file->interpreter(); }
std::span<const Segment> Module::segments() const { return parts_->file->segments(); }
ByteView Module::bytes_at(uint64_t address) const { return parts_->file->bytes_at(address); }
std::span<const Section> Module::sections() const { return parts_->file->loaded_sections(); }
bool Module::has_debug_info() const { return parts_->debug_file().has_section(".debug_info"); }

std::vector<std::string> Module::needed_libraries() const {
  return parts_->file->needed_libraries();
}

AddressRange Module::extent() const {
  return parts_->extent.get([&] {
    AddressRange all = segments().empty() ? AddressRange{} : segments().front().range;
    for (const Segment& segment : segments()) {
      all = {std::min(all.begin, segment.range.begin), std::max(all.end, segment.range.end)};
    }
    return all;
  });
}

std::optional<AddressRange> Module::section_range(std::string_view name) const {
  return parts_->file->section_range(name);
}

std::optional<AddressRange> Module::dynamic_segment() const {
  return parts_->file->dynamic_segment();
}

std::span<const ElfSymbol> Module::symbols() const { return parts_->symbols().all(); }
const ElfSymbol* Module::symbol_at(uint64_t address) const { return parts_->symbols().at(address); }

const ElfSymbol* Module::find_symbol(std::string_view linkage_name) const {
  return parts_->symbols().find(linkage_name);
}

const ElfSymbol* Module::find_data_symbol(std::string_view qualified_name) const {
  return parts_->symbols().find_data(qualified_name);
}

std::span<const EmbeddedCodeObject> Module::embedded_code_objects() const {
  return parts_->fat_binary.get([&] { return read_fat_binary(*parts_->file); }).code_objects;
}

std::span<const Kernel> Module::kernels() const {
  return parts_->kernels.get([&] { return read_kernels(*parts_->file, parts_->symbols()); });
}

const Kernel* Module::kernel_at(uint64_t entry) const {
  const auto all = kernels();
  const auto kernel = std::ranges::lower_bound(all, entry, {}, &Kernel::entry);
  return kernel != all.end() && kernel->entry == entry ? &*kernel : nullptr;
}

}  // namespace wavestep::symbols
