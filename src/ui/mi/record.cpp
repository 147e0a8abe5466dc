#include "ui/mi/record.h"

#include "support/format.h"

namespace wavestep::mi {

std::string c_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      result += {'\\', letter};
    } else if (letter == '\n' || letter == '\t' || letter == '\r') {
      result += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : "\\r";
    } else if (letter >= ' ' && letter <= '~') {
      result += letter;
    } else {
      result += strfmt("\\{:03o}", static_cast<unsigned char>(letter));
    }
  }
  return result += '"';
}

std::string padded(Address address) {
  if (address.space == AddressSpace::Global) return strfmt("{:#018x}", address.offset);
  return strfmt("{}#{:#018x}", name_of(address.space), address.offset);
}

Item::Item(const Tuple& tuple) : text_(strfmt("{{{}}}", tuple.contents())) {}

Item::Item(const List& list) : text_(strfmt("[{}]", list.contents())) {}

Tuple::Tuple(std::initializer_list<Field> fields) {
  for (const auto& [name, value] : fields) add(name, value);
}

Tuple& Tuple::add(std::string_view name, const Item& value) {
  if (!contents_.empty()) contents_ += ',';
  contents_.append(name).append("=").append(value.text());
  return *this;
}

Tuple& Tuple::add_nameless(const Item& value) {
  if (!contents_.empty()) contents_ += ',';
  contents_ += value.text();
  return *this;
}

Tuple& Tuple::append(const Tuple& other) {
  if (!contents_.empty() && !other.contents_.empty()) contents_ += ',';
  contents_ += other.contents_;
  return *this;
}

List& List::add(const Item& value) {
  items_.add_nameless(value);
  return *this;
}

List& List::add(std::string_view name, const Item& value) {
  items_.add(name, value);
  return *this;
}

List& List::append(const Tuple& results) {
  items_.append(results);
  return *this;
}

std::string record(std::string_view head, const Tuple& results) {
  return strfmt("{}{}{}\n", head, results.contents().empty() ? "" : ",", results.contents());
}

}  // namespace wavestep::mi
