#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace wavestep::vgpu {

/// What observers keep with a workgroup or a dispatch: at most one object of each type.
class Attachments {
 public:
  /// Makes it if it is not there.
  template <class T>
  T& get() {
    static constexpr char kTag = 0;
    for (const auto& [tag, object] : objects_) {
      if (tag == &kTag) return *static_cast<T*>(object.get());
    }
    return *static_cast<T*>(objects_.emplace_back(&kTag, std::make_shared<T>()).second.get());
  }

  void clear() { objects_.clear(); }

 private:
  std::vector<std::pair<const char*, std::shared_ptr<void>>> objects_;
};

}  // namespace wavestep::vgpu
