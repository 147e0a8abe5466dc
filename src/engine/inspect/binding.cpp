#include "engine/inspect/binding.h"

#include <algorithm>
#include <set>
#include <string>

#include "values/expression.h"

namespace wavestep::engine {
namespace {

using values::Value;

/// Notes which of an expression's names depend on where it is evaluated.
class NameSpy final : public ExpressionContext {
 public:
  using ExpressionContext::ExpressionContext;

  std::optional<Value> find_local(std::string_view name) override {
    std::optional<Value> found = ExpressionContext::find_local(name);
    if (found) locals.emplace(name);
    return found;
  }
  // Built-ins have no address, and `__shared__` variables have one for each workgroup.
  std::optional<Value> find_global(std::string_view name) override {
    std::optional<Value> found = ExpressionContext::find_global(name);
    needs_thread |= found && (!found->address() || found->address()->space != AddressSpace::Global);
    return found;
  }
  std::optional<Value> find_dollar(std::string_view name) override {
    std::optional<Value> found = ExpressionContext::find_dollar(name);
    needs_thread |= found.has_value();
    return found;
  }

  std::set<std::string> locals;
  bool needs_thread = false;
};

bool is_within(const symbols::Scope* inner, const symbols::Scope* outer) {
  while (inner != nullptr && inner != outer) inner = inner->parent;
  return inner == outer;
}

}  // namespace

Binding::Binding(std::string_view expression, const Surroundings& surroundings,
                 const KnownThread* thread, const View& view) {
  if (thread == nullptr) return;
  const Frame& frame = view.frame();
  if (frame.image() != nullptr) module_ = frame.image()->module.get();
  site_ = {.address = view.context().vantage().pc, .function = frame.function};

  NameSpy spy(surroundings, view.stack(), frame);
  const auto parsed = values::Expression::parse(expression, spy);
  parsed.type(spy);
  if (spy.locals.empty() && !spy.needs_thread && !parsed.has_effects()) return;

  thread_ = *thread;
  process_ = surroundings.process->host().pid();
  depth_ = frame.activation->depth();
  const auto is_used = [&](const symbols::Variable* local) {
    return spy.locals.contains(local->name);
  };
  scope_ = frame.scope;
  while (scope_ != nullptr && frame.function != nullptr && scope_ != frame.function->body &&
         std::ranges::none_of(scope_->variables, is_used)) {
    scope_ = scope_->parent;
  }
}

bool Binding::is_orphaned(const Surroundings& surroundings) const {
  return thread_ &&
         (surroundings.process == nullptr || surroundings.process->host().pid() != process_);
}

std::optional<View> Binding::view(const Surroundings& surroundings) const {
  if (!thread_) {
    for (const ImagePtr& image : surroundings.program.images()) {
      if (image->module.get() == module_) return View(surroundings, image.get(), site_);
    }
    return View(surroundings);
  }
  if (is_orphaned(surroundings) || !surroundings.process->is_alive(*thread_)) return std::nullopt;
  KnownThread thread = surroundings.process->known(*thread_);
  thread.lane = thread_->lane;
  View view(surroundings, thread);
  for (size_t level = 0; const Frame* frame = view.stack().at(level); ++level) {
    if (frame->function != site_.function || frame->activation->depth() != depth_) continue;
    if (!is_within(frame->scope, scope_)) break;
    view.move_to(*frame, scope_, surroundings);
    return view;
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
