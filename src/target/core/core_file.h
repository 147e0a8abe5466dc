#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "support/address.h"
#include "support/unique_fd.h"
#include "target/core/notes.h"

namespace wavestep::target::core {

/// One ELF core: its notes, and where it has which memory. It is read and never mapped, so that
/// nothing fatal comes of a file that shrinks.
class CoreFile {
 public:
  struct Segment {
    AddressRange range;
    uint32_t rights = 0;
    uint64_t offset = 0;
    uint64_t stored_size = 0;
  };

  /// Throws unless the file begins as a core of an x86-64 process or of an AMD GPU does.
  explicit CoreFile(const std::string& path);

  const std::string& path() const { return path_; }
  /// Whether it is the runtime's gpucore.PID.
  bool is_gpu_only() const { return is_gpu_only_; }
  const std::vector<Note>& notes() const { return notes_; }
  std::optional<ByteView> find_note(NoteKind kind) const;
  /// In ascending order.
  const std::vector<Segment>& segments() const { return segments_; }
  /// What is wrong with it, as a sentence.
  const std::optional<std::string>& damage() const { return damage_; }

  /// Gives the number of bytes read.
  size_t read(uint64_t offset, ByteSpan out) const;

 private:
  template <class T>
  std::vector<T> read_table(uint64_t offset, uint64_t count) const;
  void read_segments(uint64_t offset, uint64_t count);
  void note_corruption(std::string_view what);

  std::string path_;
  UniqueFd file_;
  uint64_t size_ = 0;
  bool is_gpu_only_ = false;
  std::deque<Bytes> note_segments_;
  std::vector<Note> notes_;
  std::vector<Segment> segments_;
  std::optional<std::string> damage_;
};

/// Throws if it is missing or no regular file. Opening a device or a pipe could act, or block.
UniqueFd open_regular_file(const std::string& path);
/// Gives the number of bytes read.
size_t read_at(int file, uint64_t offset, ByteSpan out);

}  // namespace wavestep::target::core
