#include "vgpu/driver/preload.h"

#include <fcntl.h>

#include <filesystem>

#include "support/error.h"

namespace wavestep::vgpu {

Preload::Preload() {
  std::error_code ignored;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", ignored);
  name_ = (self.parent_path() / WAVESTEP_SHIM_FROM_BIN).lexically_normal();
  file_.reset(open(name_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_) fail_with_errno(strfmt("Wavestep is not fully installed: {}", name_));
  // LD_PRELOAD has no way to quote its separators or a dollar sign.
  if (name_.find_first_of(" :$") != std::string::npos) {
    name_ = strfmt("/proc/{}/fd/{}", getpid(), file_.get());
  }
}

void Preload::add_to(Environment& environment) const {
  // The user's libraries stay first, which a sanitizer's insists on.
  std::string& list = environment["LD_PRELOAD"];
  list += list.empty() ? name_ : ":" + name_;
}

}  // namespace wavestep::vgpu
