#include "ui/dap/arguments.h"

#include <limits>

#include "support/error.h"

namespace wavestep::dap {
namespace {

void require(bool fits, const Json& value, const std::string& name, std::string_view expected) {
  if (fits) return;
  if (value.is_null()) fail("\"{}\" is missing: it takes {}.", name, expected);
  fail("\"{}\" takes {}.", name, expected);
}

std::string to_text(const Json& value, const std::string& name, std::string_view expected) {
  require(value.is_string(), value, name, expected);
  std::string text = value;
  // The system would cut a path or an argument short there.
  if (text.find('\0') != std::string::npos) fail("\"{}\" has a zero byte in it.", name);
  return text;
}

int to_natural(const Json& value, const std::string& name) {
  require(value.is_number_integer() && value >= 0 && value <= std::numeric_limits<int>::max(),
          value, name, "a whole number from 0 to 2147483647");
  return value;
}

}  // namespace

const Json& Arguments::operator[](const std::string& name) const {
  static const Json absent;
  const auto found = object_->find(name);
  return found == object_->end() ? absent : *found;
}

std::string Arguments::text(const std::string& name, std::optional<std::string> fallback) const {
  return fallback && !has(name) ? *fallback : to_text((*this)[name], name, "a string");
}

int64_t Arguments::integer(const std::string& name, std::optional<int64_t> fallback) const {
  if (fallback && !has(name)) return *fallback;
  const Json& value = (*this)[name];
  require(value.is_number_integer(), value, name, "a whole number");
  return value;
}

int Arguments::natural(const std::string& name, std::optional<int> fallback) const {
  return fallback && !has(name) ? *fallback : to_natural((*this)[name], name);
}

bool Arguments::flag(const std::string& name, bool fallback) const {
  if (!has(name)) return fallback;
  const Json& value = (*this)[name];
  require(value.is_boolean(), value, name, "true or false");
  return value;
}

Arguments Arguments::object(const std::string& name) const {
  const Json& value = (*this)[name];
  require(value.is_object() || value.is_null(), value, name, "an object");
  return Arguments(value);
}

const Json& Arguments::array(const std::string& name) const {
  const Json& value = (*this)[name];
  require(value.is_array() || value.is_null(), value, name, "an array");
  return value;
}

std::vector<Arguments> Arguments::objects(const std::string& name) const {
  std::vector<Arguments> all;
  for (const Json& item : array(name)) {
    require(item.is_object(), (*this)[name], name, "an array of objects");
    all.emplace_back(item);
  }
  return all;
}

std::vector<std::string> Arguments::texts(const std::string& name) const {
  std::vector<std::string> all;
  for (const Json& item : array(name)) all.push_back(to_text(item, name, "an array of strings"));
  return all;
}

std::vector<int> Arguments::naturals(const std::string& name) const {
  std::vector<int> all;
  for (const Json& item : array(name)) all.push_back(to_natural(item, name));
  return all;
}

}  // namespace wavestep::dap
