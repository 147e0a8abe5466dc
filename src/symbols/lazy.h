#pragma once

#include <optional>

namespace wavestep::symbols {

/// A value that is made when it is first needed.
template <class T>
class Lazy {
 public:
  template <class Make>
  T& get(Make&& make) const {
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  mutable std::optional<T> value_;
};

}  // namespace wavestep::symbols
