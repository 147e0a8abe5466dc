#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "values/library/container.h"
#include "values/print.h"

// A value as a tree, for front ends that open one level at a time.

namespace wavestep::values {

struct Child {
  enum class Kind { Member, Base, Element, Pointee };

  Kind kind = Kind::Member;
  /// "x", "Base", "*p", or for an element "[3]" or "[\"key\"]". Control characters are escaped.
  std::string name;
  Value value;       ///< Lazy where the parent is.
  std::string path;  ///< An expression for it, such as "p->x". Empty if there is none.
  symbols::Access access = symbols::Access::Public;
};

/// "*(int *) 0x7f00", for what no name or operator leads to. Empty outside global memory.
std::string path_by_address(const Value& value);

/// The parts of one value: a record's bases and members, the elements of an array or container, or
/// what a pointer leads to. A pointer to a record has that record's parts, and the members of an
/// anonymous union are among those of the record around it. Strings of the library have none.
///
/// Only containers are read to count their parts. One that cannot be read has its plain members.
class Children {
 public:
  /// `path` is an expression for `value`, or empty. `context` must outlive this.
  Children(const Value& value, std::string path, Context& context,
           const PrintOptions& options = {});
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  uint64_t count() const { return element_at_ ? element_count_ : named_.size(); }
  /// Whether they are elements, of which there may be billions.
  bool are_indexed() const { return element_at_ != nullptr; }
  /// At most `most` of them. Throws if a container turns out to be corrupt.
  std::vector<Child> page(uint64_t first, uint64_t most);

 private:
  void open(const Value& value);
  void open_pointer(const Value& pointer);
  bool open_library_type(const Value& value);
  void open_elements();
  void add_fields(const Value& record, const std::string& path, const std::string& selector,
                  unsigned depth);
  Container::Entry entry_at(uint64_t index);
  Child element(uint64_t index, const Value& value, bool has_subscript) const;

  Program program_;
  PrintOptions options_;
  std::string path_;
  std::vector<Child> named_;
  uint64_t element_count_ = 0;
  std::function<Child(uint64_t)> element_at_;
  Container container_;
  std::vector<Container::Entry> walked_;  ///< A linked container can be walked only once.
};

}  // namespace wavestep::values
