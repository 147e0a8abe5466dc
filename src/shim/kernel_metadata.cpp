#include "shim/kernel_metadata.h"

#include <elf.h>

#include <algorithm>

#include "shim/containers.h"

namespace wavestep::shim {
namespace {

/// Removes up to `size` bytes from the front of `bytes`, and gives them.
std::string_view take(std::string_view& bytes, uint64_t size) {
  std::string_view front = bytes;
  if (size < front.size()) front.remove_suffix(front.size() - size);
  bytes.remove_prefix(front.size());
  return front;
}

std::string_view from(std::string_view bytes, uint64_t offset) {
  take(bytes, offset);
  return bytes;
}

/// Zeros stand for what is missing.
template <class T>
T take(std::string_view& bytes) {
  T object{};
  const std::string_view front = take(bytes, sizeof object);
  std::ranges::copy(front, reinterpret_cast<char*>(&object));
  return object;
}

/// As much of MessagePack as LLVM writes for kernels.
class MessagePack {
 public:
  struct Item {
    uint64_t number = 0;
    std::string_view text;
    uint64_t parts = 0;  ///< The items that follow as its elements, or as its keys and values.
  };

  explicit MessagePack(std::string_view bytes) : rest_(bytes) {}

  bool is_damaged() const { return is_damaged_; }

  Item next() {
    const uint64_t tag = big_endian(1);
    if (tag < 0x80) return {.number = tag};
    if (tag < 0x90) return {.parts = 2 * (tag - 0x80)};
    if (tag < 0xa0) return {.parts = tag - 0x90};
    if (tag < 0xc0) return {.text = take(rest_, tag - 0xa0)};
    if (tag <= 0xc3 || tag >= 0xe0) return {};  // Nil, truth values and small negative numbers.
    if (0xcc <= tag && tag <= 0xd3) return {.number = big_endian(1U << (tag % 4))};
    if (0xd9 <= tag && tag <= 0xdb) return {.text = take(rest_, big_endian(1U << (tag - 0xd9)))};
    if (tag >= 0xdc) return {.parts = (tag >= 0xde ? 2 : 1) * big_endian(2U << (tag % 2))};
    is_damaged_ = true;
    return {};
  }

  void skip() {
    for (uint64_t left = 1; left > 0 && !is_damaged_; --left) left += next().parts;
  }

  /// For an array. `read` consumes one element.
  void for_each(auto read) {
    for (uint64_t left = next().parts; left > 0 && !is_damaged_; --left) read();
  }

  /// For a map. `read` is given a key, and consumes its value.
  void for_each_key(auto read) {
    for (uint64_t left = next().parts / 2; left > 0 && !is_damaged_; --left) read(next().text);
  }

 private:
  uint64_t big_endian(unsigned size) {
    is_damaged_ |= rest_.size() < size;
    uint64_t number = 0;
    for (const char byte : take(rest_, size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  std::string_view rest_;
  bool is_damaged_ = false;
};

void read_argument(MessagePack& pack, Array<wire::Kernel::Argument>& arguments) {
  wire::Kernel::Argument argument;
  bool is_hidden = false;
  pack.for_each_key([&](std::string_view key) {
    if (key == ".offset") {
      argument.offset = pack.next().number;
    } else if (key == ".size") {
      argument.size = pack.next().number;
    } else if (key == ".value_kind") {
      is_hidden = pack.next().text.starts_with("hidden_");
    } else {
      pack.skip();
    }
  });
  if (!is_hidden) arguments.add(argument);
}

void read_kernel(MessagePack& pack, void (*found)(std::string_view, Arguments)) {
  std::string_view name;
  Array<wire::Kernel::Argument> arguments;
  pack.for_each_key([&](std::string_view key) {
    if (key == ".name") {
      name = pack.next().text;
    } else if (key == ".args") {
      pack.for_each([&] { read_argument(pack, arguments); });
    } else {
      pack.skip();
    }
  });
  if (!pack.is_damaged()) found(name, {arguments.begin(), arguments.size()});
}

}  // namespace

void read_kernel_metadata(std::string_view image, void (*found)(std::string_view, Arguments)) {
  constexpr uint32_t kAmdgpuMetadata = 32;
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };

  std::string_view start = image;
  const auto file = take<Elf64_Ehdr>(start);
  std::string_view segments = from(image, file.e_phoff);
  for (unsigned i = 0; i < file.e_phnum; ++i) {
    const auto segment = take<Elf64_Phdr>(segments);
    if (segment.p_type != PT_NOTE) continue;
    std::string_view contents = from(image, segment.p_offset);
    for (std::string_view notes = take(contents, segment.p_filesz); !notes.empty();) {
      const auto note = take<Elf64_Nhdr>(notes);
      const std::string_view owner = take(notes, padded(note.n_namesz));
      MessagePack pack(take(notes, padded(note.n_descsz)));
      if (note.n_type != kAmdgpuMetadata || !owner.starts_with("AMDGPU")) continue;
      pack.for_each_key([&](std::string_view key) {
        key == "amdhsa.kernels" ? pack.for_each([&] { read_kernel(pack, found); }) : pack.skip();
      });
    }
  }
}

}  // namespace wavestep::shim
