#include "ui/dap/base64.h"

#include <llvm/Support/Base64.h>

#include "support/error.h"

namespace wavestep::dap {

std::string to_base64(ByteView bytes) { return llvm::encodeBase64(bytes); }

Bytes from_base64(std::string_view text) {
  std::vector<char> decoded;
  if (llvm::errorToBool(llvm::decodeBase64(text, decoded))) fail("The data is not in base64.");
  const ByteView bytes = std::as_bytes(std::span(decoded));
  return {bytes.begin(), bytes.end()};
}

}  // namespace wavestep::dap
