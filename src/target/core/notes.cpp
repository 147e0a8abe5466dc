#include "target/core/notes.h"

#include <elf.h>

#include "symbols/cursor.h"

namespace wavestep::target::core {
namespace {

constexpr size_t kAlignment = 4;

}  // namespace

bool parse_notes(ByteView segment, std::vector<Note>& notes) try {
  for (symbols::Cursor cursor(segment); !cursor.at_end();) {
    const auto header = cursor.read<Elf64_Nhdr>();
    const std::string_view owner =
        symbols::as_text(cursor.take(round_up(header.n_namesz, kAlignment)));
    if (owner.empty()) return false;
    notes.push_back(
        {{owner.substr(0, owner.find('\0')), header.n_type}, cursor.take(header.n_descsz)});
    cursor.seek(std::min(round_up(cursor.offset(), kAlignment), segment.size()));
  }
  return true;
} catch (const Error&) {
  return false;
}

Packer& Packer::add_bytes(ByteView bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  return *this;
}

Packer& Packer::add_text(std::string_view text) {
  return add_bytes(symbols::as_bytes(text)).add('\0');
}

Packer& Packer::add_note(NoteKind kind, ByteView contents) {
  add(Elf64_Nhdr{static_cast<uint32_t>(kind.owner.size() + 1),
                 static_cast<uint32_t>(contents.size()), kind.type});
  return add_text(kind.owner).align(kAlignment).add_bytes(contents).align(kAlignment);
}

Packer& Packer::align(size_t alignment) {
  bytes_.resize(round_up(bytes_.size(), alignment));
  return *this;
}

}  // namespace wavestep::target::core
