#pragma once

#include <string>

#include "support/bytes.h"

namespace wavestep::target::core {

/// What a core keeps of a library, so that stacks can be followed through it on a machine that
/// lacks it: an ELF image with its symbols and call-frame information, and no code or data.
struct Outline {
  uint64_t base = 0;  ///< The address of the library's ELF header in the process.
  ByteView image;
};

/// The contents of a note. Throws if the file cannot be read.
Bytes encode_outline(const std::string& path, uint64_t base);
/// Throws if the note is damaged or of a later version.
Outline decode_outline(ByteView note);

}  // namespace wavestep::target::core
