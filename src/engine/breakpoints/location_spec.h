#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "engine/program/program.h"

namespace wavestep::engine {

struct LineSpec {
  std::string file;
  unsigned line = 0;
};

struct FunctionSpec {
  std::string file;  ///< May be empty.
  std::string name;
};

/// Kept relative to its module, so that it follows the code to wherever that is loaded next.
struct AddressSpec {
  std::shared_ptr<symbols::Module> module;  ///< Null outside all modules.
  uint64_t address = 0;
};

/// The start of a kernel's body.
struct KernelSpec {
  std::string name;  ///< Empty for every kernel but the runtime's own.
};

/// The first instruction of every HIP function that can fail.
struct HipFunctionsSpec {};

/// A place in the code, as the user named it.
using LocationSpec =
    std::variant<LineSpec, FunctionSpec, AddressSpec, KernelSpec, HipFunctionsSpec>;

/// Takes GDB's LINE, +OFFSET, -OFFSET, FILE:LINE, FUNCTION, FILE:FUNCTION and *ADDRESS, with
/// quotes around parts that need them, or its -source, -line and -function. `current` is asked for
/// only by the forms that depend on it.
LocationSpec parse_location(std::string_view text, const Program& program,
                            const std::function<symbols::SourceLine()>& current,
                            const std::function<uint64_t(std::string_view)>& evaluate_address);

AddressSpec address_spec(const Program& program, uint64_t address);

}  // namespace wavestep::engine
