#include "engine/process/code_object_uri.h"

#include <cstdlib>

#include "support/error.h"
#include "support/uri.h"

namespace wavestep::engine {
namespace {

std::optional<uint64_t> parameter(const std::string& parameters, std::string_view name) {
  const size_t at = parameters.find(name);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(parameters.c_str() + at + name.size(), nullptr, 0);
}

}  // namespace

CodeObjectUri CodeObjectUri::parse(std::string_view uri) {
  constexpr std::string_view kFile = "file://";
  const size_t range = std::min(uri.find_first_of("#?"), uri.size());
  const std::string parameters(uri.substr(range));

  CodeObjectUri parsed{.offset = parameter(parameters, "offset=").value_or(0),
                       .size = parameter(parameters, "size=")};
  if (uri.starts_with(kFile)) {
    parsed.path = percent_decode(uri.substr(kFile.size(), range - kFile.size()));
  } else if (!uri.starts_with("memory://") || !parsed.size) {
    fail("The code object's URI has an unknown form.");
  }
  return parsed;
}

std::shared_ptr<symbols::Module> CodeObjectUri::open_file() const {
  return size ? symbols::Module::open(*path, offset, *size) : symbols::Module::open(*path);
}

std::shared_ptr<symbols::Module> CodeObjectUri::copy_from(const target::HostReader& read,
                                                          std::string name) const {
  // A stray store may have damaged the size, so room is made only for what is there.
  constexpr uint64_t kChunk = 1 << 20, kLargest = uint64_t{1} << 32;
  if (*size > kLargest) fail("The image is larger than 4 GiB.");
  Bytes image;
  while (image.size() < *size) {
    const size_t done = image.size();
    image.resize(std::min(done + kChunk, *size));
    const size_t count = read(offset + done, ByteSpan(image).subspan(done));
    if (done + count < image.size()) fail_to_access({offset + done + count});
  }
  return symbols::Module::from_bytes(std::move(name), std::move(image));
}

}  // namespace wavestep::engine
