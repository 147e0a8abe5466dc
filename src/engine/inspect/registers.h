#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/process/process.h"
#include "values/type_factory.h"

namespace wavestep::engine {

struct Register {
  enum class Group { General, Float, Scalar, Vector, System };

  std::string name;
  RegisterId id = 0;
  const symbols::Type* type = nullptr;
  Group group = Group::General;
};

/// In the order in which they are listed. A wave has only those that its kernel allocates.
std::vector<Register> registers_of(Process& process, const Thread& thread,
                                   values::TypeFactory& types);

/// Also takes `pc`, `sp` and `fp`, and the host's partial registers such as `eax`.
std::optional<Register> find_register(std::string_view name, const Thread& thread,
                                      values::TypeFactory& types);

}  // namespace wavestep::engine
