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

}  // namespace wavestep::engine
