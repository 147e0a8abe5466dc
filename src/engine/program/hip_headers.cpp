#include "engine/program/hip_headers.h"

#include <algorithm>

namespace wavestep::engine {

bool belongs_to_hip(const symbols::Function& function) {
  if (function.is_launch_stub) return true;
  constexpr const char* kMarks[] = {"/include/hip/", "/include/__clang_",
                                    "/include/cuda_wrappers/"};
  const symbols::SourceFile* file = function.declared.file;
  return file != nullptr && std::ranges::any_of(kMarks, [&](const char* mark) {
           return file->path.find(mark) != std::string::npos;
         });
}

bool belongs_to_hip(const symbols::ElfSymbol& symbol) {
  const std::string_view name = symbol.linkage_name;
  return symbol.is_launch_stub() || name.starts_with("__ocml") || name.starts_with("__ockl");
}

}  // namespace wavestep::engine
