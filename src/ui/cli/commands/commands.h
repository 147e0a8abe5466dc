#pragma once

#include "ui/cli/shell.h"

// Each file in this folder has the handlers and the table rows of one topic.

namespace wavestep::cli {

void add_all_commands(CommandTable& table);

std::vector<Command> running_commands();
std::vector<Command> breakpoint_commands();
std::vector<Command> watchpoint_commands();
std::vector<Command> catchpoint_commands();
std::vector<Command> signal_commands();
std::vector<Command> process_commands();
std::vector<Command> core_commands();
std::vector<Command> check_commands();
std::vector<Command> history_commands();
/// Among those.
std::vector<Command> reverse_commands();
std::vector<Command> origin_commands();
std::vector<Command> plot_commands();
std::vector<Command> stack_commands();
std::vector<Command> thread_commands();
std::vector<Command> wave_commands();
std::vector<Command> lane_commands();
std::vector<Command> gpu_commands();
std::vector<Command> launch_commands();
std::vector<Command> data_commands();
std::vector<Command> register_commands();
std::vector<Command> source_commands();
std::vector<Command> symbol_commands();
std::vector<Command> setting_commands();
std::vector<Command> script_commands();

void show_help(Shell& shell, std::string_view subject);
/// Detaches from a process that was attached to, and waits for those that need the virtual GPU.
void leave_processes(Shell& shell);
/// `program` may be empty: see `Debugger::open_core`.
engine::CoreStory open_core(Shell& shell, std::vector<std::string> paths,
                            const std::string& program);
/// After a jump through history: the thread, frame and line that are in focus there.
void show_arrival(Shell& shell);
void show_displays(Shell& shell);
void print_across_lanes(Shell& shell, std::string_view expression,
                        const values::PrintOptions& options);

}  // namespace wavestep::cli
