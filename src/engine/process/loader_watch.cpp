#include "engine/process/loader_watch.h"

#include <elf.h>
#include <link.h>

#include <climits>
#include <filesystem>

#include "engine/process/code_object_uri.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::Module;

// Against lists and sizes that a stray store has damaged.
constexpr size_t kMaxLibraries = 65536;
constexpr uint64_t kMaxImageInMemory = uint64_t{1} << 32;

}  // namespace

LoaderWatch::LoaderWatch(Process& process, Sites& sites, Observer& observer,
                         std::function<void()> on_change)
    : process_(process),
      program_(process.program()),
      sites_(sites),
      observer_(observer),
      on_change_(std::move(on_change)) {}

void LoaderWatch::image_started() {
  target::Host& host = process_.host();
  sites_.forget({0, ~uint64_t{0}});
  program_.set_code_objects({});

  std::error_code missing;
  std::string path = host.executable();
  if (std::filesystem::equivalent(path, program_.path(), missing)) path = program_.path();
  const std::shared_ptr<Module> executable = program_.module_in_file(path);
  const uint64_t bias = host.auxiliary_value(AT_ENTRY).value_or(0) - executable->entry();
  std::vector<Image> images{{executable, Image::Role::Executable, path, bias}};

  // A static program has the linker's symbols itself, if it can load anything.
  if (const std::string path = executable->interpreter(); !path.empty()) {
    if (auto linker = open_library(path, host.auxiliary_value(AT_BASE).value_or(0))) {
      images.push_back(std::move(*linker));
    }
  }
  const std::optional<uint64_t> hook = images.back().address_of("_dl_debug_state");
  const std::optional<uint64_t> rendezvous = images.back().address_of("_r_debug");
  if (hook && rendezvous)
    sites_.add_hook(*hook, [=, this] { read_library_list(*rendezvous, false); });

  if (auto page = open_system_page()) images.push_back(std::move(*page));
  program_.set_host_images({});
  publish(images);
  if (rendezvous) read_library_list(*rendezvous, true);
}

void LoaderWatch::read_library_list(uint64_t rendezvous, bool may_be_changing) {
  const std::optional<r_debug> debug = process_.read_global<r_debug>(rendezvous);
  if (!debug || debug->r_map == nullptr) return;
  if (!may_be_changing && debug->r_state != r_debug::RT_CONSISTENT) return;

  auto next = reinterpret_cast<uint64_t>(debug->r_map);
  std::vector<Image> images{*program_.executable()};
  images.front().link_map = next;
  for (size_t count = 0; next != 0 && count < kMaxLibraries; ++count) {
    const std::optional<link_map> entry = process_.read_global<link_map>(next);
    if (!entry) break;
    const std::string path =
        process_.read_string(reinterpret_cast<uint64_t>(entry->l_name), PATH_MAX);
    // The executable has no name here, and the vDSO no file.
    if (!path.empty() && !path.starts_with("linux-vdso.so")) {
      if (std::optional<Image> library = open_library(path, entry->l_addr)) {
        library->link_map = next;
        images.push_back(std::move(*library));
      }
    }
    next = reinterpret_cast<uint64_t>(entry->l_next);
  }
  for (const ImagePtr& image : program_.images()) {
    if (image->role == Image::Role::SystemPage) images.push_back(*image);
  }
  publish(images);
}

void LoaderWatch::publish(const std::vector<Image>& images) {
  for (const ImagePtr& old : program_.images()) {
    const auto is_old = [&](const Image& image) { return image.extent() == old->extent(); };
    if (!old->is_gpu() && std::ranges::none_of(images, is_old)) sites_.forget(old->extent());
  }
  program_.set_host_images(images);
  on_change_();
  process_.gpu().host_libraries_changed();
}

std::optional<Image> LoaderWatch::open_library(const std::string& path, uint64_t bias) {
  // One that is loaded stays as it was read, whatever has become of its file or of a relative path.
  for (const ImagePtr& image : program_.images()) {
    if (image->role == Image::Role::Library && image->bias == bias) return *image;
  }
  try {
    namespace fs = std::filesystem;
    std::string name = path;
    // Such paths mean something only to the process: relative ones, and open files under /proc.
    if (!path.starts_with('/') || path.starts_with("/proc/")) {
      std::error_code missing;
      const fs::path folder = strfmt("/proc/{}/cwd", process_.host().pid());
      if (const fs::path real = fs::canonical(folder / path, missing); !missing) name = real;
    }
    return Image{program_.module_in_file(name), Image::Role::Library, name, bias};
  } catch (const Error& error) {
    warn_once(path, error.what());
    return std::nullopt;
  }
}

std::optional<Image> LoaderWatch::open_system_page() {
  const uint64_t address = process_.host().auxiliary_value(AT_SYSINFO_EHDR).value_or(0);
  const std::optional<Elf64_Ehdr> header = process_.read_global<Elf64_Ehdr>(address);
  if (!header) return std::nullopt;
  const uint64_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
  return Image{copy_module("[vdso]", address, size), Image::Role::SystemPage, "[vdso]", address};
}

void LoaderWatch::code_objects_changed(const std::vector<target::CodeObject>& loaded) {
  if (!loaded.empty()) process_.host().follow(process_.host().pid());
  std::vector<Image> images;
  for (const target::CodeObject& code : loaded) {
    const auto known = std::ranges::find_if(program_.images(), [&](const ImagePtr& image) {
      return image->name == code.uri && image->bias == code.load_bias;
    });
    try {
      images.push_back(known != program_.images().end()
                           ? **known
                           : Image{open_code_object(code.uri), Image::Role::CodeObject, code.uri,
                                   code.load_bias});
    } catch (const Error& error) {
      warn_once(code.uri, error.what());
    }
  }
  program_.set_code_objects(images);
  on_change_();
}

void LoaderWatch::other_process_starts(pid_t process) { process_.host().follow(process); }

std::vector<uint64_t> LoaderWatch::kernel_entries() {
  std::vector<uint64_t> entries;
  for (const ImagePtr& image : program_.images()) {
    if (image->role != Image::Role::CodeObject) continue;
    for (const symbols::Kernel& kernel : image->module->kernels()) {
      if (!kernel.linkage_name.starts_with("__amd_rocclr_")) {
        entries.push_back(image->bias + kernel.entry);
      }
    }
  }
  return entries;
}

void LoaderWatch::warn(std::string_view message) { observer_.warning(std::string(message)); }

std::shared_ptr<Module> LoaderWatch::open_code_object(const std::string& uri) {
  const CodeObjectUri place = CodeObjectUri::parse(uri);
  if (!place.path) return copy_module(uri, place.offset, *place.size);
  std::shared_ptr<Module> module = place.open_file();
  return program_.shared_module(module->image(), [&] { return module; });
}

std::shared_ptr<Module> LoaderWatch::copy_module(const std::string& name, uint64_t address,
                                                 uint64_t size) {
  if (size > kMaxImageInMemory) fail("The image is larger than 4 GiB.");
  Bytes image(size);
  if (const size_t count = process_.read_global(address, image); count < size) {
    fail_to_access({address + count});
  }
  return program_.shared_module(image, [&] { return Module::from_bytes(name, std::move(image)); });
}

void LoaderWatch::warn_once(const std::string& name, std::string_view problem) {
  if (unreadable_.insert(name).second) {
    observer_.warning(strfmt("Could not load symbols for {}: {}", name, problem));
  }
}

std::optional<uint64_t> LoaderWatch::find_host_symbol(std::string_view name) {
  return program_.find_host_symbol(name);
}

size_t LoaderWatch::read_host_memory(uint64_t address, ByteSpan out) {
  return process_.host().read_memory(address, out);
}

void LoaderWatch::add_host_hook(uint64_t address, std::function<void()> action) {
  sites_.add_hook(address, std::move(action));
}

}  // namespace wavestep::engine
