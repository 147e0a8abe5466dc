#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"

// What an ELF image says without DWARF. Views point into the Module that gave them.

namespace wavestep::symbols {

enum class Architecture { X86, Amdgpu };

struct Segment {
  AddressRange range;
  uint64_t file_offset = 0;
  ByteView bytes;  ///< Shorter than the range where the rest starts as zeros.
  bool is_writable = false;
  bool is_executable = false;
};

struct Section {
  std::string name;
  AddressRange range;
};

struct ElfSymbol {
  enum class Kind { Function, IndirectFunction, PltStub, Object, ThreadLocal, Other };

  std::string_view linkage_name;  ///< Without any version. A PLT stub is "NAME@plt".
  uint64_t address = 0;           ///< If thread-local, the offset in the module's block.
  uint64_t size = 0;
  Kind kind = Kind::Other;
  bool is_global = false;
  bool is_kernel = false;

  /// Demangled, with parameters.
  std::string name() const;
  bool is_code() const { return kind <= Kind::PltStub; }
  bool is_launch_stub() const;
};

/// The name itself if it is not mangled.
std::string demangle(std::string_view linkage_name);
/// "ns::f<int>" for a symbol that demangles to "void ns::f<int>(int)".
std::string demangle_without_parameters(std::string_view linkage_name);

/// A GPU code object inside a host file.
struct EmbeddedCodeObject {
  std::string target_id;  ///< "gfx90a:xnack-"
  std::string processor;  ///< "gfx90a"
  /// Where the image is in the file. For a compressed one, where its whole bundle is.
  uint64_t file_offset = 0;
  uint64_t file_size = 0;
  bool is_compressed = false;
  ByteView image;  ///< Uncompressed.
};

struct KernelArgument {
  std::string name;  ///< Often empty.
  std::string kind;  ///< As in the metadata: "by_value", "global_buffer", "hidden_...".
  uint32_t offset = 0;
  uint32_t size = 0;

  bool is_hidden() const { return kind.starts_with("hidden_"); }
};

struct Kernel {
  std::string linkage_name;
  uint64_t entry = 0;
  uint64_t descriptor = 0;
  std::vector<KernelArgument> arguments;
  uint32_t group_segment_size = 0;  ///< Without what the launch adds.
  uint32_t private_segment_size = 0;
  uint32_t wave_size = 64;
};

}  // namespace wavestep::symbols
