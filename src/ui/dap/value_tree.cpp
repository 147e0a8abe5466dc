#include "ui/dap/value_tree.h"

#include <algorithm>
#include <limits>
#include <set>

#include "engine/inspect/registers.h"
#include "engine/inspect/variables.h"
#include "engine/inspect/whereabouts.h"
#include "engine/launches/origins.h"
#include "engine/launches/regions.h"
#include "support/text.h"
#include "ui/dap/memory_reference.h"
#include "values/children.h"
#include "values/expression.h"
#include "values/type_traits.h"

namespace wavestep::dap {
namespace {

using engine::View;
using values::Value;

constexpr uint64_t kLargestCount = std::numeric_limits<int32_t>::max();

struct Entry {
  std::string name;
  Subject subject;
  std::optional<Value> value;  ///< If it is at hand, in the view of the parent.
  Json hint;
  bool may_have_lanes = true;
  bool is_list_of_lanes = false;
};

/// Where a pointer leads, or else where the value is.
std::optional<Address> memory_of(const Value& value, const View& view) {
  try {
    if (values::is_pointer(value.type())) return values::to_address(value, view.context());
    return values::Program(view.context()).referent(value).address();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The children of one branch. The named ones come before the indexed.
class Listing {
 public:
  Listing(Session& session, Branch branch)
      : session_(session), branch_(std::move(branch)), view_(session.view(frame())) {
    switch (branch_.kind) {
      case Branch::Kind::Locals: add_locals(); break;
      case Branch::Kind::WorkItem: add_work_item(); break;
      case Branch::Kind::Globals: add_globals(); break;
      case Branch::Kind::Registers: add_registers(); break;
      case Branch::Kind::Lanes: add_lanes(); break;
      default: add_parts();
    }
  }

  const View& view() const { return view_; }

  std::vector<Entry> page(Page wanted) {
    std::vector<Entry> entries;
    if (wanted.wants_named) {
      for (; wanted.first < named_.size() && entries.size() < wanted.count; ++wanted.first)
        entries.push_back(named_[wanted.first]);
      wanted.first -= std::min<uint64_t>(wanted.first, named_.size());
    }
    if (wanted.wants_indexed && parts_ && parts_->are_indexed()) {
      for (const values::Child& child : parts_->page(wanted.first, wanted.count - entries.size()))
        entries.push_back(entry_for(child, wanted.first++));
    }
    return entries;
  }

 private:
  const FrameName& frame() const { return branch_.subject.frame; }

  void add_expression(std::string name, const std::string& expression, bool may_have_lanes) {
    named_.push_back({.name = std::move(name),
                      .subject = subject_of(frame(), expression),
                      .may_have_lanes = may_have_lanes});
    named_.back().subject.is_of_one_lane = branch_.subject.is_of_one_lane;
  }

  void add_locals() {
    const std::optional<size_t> result = session_.stops().result_of(*frame().thread);
    if (result && frame().level == 0) add_expression("(returned)", strfmt("${}", *result), false);

    const auto locals = engine::locals_of(view_.frame());
    std::vector<const symbols::Variable*> variables = engine::parameters_of(view_.frame());
    variables.insert(variables.end(), locals.begin(), locals.end());
    for (const symbols::Variable* variable : variables) {
      if (variable->name.empty() || variable->name.starts_with("__vla_expr")) continue;
      const auto innermost = std::ranges::find(locals, variable->name, &symbols::Variable::name);
      const bool is_hidden = innermost != locals.end() && *innermost != variable;
      const std::string name = cli::printable(variable->name);
      named_.push_back(
          {is_hidden ? strfmt("{} (line {})", name, variable->declared.line) : name,
           {frame(),
            [variable](const View& view) { return engine::read_local(*variable, view.frame()); },
            is_hidden ? "" : variable->name}});
    }
  }

  void add_work_item() {
    for (const char* name : {"threadIdx", "blockIdx", "blockDim", "gridDim", "$_lane"})
      add_expression(name, name, false);
  }

  /// Those of the frame's source file, as its side of the program has them.
  void add_globals() {
    const engine::Frame& here = view_.frame();
    std::set<std::string> names;
    for (const symbols::Variable* variable :
         here.image()->module->list_variables([](std::string_view) { return true; })) {
      const symbols::SourceFile* file = variable->declared.file;
      if (file != nullptr && file->path == here.source.file->path && !variable->name.empty())
        names.insert(variable->qualified_name);
    }
    for (const std::string& name : names) add_expression(cli::printable(name), "::" + name, false);
  }

  void add_registers() {
    for (const engine::Register& item : engine::registers_of(
             session_.debugger().process(), *frame().thread, view_.context().types())) {
      add_expression(item.name, "$" + item.name, false);
    }
  }

  void add_lanes() {
    const engine::LaneStates states(session_.debugger().process(), *frame().thread);
    for_each_lane(states.used, [&](unsigned lane) {
      Subject subject = branch_.subject;
      subject.frame.thread->lane = lane;
      subject.is_of_one_lane = true;
      named_.push_back(
          {strfmt("lane {}{}", lane, has_lane(states.active, lane) ? "" : " (inactive)"),
           std::move(subject)});
    });
  }

  void add_parts() {
    const Subject& whole = branch_.subject;
    const Value value = whole.find(view_);
    parts_.emplace(value, whole.path, view_.context(), session_.shell().settings().print);
    if (!parts_->are_indexed()) {
      for (const values::Child& child : parts_->page(0, parts_->count()))
        named_.push_back(entry_for(child, named_.size()));
    }
    if (values::is_pointer(value.type())) add_allocation(value);
    if (branch_.kind == Branch::Kind::PartsAndLanes)
      named_.push_back({.name = "[lanes]", .subject = whole, .is_list_of_lanes = true});
  }

  /// A kernel's arrays are pointers, but the log of HIP calls knows where they end.
  void add_allocation(const Value& pointer) {
    const uint64_t stride = values::size_of(pointer.type()->stripped()->target);
    const std::optional<Address> start = memory_of(pointer, view_);
    if (!start || stride == 0 || branch_.subject.path.empty() || !session_.has_process()) return;
    const std::optional<engine::Region> region =
        engine::nearest_region(session_.debugger().process().origins().log(), start->offset);
    if (!region || region->is_freed() || !region->range.contains(start->offset)) return;
    const uint64_t count = (region->range.end - start->offset) / stride;
    if (count > 1) {
      add_expression(strfmt("[0..{}]", count - 1), strfmt("*({})@{}", branch_.subject.path, count),
                     false);
    }
  }

  Entry entry_for(const values::Child& child, uint64_t index) const {
    Subject subject = branch_.subject;
    subject.path = child.path;
    subject.find = [whole = branch_.subject.find, index,
                    options = session_.shell().settings().print](const View& view) {
      const auto found = values::Children(whole(view), "", view.context(), options).page(index, 1);
      if (found.empty()) fail("It does not exist here.");
      return found.front().value;
    };
    Json hint;
    if (child.kind == values::Child::Kind::Base) hint["kind"] = "baseClass";
    if (child.access != symbols::Access::Public)
      hint["visibility"] = child.access == symbols::Access::Private ? "private" : "protected";
    return {child.name, std::move(subject), child.value, std::move(hint),
            branch_.kind == Branch::Kind::PartsAndLanes};
  }

  Session& session_;
  Branch branch_;
  View view_;
  std::vector<Entry> named_;
  std::optional<values::Children> parts_;
};

Json describe_entry(Session& session, const Entry& entry, const View& parent,
                    const values::PrintOptions& options) {
  const Subject& subject = entry.subject;
  if (entry.is_list_of_lanes) {
    return {{"value", ""},
            {"presentationHint", {{"kind", "virtual"}, {"attributes", {"readOnly"}}}},
            {"variablesReference", session.branches().add({Branch::Kind::Lanes, subject})}};
  }
  std::optional<View> own;
  const View& view =
      subject.is_of_one_lane && !entry.value ? own.emplace(session.view(subject.frame)) : parent;
  const Value value = entry.value ? *entry.value : subject.find(view);
  Json variable = describe_value(session, subject, value, view, options,
                                 entry.may_have_lanes && is_stored_by_lane(subject, value));
  Json hint = entry.hint;
  if (subject.path.empty()) hint["attributes"] = {"readOnly"};
  if (!hint.is_null()) variable["presentationHint"] = std::move(hint);
  if (!subject.path.empty() && !subject.is_of_one_lane) variable["evaluateName"] = subject.path;
  return variable;
}

}  // namespace

Subject subject_of(const FrameName& frame, const std::string& expression) {
  return {frame,
          [expression](const View& view) { return values::evaluate(expression, view.context()); },
          expression};
}

Subject fixed_subject(const FrameName& frame, const Value& value, const View& view) {
  return {frame, [kept = value.snapshot(view.context())](const View&) { return kept; }};
}

values::PrintOptions brief_options(Session& session, const Arguments& request) {
  values::PrintOptions options = session.shell().settings().print;
  if (request.object("format").flag("hex")) options.output_radix = 16;
  options.elements = 16;
  options.repeats = values::kUnlimited;  // Counting them can mean reading all of a buffer.
  options.max_depth = 2;
  options.null_stop = true;
  options.pretty = false;
  return options;
}

bool is_stored_by_lane(const Subject& subject, const Value& value) {
  return subject.frame.is_on_wave() && !subject.is_of_one_lane &&
         (!value.address() || value.address()->space == AddressSpace::PrivateLane);
}

Json describe_value(Session& session, const Subject& subject, const Value& value, const View& view,
                    const values::PrintOptions& options, bool has_lanes) {
  const values::Children parts(value, subject.path, view.context(), options);
  const std::optional<Address> memory = memory_of(value, view);
  const bool leads_nowhere =
      values::is_pointer(value.type()) && memory.value_or(Address{}) == Address{};
  const uint64_t count = leads_nowhere ? 0 : std::min(parts.count(), kLargestCount);

  values::PrintOptions shown = options;
  const symbols::Type* inner = value.type()->stripped()->target;
  if (count == 0 || (inner != nullptr && values::is_character(inner)))  // It may be a string.
    shown.elements = std::max(shown.elements, values::PrintOptions().elements);
  Json fields = {{"value", format_value(value, view.context(), shown, values::Style::Listing)},
                 {"variablesReference", 0}};
  if (session.client().shows_types()) fields["type"] = values::type_name(value.type());

  if (count != 0 || has_lanes) {
    using enum Branch::Kind;
    fields["variablesReference"] = session.branches().add({count == 0  ? Lanes
                                                           : has_lanes ? PartsAndLanes
                                                                       : Parts,
                                                           subject});
  }
  if (count != 0 && parts.are_indexed()) {
    fields["indexedVariables"] = count;
    fields["namedVariables"] = has_lanes ? 1 : 0;
  }
  if (memory && !leads_nowhere) {
    MemoryReference reference{*memory};
    if (const auto& thread = subject.frame.thread)
      reference = {session.debugger().process().resolve(*thread, *memory), thread->number,
                   thread->lane};
    fields["memoryReference"] = reference.text();
  }
  return fields;
}

Json list_children(Session& session, const Branch& branch, const Page& page,
                   const values::PrintOptions& options) {
  Listing listing(session, branch);
  Json variables = Json::array();
  for (const Entry& entry : listing.page(page)) {
    Json variable;
    try {
      variable = describe_entry(session, entry, listing.view(), options);
    } catch (const Error& error) {
      variable = {{"value", strfmt("<error: {}>", error.what())}, {"variablesReference", 0}};
    }
    variable["name"] = entry.name;
    variables.push_back(std::move(variable));
  }
  return variables;
}

Subject find_child(Session& session, const Branch& branch, const std::string& name) {
  constexpr uint64_t kMostSearched = 100000;
  Listing listing(session, branch);
  std::vector<Page> pages{{.wants_indexed = false, .count = kMostSearched}};
  if (name.size() > 2 && name.starts_with('[')) {
    if (const auto index = parse_decimal<uint64_t>(name.substr(1, name.size() - 2)))
      pages.push_back({.wants_named = false, .first = *index, .count = 1});
    pages.push_back({.wants_named = false, .count = kMostSearched});  // The keys of a map.
  }
  for (const Page& page : pages) {
    for (Entry& entry : listing.page(page)) {
      if (entry.name == name && !entry.is_list_of_lanes) return std::move(entry.subject);
    }
  }
  fail("There is no variable \"{}\" here.", name);
}

}  // namespace wavestep::dap
