#include "engine/check/untraced_program.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "engine/process/code_object_uri.h"
#include "support/error.h"
#include "support/host_mappings.h"

namespace wavestep::engine {
namespace {

std::shared_ptr<symbols::Module> open_code_object(const target::HostReader& read,
                                                  const std::string& name) {
  constexpr uint64_t kMaxImageInMemory = uint64_t{1} << 30;
  const auto uri = CodeObjectUri::parse(name);
  if (uri.path) return uri.open_file();
  Bytes image(std::min(*uri.size, kMaxImageInMemory));
  image.resize(read(uri.offset, image));
  return symbols::Module::from_bytes(name, std::move(image));
}

}  // namespace

UntracedProgram::UntracedProgram(target::UntracedProcess process)
    : process_(std::move(process)), origins_(program_, process_.read) {}

UntracedProgram::Access UntracedProgram::with_log() {
  Access access(*this);
  if (program_.executable() == nullptr) find_host_images();
  return access;
}

UntracedProgram::Access UntracedProgram::with_gpu_code() {
  Access access = with_log();
  find_code_objects();
  return access;
}

UntracedProgram::Access UntracedProgram::with_all_code() {
  Access access(*this);
  find_host_images();
  find_code_objects();
  return access;
}

void UntracedProgram::find_host_images() {
  std::error_code ignored;
  const std::string executable =
      std::filesystem::read_symlink(strfmt("/proc/{}/exe", pid()), ignored);
  std::vector<Image> images;
  std::map<std::string, uint64_t> starts;
  for (const HostMapping& mapping : host_mappings(pid())) {
    if (!mapping.name.starts_with('/') || mapping.is_shared) continue;
    if (mapping.file_offset == 0) starts[mapping.name] = mapping.range.begin;
    if (!mapping.is_executable || !starts.contains(mapping.name)) continue;
    try {
      Image image{.module = program_.module_in_file(mapping.name), .name = mapping.name};
      const auto segments = image.module->segments();
      if (segments.empty()) continue;
      image.bias = starts[mapping.name] - (segments[0].range.begin - segments[0].file_offset);
      if (mapping.name == executable) image.role = Image::Role::Executable;
      images.insert(mapping.name == executable ? images.begin() : images.end(), image);
    } catch (const Error&) {
      continue;
    }
  }
  if (!images.empty()) program_.set_host_images(images);
}

void UntracedProgram::find_code_objects() {
  const auto now = process_.code_objects();
  if (!now || *now == loaded_) return;
  loaded_ = *now;
  std::vector<Image> images;
  for (const target::CodeObject& object : loaded_) {
    const auto known = std::ranges::find_if(program_.images(), [&](const ImagePtr& image) {
      return image->name == object.uri && image->bias == object.load_bias;
    });
    try {
      images.push_back({known != program_.images().end()
                            ? (*known)->module
                            : open_code_object(process_.read, object.uri),
                        Image::Role::CodeObject, object.uri, object.load_bias});
    } catch (const Error&) {
      continue;
    }
  }
  program_.set_code_objects(images);
}

}  // namespace wavestep::engine
