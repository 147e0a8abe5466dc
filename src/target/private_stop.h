#pragma once

#include "target/host.h"

namespace wavestep::target {

/// Keeps the host still for as long as it lives, then leaves it as it was found: running, stopped
/// or in the middle of a step. A resume asked for meanwhile waits for the end, and the user sees
/// nothing.
class [[nodiscard]] PrivateStop {
 public:
  explicit PrivateStop(Host& host);
  PrivateStop(const PrivateStop&) = delete;
  PrivateStop& operator=(const PrivateStop&) = delete;
  ~PrivateStop();

 private:
  Host& host_;
};

}  // namespace wavestep::target
