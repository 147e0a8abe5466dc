#include "engine/program/program.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "support/error.h"
#include "support/target_id.h"
#include "symbols/prologues.h"

namespace wavestep::engine {
namespace {

using symbols::Module;

std::vector<ImagePtr> merge(const std::vector<ImagePtr>& before, const std::vector<Image>& now) {
  std::vector<ImagePtr> merged;
  merged.reserve(now.size());
  for (const Image& image : now) {
    const auto same = std::ranges::find_if(before, [&](const ImagePtr& old) {
      return old->module == image.module && old->bias == image.bias &&
             old->link_map == image.link_map && old->name == image.name;
    });
    merged.push_back(same != before.end() ? *same : std::make_shared<Image>(image));
  }
  return merged;
}

}  // namespace

void Program::open(const std::string& path, std::string gpu_architecture) {
  if (module_in_file(path)->architecture() != symbols::Architecture::X86) {
    fail("{}: a GPU code object, not a program.", path);
  }
  path_ = path;
  gpu_architecture_ = std::move(gpu_architecture);
  embedded_.clear();
  reset();
}

void Program::reset() {
  code_objects_.clear();
  if (path_.empty()) return set_host_images({});
  std::shared_ptr<Module> module;
  try {
    module = module_in_file(path_);
  } catch (const Error&) {
    // Gone or half rebuilt: `run` will say so, and until then the old names are better than none.
    module = std::prev(files_.upper_bound(path_))->second.module;
  }
  set_host_images({{.module = module, .role = Image::Role::Executable, .name = path_}});
}

const Image* Program::executable() const { return host_.empty() ? nullptr : host_.front().get(); }

const Image* Program::image_at(uint64_t address) const {
  for (const ImagePtr& image : visible_) {
    if (image->has_addresses() && image->extent().contains(address)) return image.get();
  }
  return nullptr;
}

std::optional<SymbolAtAddress> Program::symbol_at(uint64_t address) const {
  const Image* image = image_at(address);
  const symbols::ElfSymbol* symbol = image != nullptr ? image->symbol_at(address) : nullptr;
  if (symbol == nullptr) return std::nullopt;
  return SymbolAtAddress{symbol->name(), address - image->bias - symbol->address};
}

std::optional<uint64_t> Program::find_host_symbol(std::string_view linkage_name) const {
  for (const ImagePtr& image : host_) {
    if (const std::optional<uint64_t> address = image->address_of(linkage_name)) return address;
  }
  return std::nullopt;
}

const symbols::Disassembler& Program::disassembler(std::string_view processor,
                                                   const Image* image) const {
  const unsigned lanes = image != nullptr ? image->module->wave_size() : 64;
  return disassemblers_.try_emplace({std::string(processor), lanes}, processor, lanes)
      .first->second;
}

symbols::Prologues& Program::prologues(const Image& image) {
  std::shared_ptr<symbols::Prologues>& known = prologues_[image.module.get()];
  if (!known) known = std::make_shared<symbols::Prologues>(*image.module);
  return *known;
}

void Program::set_host_images(const std::vector<Image>& images) {
  host_ = merge(host_, images);
  find_dormant_images();
  update_visible();
}

void Program::set_code_objects(const std::vector<Image>& images) {
  code_objects_ = merge(code_objects_, images);
  update_visible();
}

void Program::find_dormant_images() {
  dormant_.clear();
  for (const ImagePtr& host : host_) {
    const auto [entry, is_new] = embedded_.try_emplace(host->module.get());
    const auto embedded = host->module->embedded_code_objects();
    const auto suits_gpu = [&](const symbols::EmbeddedCodeObject& code) {
      return can_run(gpu_architecture_, code.target_id);
    };
    // A library that was not known at the start may yet decide which GPU its process gets.
    const bool decides =
        host->role != Image::Role::Executable && std::ranges::none_of(embedded, suits_gpu);
    for (const symbols::EmbeddedCodeObject& code : embedded) {
      if (!is_new || !(decides ? code.target_id == embedded.front().target_id : suits_gpu(code)))
        continue;
      const auto open = [&] {
        if (!code.is_compressed) return Module::open(host->name, code.file_offset, code.file_size);
        return Module::from_bytes(host->name, Bytes(code.image.begin(), code.image.end()));
      };
      try {
        entry->second.push_back(std::make_shared<Image>(
            Image{shared_module(code.image, open), Image::Role::Dormant, host->name}));
      } catch (const Error&) {
        continue;  // `worst_flaw` tells the user.
      }
    }
    dormant_.insert(dormant_.end(), entry->second.begin(), entry->second.end());
  }
}

void Program::update_visible() {
  visible_ = host_;
  visible_.insert(visible_.end(), code_objects_.begin(), code_objects_.end());
  for (const ImagePtr& image : dormant_) {
    const auto is_loaded_copy = [&](const ImagePtr& code) { return code->module == image->module; };
    if (std::ranges::none_of(code_objects_, is_loaded_copy)) visible_.push_back(image);
  }
}

std::shared_ptr<Module> Program::module_in_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_with_errno(path);
  const std::pair<int64_t, int64_t> modified{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  for (auto [file, end] = files_.equal_range(path); file != end; ++file) {
    if (file->second.modified == modified) return file->second.module;
  }
  return files_.emplace(path, OpenFile{Module::open(path), modified})->second.module;
}

std::shared_ptr<Module> Program::shared_module(
    ByteView bytes, const std::function<std::shared_ptr<Module>()>& open) {
  for (auto [known, end] = modules_by_size_.equal_range(bytes.size()); known != end; ++known) {
    if (std::memcmp(known->second->image().data(), bytes.data(), bytes.size()) == 0) {
      return known->second;
    }
  }
  return modules_by_size_.emplace(bytes.size(), open())->second;
}

}  // namespace wavestep::engine
