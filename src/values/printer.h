#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "values/library/container.h"
#include "values/print.h"
#include "values/program.h"

namespace wavestep::values {

/// Turns one value into text.
///
/// An error spoils only the innermost part that meets it. Memory is read a window at a time and
/// only as far as it is shown. The `set print` limits apply to each array and each level, so they
/// multiply; two budgets bound the whole, whatever the settings and however corrupt the types.
class Printer {
 public:
  Printer(Context& context, const PrintOptions& options, Style style);

  std::string print(const Value& value);

 private:
  /// How deep a part lies. An anonymous struct or union is indented, but is not a level.
  struct Depth {
    unsigned indent = 0;
    unsigned level = 0;

    Depth deeper() const { return {indent + 1, level + 1}; }
  };

  Value with_dynamic_type(const Value& value);
  void type_prefix(const Value& value);
  bool is_shown_as_container(const Type* type);

  void part(const Value& value, Depth depth);
  void dispatch(const Value& value, Depth depth);
  bool elided(Depth depth);
  void new_line(unsigned indent);

  void scalar(const Value& value);
  void reference(const Value& value, Depth depth);
  void function(const Value& value);
  void components(const Value& value, Depth depth);

  void record(const Value& value, Depth depth);
  void record_body(const Value& value, Depth depth, std::set<std::string>& virtual_bases);
  void bases(const Value& value, Depth depth, std::set<std::string>& virtual_bases);
  void member(const Value& object, const symbols::Member& member, Depth depth);

  void array(const Value& value, Depth depth);
  bool string(const Value& value);
  void elements(const Value& value, Depth depth);

  bool container(const Value& value, Depth depth);
  void entries(Container& container, Depth depth);
  void entry_label(const Container& container, const Container::Entry& entry, uint64_t index,
                   Depth depth);

  Program program_;
  Context& context_;
  PrintOptions options_;
  Style style_;
  std::string out_;
  std::vector<const symbols::Member*> open_statics_;
  int64_t parts_left_;
  int64_t bytes_left_to_compare_;
};

}  // namespace wavestep::values
