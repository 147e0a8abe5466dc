#include "engine/program/hip_headers.h"

#include <algorithm>

namespace wavestep::engine {

bool is_from_hip_headers(const symbols::Function& function) {
  constexpr const char* kMarks[] = {"/include/hip/", "/include/__clang_",
                                    "/include/cuda_wrappers/"};
  const symbols::SourceFile* file = function.declared.file;
  return file != nullptr && std::ranges::any_of(kMarks, [&](const char* mark) {
           return file->path.find(mark) != std::string::npos;
         });
}

}  // namespace wavestep::engine
