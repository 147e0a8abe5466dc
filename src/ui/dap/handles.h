#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/inspect/view.h"
#include "support/error.h"

// What the client knows by number. None of it holds a stack or a value, which a write could
// outdate: it says how to find them again.

namespace wavestep::dap {

/// Numbers are never used twice, so one from an earlier stop gets an error and not a wrong answer.
template <class Item>
class Handles {
 public:
  int add(Item item) {
    items_.push_back(std::move(item));
    return first_ + static_cast<int>(items_.size()) - 1;
  }

  bool has(int id) const { return id >= first_ && std::cmp_less(id - first_, items_.size()); }

  Item operator[](int id) const {
    if (!has(id)) fail("Reference {} is unknown, or is from before the program last ran.", id);
    return items_[id - first_];
  }

  void clear() {
    first_ += static_cast<int>(items_.size());
    items_.clear();
  }

 private:
  int first_ = 1;
  std::vector<Item> items_;
};

struct FrameName {
  std::optional<engine::KnownThread> thread;  ///< With its lane. Nothing for the global scope.
  size_t level = 0;

  bool is_on_wave() const { return thread && thread->is_wave(); }
};

/// A value, as the client has come to it.
struct Subject {
  FrameName frame;
  std::function<values::Value(const engine::View&)> find;
  std::string path;  ///< An expression for it in `frame`. Empty if there is none.
  /// It was reached through a list of lanes, so the client's frame would give another value.
  bool is_of_one_lane = false;
};

/// What a `variablesReference` stands for.
struct Branch {
  enum class Kind { Locals, WorkItem, Globals, Registers, Parts, PartsAndLanes, Lanes };

  Kind kind{};
  Subject subject;  ///< A scope has only the frame.
};

}  // namespace wavestep::dap
