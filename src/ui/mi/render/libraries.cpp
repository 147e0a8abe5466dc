#include "ui/mi/render/libraries.h"

#include "ui/mi/render/frames.h"

namespace wavestep::mi {

bool is_library(const engine::Image& image) {
  return image.role == engine::Image::Role::Library ||
         image.role == engine::Image::Role::CodeObject;
}

Tuple library_names(const std::string& name) {
  return {{"id", name}, {"target-name", name}, {"host-name", name}};
}

Tuple describe_library(const engine::Image& image) {
  const symbols::Module& module = *image.module;
  const AddressRange code = module.section_range(".text").value_or(module.extent()) + image.bias;
  return library_names(image.name)
      .add("symbols-loaded", "1")
      .add("thread-group", kThreadGroup)
      .add("ranges", List().add(Tuple{{"from", padded({code.begin})}, {"to", padded({code.end})}}));
}

}  // namespace wavestep::mi
