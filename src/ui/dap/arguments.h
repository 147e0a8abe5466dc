#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace wavestep::dap {

using Json = nlohmann::json;

/// A view of an object in a request. An attribute that is null counts as absent, and one of the
/// wrong type throws an `Error` that names it.
class Arguments {
 public:
  /// `object` may be null, and must outlive this.
  explicit Arguments(const Json& object) : object_(&object) {}

  const Json& json() const { return *object_; }
  /// Null if it is absent.
  const Json& operator[](const std::string& name) const;
  bool has(const std::string& name) const { return !(*this)[name].is_null(); }

  // Without a fallback, the attribute is required.
  std::string text(const std::string& name, std::optional<std::string> fallback = {}) const;
  int64_t integer(const std::string& name, std::optional<int64_t> fallback = {}) const;
  /// From 0 to 2^31 - 1, as the protocol's ids and counts are.
  int natural(const std::string& name, std::optional<int> fallback = {}) const;

  bool flag(const std::string& name, bool fallback = false) const;
  // These are empty if the attribute is absent.
  Arguments object(const std::string& name) const;
  std::vector<Arguments> objects(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;
  std::vector<int> naturals(const std::string& name) const;

 private:
  const Json& array(const std::string& name) const;

  const Json* object_;
};

}  // namespace wavestep::dap
