#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "support/address.h"

// The output syntax of GDB/MI. Every string is escaped as it goes in, so no text can end a record.

namespace wavestep::mi {

class List;
class Tuple;

/// A C string in ASCII, with its quotes.
std::string c_string(std::string_view text);

/// With 16 digits, after its space unless that is the global one.
std::string padded(Address address);

/// Anything that can stand after an equals sign. A number is a string too.
class Item {
 public:
  // NOLINTBEGIN(google-explicit-constructor,misc-explicit-constructor): records read as literals.
  Item(std::string_view text) : text_(c_string(text)) {}
  Item(const std::string& text) : Item(std::string_view(text)) {}
  Item(const char* text) : Item(std::string_view(text)) {}
  template <std::integral Number>
  Item(Number number) : Item(std::to_string(number)) {}
  Item(const Tuple& tuple);
  Item(const List& list);
  // NOLINTEND(google-explicit-constructor,misc-explicit-constructor)

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// Also the results of a record, which have no braces.
class Tuple {
 public:
  struct Field {
    std::string_view name;
    Item value;
  };

  Tuple() = default;
  Tuple(std::initializer_list<Field> fields);

  Tuple& add(std::string_view name, const Item& value);
  /// Outside the grammar, but older versions of the protocol have it.
  Tuple& add_nameless(const Item& value);
  Tuple& append(const Tuple& other);

  const std::string& contents() const { return contents_; }

 private:
  std::string contents_;
};

class List {
 public:
  List& add(const Item& value);
  List& add(std::string_view name, const Item& value);
  /// A list may hold results just as a tuple does.
  List& append(const Tuple& results);

  bool empty() const { return items_.contents().empty(); }
  const std::string& contents() const { return items_.contents(); }

 private:
  Tuple items_;
};

/// A whole line. `head` is all that comes before the results: "12^done", "*stopped".
std::string record(std::string_view head, const Tuple& results = {});

}  // namespace wavestep::mi
