#include "symbols/code_objects.h"

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <map>

#include "support/target_id.h"
#include "symbols/cursor.h"

namespace wavestep::symbols {
namespace {

// The formats are in clang's "Clang Offload Bundler" and LLVM's "AMDGPU Usage".
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr uint32_t kMetadataNote = 32;

/// Adds the GPU entries of a bundle with offsets from its start, and gives its size.
uint64_t read_bundle(ByteView bundle, std::vector<EmbeddedCodeObject>& found) {
  Cursor header(bundle);
  if (as_text(header.take(kBundleMagic.size())) != kBundleMagic) fail("Not an offload bundle.");
  uint64_t end = 0;
  for (auto count = header.read<uint64_t>(); count > 0; --count) {
    const auto offset = header.read<uint64_t>();
    const auto size = header.read<uint64_t>();
    const std::string_view id = as_text(header.take(header.read<uint64_t>()));
    const ByteView image = Cursor(bundle, offset).take(size);
    end = std::max(end, offset + size);

    const size_t target = id.find("-gfx");  // "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
    if (target == std::string_view::npos || image.empty()) continue;
    const std::string target_id(id.substr(target + 1));
    found.push_back({.target_id = target_id,
                     .processor = processor_of(target_id),
                     .file_offset = offset,
                     .file_size = size,
                     .image = image});
  }
  return std::max(end, header.offset());
}

/// Gives the bundle inside, and the size that it has in the file.
std::pair<Bytes, uint64_t> uncompress_bundle(ByteView data) {
  Cursor header(data, kCompressedMagic.size());
  const auto version = header.read<uint16_t>();
  const auto method = header.read<uint16_t>() == 0 ? Compression::Zlib : Compression::Zstd;
  const size_t width = version >= 3 ? 8 : 4;
  // The first version does not say where it ends.
  const uint64_t total = version >= 2
                             ? to_unsigned(header.take(width))
                             : std::min(as_text(data).find(kCompressedMagic, 1), data.size());
  const uint64_t size = to_unsigned(header.take(width));
  header.read<uint64_t>();  // A hash.
  std::optional<Bytes> bundle = decompress(method, header.take(total - header.offset()), size);
  if (!bundle) fail("A compressed offload bundle is damaged.");
  return {std::move(*bundle), total};
}

/// Gives the bundle's size in the file.
uint64_t add_bundle(ByteView data, uint64_t file_offset, FatBinary& result) {
  std::vector<EmbeddedCodeObject> found;
  uint64_t size = 0;
  if (as_text(data).starts_with(kCompressedMagic)) {
    std::tie(result.uncompressed.emplace_back(), size) = uncompress_bundle(data);
    read_bundle(result.uncompressed.back(), found);
    for (EmbeddedCodeObject& object : found) {
      object.file_offset = file_offset;
      object.file_size = size;
      object.is_compressed = true;
    }
  } else {
    size = read_bundle(data, found);
    for (EmbeddedCodeObject& object : found) object.file_offset += file_offset;
  }
  result.code_objects.insert(result.code_objects.end(), found.begin(), found.end());
  return size;
}

/// A MessagePack value. LLVM's own tree crashes on a map whose key is not a scalar.
struct Node {
  std::string_view text;
  uint64_t number = 0;
  std::vector<Node> items;  ///< For a map, each key and then its value.

  /// An empty node if there is no such key.
  const Node& operator[](std::string_view key) const {
    static const Node absent;
    for (size_t i = 0; i + 1 < items.size(); i += 2) {
      if (items[i].text == key) return items[i + 1];
    }
    return absent;
  }
};

bool read_node(llvm::msgpack::Reader& reader, Node& node, unsigned depth = 0) {
  using llvm::msgpack::Type;
  constexpr unsigned kMaxDepth = 16;
  llvm::msgpack::Object object;
  if (depth == kMaxDepth || llvm::expectedToOptional(reader.read(object)) != true) return false;
  if (object.Kind == Type::String) node.text = object.Raw;
  if (object.Kind == Type::UInt) node.number = object.UInt;
  if (object.Kind != Type::Array && object.Kind != Type::Map) return true;
  for (size_t count = object.Length * (object.Kind == Type::Map ? 2 : 1); count > 0; --count) {
    if (!read_node(reader, node.items.emplace_back(), depth + 1)) return false;
  }
  return true;
}

Kernel read_kernel(const Node& node) {
  Kernel kernel{
      .linkage_name = std::string(node[".name"].text),
      .group_segment_size = static_cast<uint32_t>(node[".group_segment_fixed_size"].number),
      .private_segment_size = static_cast<uint32_t>(node[".private_segment_fixed_size"].number),
      .wave_size = node[".wavefront_size"].number == 32 ? 32U : 64U};
  for (const Node& argument : node[".args"].items) {
    kernel.arguments.push_back({.name = std::string(argument[".name"].text),
                                .kind = std::string(argument[".value_kind"].text),
                                .offset = static_cast<uint32_t>(argument[".offset"].number),
                                .size = static_cast<uint32_t>(argument[".size"].number)});
  }
  return kernel;
}

}  // namespace

FatBinary read_fat_binary(const ElfFile& file) {
  FatBinary result;
  const std::optional<AddressRange> section = file.section_range(".hip_fatbin");
  if (!section) return result;
  ByteView data = file.bytes_at(section->begin);
  data = data.first(std::min(data.size(), section->size()));
  try {
    // The linker joins one bundle for each unit, with padding between them.
    while (!data.empty()) {
      const std::string_view text = as_text(data);
      const bool is_bundle = text.starts_with(kBundleMagic) || text.starts_with(kCompressedMagic);
      data =
          data.subspan(is_bundle ? add_bundle(data, data.data() - file.image().data(), result) : 1);
    }
  } catch (const Error&) {
    return result;
  }
  return result;
}

std::vector<Kernel> read_kernels(const ElfFile& file, const SymbolTable& symbols) {
  llvm::msgpack::Reader reader(as_text(file.find_note("AMDGPU", kMetadataNote)));
  Node metadata;
  if (!read_node(reader, metadata)) return {};

  std::map<std::string_view, uint64_t> addresses;
  for (const ElfSymbol& symbol : symbols.all()) addresses[symbol.linkage_name] = symbol.address;

  std::vector<Kernel> kernels;
  for (const Node& node : metadata["amdhsa.kernels"].items) {
    Kernel kernel = read_kernel(node);
    const auto entry = addresses.find(kernel.linkage_name);
    const auto descriptor = addresses.find(node[".symbol"].text);
    if (entry == addresses.end() || descriptor == addresses.end()) continue;
    kernel.entry = entry->second;
    kernel.descriptor = descriptor->second;
    kernels.push_back(std::move(kernel));
  }
  std::ranges::sort(kernels, {}, &Kernel::entry);
  return kernels;
}

}  // namespace wavestep::symbols
