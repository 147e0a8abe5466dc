#pragma once

#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace wavestep::target::core {

constexpr uint64_t kPageSize = 4096;

struct NoteKind {
  std::string_view owner;
  uint32_t type = 0;

  bool operator==(const NoteKind&) const = default;
};

constexpr NoteKind kGpuStateNote{"AMDGPU", 33};
/// Ours, which other debuggers ignore. No other owner's note has these types in a core, because
/// GDB goes by the type alone where it does not know the owner.
constexpr NoteKind kRemarksNote{"WAVESTEP", 0x57530001}, kOutlineNote{"WAVESTEP", 0x57530002};

struct Note {
  NoteKind kind;
  ByteView contents;
};

/// Appends the notes of one segment. False if it does not consist of whole notes.
bool parse_notes(ByteView segment, std::vector<Note>& notes);

/// Builds a note's contents, or a segment of notes.
class Packer {
 public:
  template <class T>
  Packer& add(const T& object) {
    return add_bytes(bytes_of(object));
  }
  Packer& add_bytes(ByteView bytes);
  /// With a zero after it.
  Packer& add_text(std::string_view text);
  Packer& add_note(NoteKind kind, ByteView contents);
  Packer& align(size_t alignment);

  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

constexpr uint64_t round_up(uint64_t size, uint64_t granule) {
  return (size + granule - 1) / granule * granule;
}

}  // namespace wavestep::target::core
