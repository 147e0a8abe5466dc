#include "ui/cli/render/graphs.h"

#include <algorithm>

#include "engine/launches/places.h"
#include "support/text.h"
#include "ui/cli/render/table.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

using engine::GraphNode;
using engine::GraphStatus;
using engine::NodeNumber;
using engine::NodeState;
using wire::NodeKind;

const engine::HipLog& log_of(Shell& shell) { return shell.debugger().process().origins().log(); }

const char* kind_name(NodeKind kind) {
  switch (kind) {
    case NodeKind::Kernel: return "kernel";
    case NodeKind::Copy: return "copy";
    case NodeKind::Fill: return "memset";
    case NodeKind::Host: return "host";
    case NodeKind::Child: return "child";
    case NodeKind::Empty: return "empty";
    case NodeKind::WaitEvent: return "event wait";
    case NodeKind::RecordEvent: return "event record";
    case NodeKind::Allocate: return "allocate";
    case NodeKind::Free: return "free";
    default: return "other";
  }
}

struct StateLook {
  const char* name;
  const char* colour;
};

StateLook look_of(const GraphStatus& status, NodeNumber number) {
  if (!(*status.graph)[number].is_enabled) return {"disabled", "grey90"};
  if (status.states.empty()) return {"idle", "white"};
  switch (status.states[number]) {
    case NodeState::Waiting: return {"waiting", "white"};
    case NodeState::Running: return {"running", "gold"};
    case NodeState::Done: return {"done", "palegreen"};
    default: return {"unknown", "lightblue"};
  }
}

std::string list_numbers(const engine::NodeNumbers& numbers) {
  std::vector<std::string> words;
  for (const NodeNumber number : numbers) words.push_back(std::to_string(number));
  return join(words, ",");
}

std::string dimensions(const std::array<uint32_t, 3>& size) {
  return size[1] == 1 && size[2] == 1 ? std::to_string(size[0])
                                      : strfmt("({},{},{})", size[0], size[1], size[2]);
}

/// Empty without debug information.
std::vector<const symbols::Variable*> parameters_of(const engine::Program& program,
                                                    std::string_view kernel) {
  std::vector<const symbols::Variable*> parameters;
  for (const engine::ImagePtr& image : program.images()) {
    const auto entry = image->is_gpu() ? image->address_of(kernel) : std::nullopt;
    const symbols::Function* const function = entry ? image->function_at(*entry) : nullptr;
    if (function == nullptr) continue;
    std::ranges::copy_if(function->body->variables, std::back_inserter(parameters),
                         &symbols::Variable::is_parameter);
    break;
  }
  return parameters;
}

std::string describe_arguments(Shell& shell, const GraphNode& node) {
  const std::vector<wire::Kernel::Argument>& arguments = node.kernel->arguments;
  const auto parameters = parameters_of(shell.debugger().program(), node.kernel->linkage_name);
  if (node.parameters.argument_hash == 0)
    return arguments.empty() && parameters.empty() ? "" : "...";

  engine::ExpressionContext context(shell.debugger().surroundings());
  const values::Style style =
      shell.settings().frame_arguments == "all" ? values::Style::Listing : values::Style::Argument;
  std::vector<std::string> texts;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto [offset, size] = arguments[i];
    const ByteView kept = node.parameters.arguments;
    const ByteView bytes =
        uint64_t{offset} + size <= kept.size() ? kept.subspan(offset, size) : ByteView();
    const symbols::Variable* const parameter =
        parameters.size() == arguments.size() ? parameters[i] : nullptr;
    std::string text = "...";
    if (parameter != nullptr && !bytes.empty()) {
      text = values::format_value(values::Value::of(parameter->type, {bytes.begin(), bytes.end()}),
                                  context, shell.settings().print, style);
    } else if (!bytes.empty() && size <= sizeof(uint64_t)) {
      text = strfmt("{:#x}", to_unsigned(bytes));
    }
    texts.push_back(parameter == nullptr || parameter->name.empty() ? text
                                                                    : parameter->name + "=" + text);
  }
  return join(texts, ", ");
}

std::string describe_kernel(Shell& shell, const GraphNode& node) {
  const wire::NodeParameters& launch = node.parameters;
  if (node.kernel == nullptr) return "<unknown>";
  return strfmt("{}<<<{}, {}{}>>>({})",
                symbols::demangle_without_parameters(node.kernel->linkage_name),
                dimensions(launch.blocks), dimensions(launch.threads),
                launch.shared_size != 0 ? strfmt(", {}", launch.shared_size) : "",
                describe_arguments(shell, node));
}

std::string describe_operation(Shell& shell, const engine::Graph& graph, NodeNumber number) {
  const GraphNode& node = graph[number];
  const wire::NodeParameters& own = node.parameters;
  engine::ExpressionContext context(shell.debugger().surroundings());
  const auto address = [&](uint64_t offset) { return values::format_address({offset}, context); };
  const auto if_known = [&](const std::string& text) {
    return own.subject != 0 ? text : "<unknown>";
  };
  switch (node.kind) {
    case NodeKind::Kernel: return describe_kernel(shell, node);
    case NodeKind::Copy:
      return if_known(
          strfmt("{} bytes from {} to {}", own.size, address(own.source), address(own.subject)));
    case NodeKind::Fill:
      return if_known(
          strfmt("{} bytes at {} to {:#x}", own.size, address(own.subject), own.source));
    case NodeKind::Host:
      return if_known(strfmt("{}({})",
                             engine::function_name(shell.debugger().program(), own.subject),
                             address(own.source)));
    case NodeKind::Free: return if_known(address(own.subject));
    case NodeKind::Child: {
      engine::NodeNumbers inside;
      for (NodeNumber other = number + 1; other <= graph.size(); ++other) {
        if (graph[other].parent == number) inside.push_back(other);
      }
      return inside.empty() ? "no nodes" : "nodes " + list_numbers(inside);
    }
    default: return {};
  }
}

/// Lines as one Graphviz string, in which none of the text means anything to Graphviz.
std::string dot_label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (!label.empty()) label += "\\n";
    for (const char letter : printable(line)) {
      if (letter == '"' || letter == '\\') label += '\\';
      label += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return '"' + label + '"';
}

}  // namespace

std::vector<std::string> graph_heading(Shell& shell, const GraphStatus& status) {
  const engine::HipLog& log = log_of(shell);
  const uint64_t launches = status.instance.launches;
  std::vector<std::string> lines{strfmt("Graph {}, from {}{}.", status.graph->number(),
                                        engine::describe_site(log, status.graph->instantiated_at()),
                                        status.instance.is_destroyed ? ", since destroyed" : "")};
  if (status.launch) {
    lines.push_back(strfmt("Launch {} of {} so far, by {}, is not finished.", status.launch->launch,
                           launches, engine::describe_site(log, status.launch->site)));
  } else {
    lines.push_back(launches == 0 ? "It has not been launched."
                                  : strfmt("Launch {}, its last, is finished.", launches));
  }
  return lines;
}

NodeText describe_node(Shell& shell, const GraphStatus& status, NodeNumber number) {
  const GraphNode& node = (*status.graph)[number];
  return {kind_name(node.kind), look_of(status, number).name,
          describe_operation(shell, *status.graph, number),
          engine::describe_making(log_of(shell), node)};
}

void show_graph(Shell& shell, const GraphStatus& status, const engine::Origin& focused) {
  const engine::Graph& graph = *status.graph;
  const engine::HipLog& log = log_of(shell);
  for (const std::string& line : graph_heading(shell, status)) say("{}", printable(line));
  const bool has_focus = focused.graph != nullptr && focused.graph->number() == graph.number();

  Table table({{" "}, {"Node"}, {"State"}, {"Kind"}, {"After"}, {"Origin"}, {"Operation"}});
  for (NodeNumber number = 1; number <= graph.size(); ++number) {
    shell.check_interrupt();
    const GraphNode& node = graph[number];
    engine::NodeNumbers dependencies = node.dependencies;
    std::ranges::sort(dependencies);
    std::string operation = describe_operation(shell, graph, number);
    if (node.updated_at != 0)
      operation += strfmt(", set by {}", engine::describe_site(log, node.updated_at));
    table.add({has_focus && focused.node == number ? "*" : " ",
               node.parent != 0 ? strfmt("{} in {}", number, node.parent) : std::to_string(number),
               look_of(status, number).name, kind_name(node.kind),
               dependencies.empty() ? "-" : list_numbers(dependencies),
               printable(engine::describe_making(log, node)), printable(operation)});
  }
  table.print();
}

std::string graphs_as_dot(Shell& shell, std::span<const GraphStatus> statuses) {
  std::string dot = "digraph graphs {\n  node [shape=box, style=filled];\n";
  for (const GraphStatus& status : statuses) {
    const engine::Graph& graph = *status.graph;
    const auto id = [&](NodeNumber number) { return strfmt("g{}n{}", graph.number(), number); };
    dot += strfmt("  subgraph cluster_{} {{\n    label={};\n", graph.number(),
                  dot_label(graph_heading(shell, status)));
    for (NodeNumber number = 1; number <= graph.size(); ++number) {
      shell.check_interrupt();
      const GraphNode& node = graph[number];
      const auto [state, colour] = look_of(status, number);
      dot += strfmt("    {} [fillcolor={}, label={}];\n", id(number), colour,
                    dot_label({strfmt("{}: {} ({})", number, kind_name(node.kind), state),
                               describe_operation(shell, graph, number),
                               engine::describe_making(log_of(shell), node)}));
      for (const NodeNumber next : node.dependents)
        dot += strfmt("    {} -> {};\n", id(number), id(next));
      for (const NodeNumber root : node.roots)
        dot += strfmt("    {} -> {} [style=dashed];\n", id(number), id(root));
    }
    dot += "  }\n";
  }
  return dot + "}\n";
}

}  // namespace wavestep::cli
