#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/inspect/binding.h"
#include "ui/cli/shell.h"
#include "values/children.h"

namespace wavestep::mi {

/// An expression that a front end shows, or a part of one that it has opened.
struct VariableObject {
  /// What the front end was last told. An update reports the difference.
  struct Appearance {
    std::string value;
    std::string type;
    uint64_t child_count = 0;
    bool is_aggregate = false;
    bool is_container = false;  ///< So the number of children can change.
    bool is_editable = false;
  };

  std::string name;
  std::string expression;  ///< Of a child, its name within the parent.
  std::string path;        ///< An expression for the whole way. Empty if there is none.
  VariableObject* parent = nullptr;
  uint64_t index = 0;                            ///< Among the parent's children.
  std::map<uint64_t, VariableObject*> children;  ///< Those that have been listed.
  char format = 0;                               ///< As in `print/x`.
  bool is_frozen = false;
  Appearance appearance;

  // Of a root.
  std::optional<engine::Binding> binding;  ///< Without one it is about whichever frame is selected.
  /// The result of an expression that assigns or calls, which only an update may do again.
  std::optional<values::Value> held;
  bool is_in_scope = true;

  /// Null unless the root is bound to one.
  const engine::KnownThread* thread() const {
    const std::optional<engine::Binding>& bound = root().binding;
    return bound && bound->thread() ? &*bound->thread() : nullptr;
  }
  const VariableObject& root() const { return parent != nullptr ? parent->root() : *this; }
};

/// The variable objects of one front end. They hold no values: each use finds its frame again and
/// goes down from the root, so nothing can be stale.
class VariableObjects {
 public:
  struct Change {
    enum class Scope { In, Out, Invalid };

    const VariableObject* object = nullptr;
    Scope scope = Scope::In;
    bool has_new_type = false;
    bool has_new_count = false;
  };

  explicit VariableObjects(cli::Shell& shell) : shell_(shell) {}

  /// In `view`, which is of the selected thread. An empty `name` is made up.
  VariableObject& create(std::string name, const std::string& expression, const engine::View& view,
                         bool is_floating);
  /// Throws if there is none.
  VariableObject& find(const std::string& name);
  /// Each gives the number of objects that have gone.
  size_t remove(VariableObject& object);
  size_t remove_children(VariableObject& object);

  /// From `first` up to `end`, as far as there are any. Those that are new are made.
  std::vector<const VariableObject*> list_children(VariableObject& object, uint64_t first,
                                                   uint64_t end);
  /// As it is now. Nothing if it is out of scope.
  std::optional<std::string> text_of(const VariableObject& object, char format);
  void assign(const VariableObject& object, const std::string& expression);
  /// Of one object and all below it, or with null of all. Frozen ones count only if they are named.
  std::vector<Change> update(VariableObject* object);

 private:
  struct Live {
    engine::View view;
    values::Value value;
  };

  VariableObject& add(VariableObject object);
  bool is_running(const VariableObject& root);
  /// Nothing if it is out of scope, or is a part that is no longer there.
  std::optional<Live> find_value(const VariableObject& object, bool renews = false);
  void update(VariableObject& object, const values::Value& value, values::Context& context,
              std::vector<Change>& changes);
  void update_from_root(VariableObject& object, std::vector<Change>& changes);

  cli::Shell& shell_;
  std::map<std::string, VariableObject> objects_;
  uint64_t last_number_ = 0;
};

}  // namespace wavestep::mi
