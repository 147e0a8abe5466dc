#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "engine/program/image.h"
#include "symbols/disassembler.h"

namespace wavestep::symbols {
class Prologues;
}  // namespace wavestep::symbols

namespace wavestep::engine {

struct SymbolAtAddress {
  std::string name;
  uint64_t offset = 0;
};

/// All the code that the debugger knows, for host and GPU, with or without a process.
///
/// Without a process it is the executable, at the addresses of its file, and the GPU code inside
/// it. No module is ever closed, because values in the history point to their types.
class Program {
 public:
  /// `gpu_architecture` picks among the code objects that a file carries.
  void open(const std::string& path, std::string gpu_architecture);
  /// Back to the executable alone, read again if the file has changed.
  void reset();

  const std::string& path() const { return path_; }
  const std::string& gpu_architecture() const { return gpu_architecture_; }
  /// Null until `open`.
  const Image* executable() const;

  /// The executable first, then in the order of loading. A dormant image is left out while its
  /// code is loaded.
  std::span<const ImagePtr> images() const { return visible_; }
  const Image* image_at(uint64_t address) const;
  /// "main" and 4, for an address four bytes into main.
  std::optional<SymbolAtAddress> symbol_at(uint64_t address) const;
  std::optional<uint64_t> find_host_symbol(std::string_view linkage_name) const;
  /// The image that holds the code, if any does, tells how wide its lane masks are.
  const symbols::Disassembler& disassembler(std::string_view processor,
                                            const Image* image = nullptr) const;
  /// For a code object.
  symbols::Prologues& prologues(const Image& image);

  /// Each replaces all images of its kind. One that was there before keeps its identity.
  void set_host_images(const std::vector<Image>& images);
  void set_code_objects(const std::vector<Image>& images);

  std::shared_ptr<symbols::Module> module_in_file(const std::string& path);
  /// One module for all images with the same bytes, so a reload costs no parsing and no memory.
  std::shared_ptr<symbols::Module> shared_module(
      ByteView bytes, const std::function<std::shared_ptr<symbols::Module>()>& open);

 private:
  struct OpenFile {
    std::shared_ptr<symbols::Module> module;
    std::pair<int64_t, int64_t> modified;
  };

  void find_dormant_images();
  void update_visible();

  std::string path_;
  std::string gpu_architecture_;
  std::vector<ImagePtr> host_;
  std::vector<ImagePtr> code_objects_;
  std::vector<ImagePtr> dormant_;
  std::vector<ImagePtr> visible_;

  std::multimap<std::string, OpenFile> files_;
  std::multimap<size_t, std::shared_ptr<symbols::Module>> modules_by_size_;
  std::map<const symbols::Module*, std::vector<ImagePtr>> embedded_;
  std::map<const symbols::Module*, std::shared_ptr<symbols::Prologues>> prologues_;
  mutable std::map<std::pair<std::string, unsigned>, symbols::Disassembler> disassemblers_;
};

}  // namespace wavestep::engine
