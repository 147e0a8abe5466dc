#include <ranges>

#include "support/text.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

struct Topic {
  std::string_view name;
  std::string_view summary;
  std::vector<Command> (*commands)();
};

std::vector<Command> general_commands() {
  return {
      {"help",
       show_help,
       "[COMMAND | TOPIC | all | markdown]",
       "Describe a command, or list those of a topic.",
       "help break\nhelp lanes",
       {"h"},
       Completes::Command},
      {"info", {}, "SUBJECT", "Show something about the program.", "info waves", {"i", "inf"}},
  };
}

constexpr Topic kTopics[] = {
    {"running", "Running and stepping the program", running_commands},
    {"breakpoints", "Making the program stop", breakpoint_commands},
    {"watchpoints", "Stopping when memory is used", watchpoint_commands},
    {"catchpoints", "Stopping at events", catchpoint_commands},
    {"checks", "Stopping at bugs", check_commands},
    {"history", "Recording, and running backwards", history_commands},
    {"origins", "Where a value came from", origin_commands},
    {"signals", "What a signal does", signal_commands},
    {"processes", "Taking over and ending processes", process_commands},
    {"cores", "Saving a process, and examining it later", core_commands},
    {"stack", "Frames and their variables", stack_commands},
    {"threads", "Host threads and waves", thread_commands},
    {"waves", "Many waves at once", wave_commands},
    {"lanes", "The work-items of a wave", lane_commands},
    {"gpu", "Agents, queues and dispatches", gpu_commands},
    {"launches", "Launches, graphs and allocations", launch_commands},
    {"data", "Values, types and memory", data_commands},
    {"pictures", "Buffers as heat maps", plot_commands},
    {"registers", "Registers and machine code", register_commands},
    {"files", "The program and its sources", source_commands},
    {"symbols", "Names and their addresses", symbol_commands},
    {"settings", "How Wavestep behaves", setting_commands},
    {"scripts", "Commands made of commands", script_commands},
    {"general", "Finding your way", general_commands},
};

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

void show_topic(Shell& shell, std::string_view topic) {
  for (const auto& [name, command] : shell.commands().all()) {
    if (command.topic == topic) say("{} -- {}", name, first_line(command.summary));
  }
}

/// As a cell of a table.
std::string as_markdown(std::string_view text, std::string_view line_break,
                        std::string_view special) {
  std::string cell;
  for (const char letter : text) {
    if (special.find(letter) != special.npos) cell += '\\';
    cell += letter == '\n' ? line_break : std::string_view(&letter, 1);
  }
  return cell;
}

void show_reference(Shell& shell) {
  const auto code = [](std::string_view text) {
    return strfmt("`{}`", as_markdown(trim(text), "`<br>`", "|"));
  };
  say("# Commands\n\n`./dev commands` makes this page from the table that `help` reads. A command "
      "may "
      "be cut short\nwhile it stays unambiguous. Each `set` has a `show`.");
  for (const Topic& topic : kTopics) {
    say("\n## {}\n\n| Command | Does | Example |\n|---|---|---|", topic.summary);
    for (const auto& [name, command] : shell.commands().all()) {
      if (command.topic != topic.name) continue;
      if (name.starts_with("show ") && shell.commands().all().contains("set" + name.substr(4)))
        continue;
      const std::string aliases = join(command.aliases, "`, `");
      say("| {} | {}{} | {} |", code(name + ' ' + command.usage),
          as_markdown(command.summary, " ", "|*<$_"),
          aliases.empty() ? "" : strfmt(" Also `{}`.", aliases), code(command.example));
    }
  }
}

}  // namespace

void add_all_commands(CommandTable& table) {
  for (const Topic& topic : kTopics) table.add(topic.name, topic.commands());
}

void show_help(Shell& shell, std::string_view subject) {
  if (subject == "markdown") return show_reference(shell);
  if (subject.empty() || subject == "all") {
    for (const Topic& topic : kTopics) {
      say("{}{} -- {}", subject.empty() ? "" : "\n", topic.name, topic.summary);
      if (!subject.empty()) show_topic(shell, topic.name);
    }
    return say(
        "\nType \"help TOPIC\" for its commands, or \"help COMMAND\" for one of them.\n"
        "A command may be cut short while it stays unambiguous.");
  }
  if (subject == "user-defined" || std::ranges::count(kTopics, subject, &Topic::name) != 0) {
    return show_topic(shell, subject);
  }

  const Command& command = *shell.commands().find(subject).command;
  say("{}\nUsage: {}", command.summary, trim(strfmt("{} {}", command.name, command.usage)));
  if (!command.aliases.empty()) say("Also: {}", join(command.aliases, ", "));
  if (!command.example.empty()) say("Example:");
  for (const auto line : std::views::split(command.example, '\n')) {
    say("  {}", std::string_view(line.begin(), line.end()));
  }
  const std::vector<const Command*> children = shell.commands().children(command.name);
  if (!children.empty()) say("");
  for (const Command* child : children) say("{} -- {}", child->name, first_line(child->summary));
}

}  // namespace wavestep::cli
