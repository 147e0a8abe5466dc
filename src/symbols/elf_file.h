#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/image.h"

namespace wavestep::symbols {

enum class Compression { Zlib, Zstd };

/// Nothing if the data is damaged, or if `size` is more than it could plausibly hold.
std::optional<Bytes> decompress(Compression method, ByteView data, uint64_t size);

/// The container: segments, sections, symbols and notes. Only the ELF header has to be sound;
/// any other part that is damaged is taken to be absent.
class ElfFile {
 public:
  /// Maps a file, or a part of it. Both throw `Error` if the image is not one that we can use.
  static std::unique_ptr<ElfFile> open(const std::string& path, uint64_t offset = 0,
                                       std::optional<uint64_t> size = {});
  static std::unique_ptr<ElfFile> from_bytes(std::string name, Bytes image);

  ElfFile(std::string name, ByteView image, std::shared_ptr<const void> storage);

  const std::string& name() const { return name_; }
  ByteView image() const { return image_; }
  Architecture architecture() const { return architecture_; }
  const std::string& processor() const { return processor_; }
  bool is_position_independent() const { return is_position_independent_; }
  uint64_t entry() const { return entry_; }
  const std::string& interpreter() const { return interpreter_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const std::vector<Section>& loaded_sections() const { return loaded_sections_; }
  std::optional<AddressRange> dynamic_segment() const { return dynamic_segment_; }

  ByteView bytes_at(uint64_t address) const;
  /// Linkers leave the debug information of discarded code behind, with addresses near zero.
  bool is_code(uint64_t address) const;

  bool has_section(std::string_view name) const { return contents_.contains(name); }
  std::optional<AddressRange> section_range(std::string_view name) const;
  /// Uncompressed. Empty if there is no such section.
  ByteView section_bytes(std::string_view name) const;
  ByteView find_note(std::string_view owner, uint32_t type) const;
  std::vector<std::string> needed_libraries() const;
  /// Both symbol tables and the PLT, in no order and with repeats.
  std::vector<ElfSymbol> read_symbols() const;
  /// Those of the dynamic symbol table, in its order.
  std::vector<std::string_view> undefined_symbols() const;

  /// The file that holds this one's DWARF, by build id or by debug link. Null if there is none.
  std::unique_ptr<ElfFile> open_debug_file(const std::string& debug_directory) const;

 private:
  struct Contents {
    ByteView bytes;
    bool is_compressed = false;
    Bytes uncompressed;
  };

  void read_header();
  void read_segments();
  void read_sections();
  void add_plt_stubs(std::vector<ElfSymbol>& symbols) const;

  std::string name_;
  ByteView image_;
  std::shared_ptr<const void> storage_;
  Architecture architecture_ = Architecture::X86;
  std::string processor_;
  bool is_position_independent_ = false;
  uint64_t entry_ = 0;
  std::string interpreter_;
  std::vector<Segment> segments_;
  std::optional<AddressRange> dynamic_segment_;
  std::vector<Section> loaded_sections_;
  std::vector<AddressRange> code_;
  mutable std::map<std::string_view, Contents> contents_;
  mutable std::map<uint64_t, std::string> plt_names_;  ///< By slot in the global offset table.
};

}  // namespace wavestep::symbols
