#include "engine/process/core_images.h"

#include <link.h>

#include <algorithm>
#include <set>

#include "engine/process/code_object_uri.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::Module;

Image open_image(Program& program, const target::CoreImage& found, Image::Role role) {
  Image image{.module = found.stand_in.empty() ? program.module_in_file(found.name)
                                               : Module::from_bytes(found.name, found.stand_in),
              .role = role,
              .name = found.name};
  if (image.module->segments().empty()) fail("It has no segments.");
  const symbols::Segment& first = image.module->segments().front();
  image.bias = found.base - (first.range.begin - first.file_offset);
  return image;
}

/// The dynamic linker's first record. Zero in a static program.
uint64_t first_link_map(Process& process, const Image& executable) {
  constexpr size_t kMaxEntries = 1024;
  const auto dynamic = executable.module->dynamic_segment();
  for (size_t i = 0; dynamic && i < kMaxEntries; ++i) {
    const auto entry =
        process.read_global<Elf64_Dyn>(executable.bias + dynamic->begin + i * sizeof(Elf64_Dyn));
    if (!entry || entry->d_tag == DT_NULL) break;
    if (entry->d_tag != DT_DEBUG) continue;
    return reinterpret_cast<uint64_t>(
        process.read_global<r_debug>(entry->d_un.d_ptr).value_or(r_debug{}).r_map);
  }
  return 0;
}

/// Puts libraries in the order of loading, which decides whose definition of a name counts.
void follow_link_maps(Process& process, std::vector<Image>& images) {
  std::set<uint64_t> seen;
  auto unplaced = images.begin();
  for (uint64_t address = first_link_map(process, images.front()); seen.insert(address).second;) {
    const std::optional<link_map> entry = process.read_global<link_map>(address);
    if (!entry) break;
    const auto image = std::ranges::find(unplaced, images.end(), entry->l_addr, &Image::bias);
    if (image != images.end() && (unplaced != images.begin() || image == unplaced)) {
      image->link_map = address;
      std::rotate(unplaced++, image, image + 1);
    }
    address = reinterpret_cast<uint64_t>(entry->l_next);
  }
}

/// A code object need have no build ID, but the core has its code.
bool differs_from_loaded(Process& process, const Module& module, uint64_t bias) {
  return std::ranges::any_of(module.segments(), [&](const symbols::Segment& segment) {
    Bytes loaded(segment.is_executable ? segment.bytes.size() : 0);
    loaded.resize(process.read_global(segment.range.begin + bias, loaded));
    return !std::ranges::equal(loaded, segment.bytes.first(loaded.size()));
  });
}

std::shared_ptr<Module> open_code_object(Process& process, const target::Core& core,
                                         const target::CodeObject& code) {
  CodeObjectUri uri = CodeObjectUri::parse(code.uri);
  if (!uri.path) {
    return uri.copy_from(
        [&](uint64_t address, ByteSpan out) { return process.read_global(address, out); },
        code.uri);
  }
  const target::CoreSource source = core.find_file(*uri.path);
  uri.path = source.path;
  std::shared_ptr<Module> module = uri.open_file();
  if (!source.is_verified && differs_from_loaded(process, *module, code.load_bias)) {
    fail("{} is from another build: its code is not the code that was loaded.", source.path);
  }
  return module;
}

}  // namespace

void load_core_images(Process& process, const target::Core& core, Observer& observer) {
  Program& program = process.program();
  const auto warn = [&](const std::string& name, const Error& error) {
    observer.warning(strfmt("Could not load symbols for {}: {}", name, error.what()));
  };
  std::vector<Image> images;
  for (const target::CoreImage& found : core.images) {
    const Image::Role role = &found == core.images.data() ? Image::Role::Executable
                             : found.name == "[vdso]"     ? Image::Role::SystemPage
                                                          : Image::Role::Library;
    try {
      images.push_back(open_image(program, found, role));
    } catch (const Error& error) {
      warn(found.name, error);
    }
  }
  if (!images.empty()) follow_link_maps(process, images);
  program.set_host_images(images);

  images.clear();
  for (const target::CodeObject& code : core.code_objects) {
    try {
      std::shared_ptr<Module> module = open_code_object(process, core, code);
      if (module->architecture() != symbols::Architecture::Amdgpu) fail("It is no GPU code.");
      images.push_back({program.shared_module(module->image(), [&] { return module; }),
                        Image::Role::CodeObject, code.uri, code.load_bias});
    } catch (const Error& error) {
      warn(code.uri, error);
    }
  }
  program.set_code_objects(images);
}

}  // namespace wavestep::engine
