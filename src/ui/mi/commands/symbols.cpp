#include <set>

#include "engine/inspect/declarations.h"
#include "ui/cli/commands/arguments.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"
#include "ui/mi/render/libraries.h"

namespace wavestep::mi {
namespace {

using symbols::NameKind;

Tuple current_file(Interpreter& mi, Request& /*request*/) {
  return describe_source(mi.shell(), cli::current_source(mi.shell())).add("macro-info", 0);
}

Tuple source_files(Interpreter& mi, Request& request) {
  const bool by_name = request.take_flag("--basename");
  const bool by_folder = request.take_flag("--dirname");
  if (request.take_flag("--group-by-objfile"))
    request.reject("Wavestep has no --group-by-objfile.");
  const auto matches = cli::regex_argument(request.take_rest());
  std::set<std::string_view> seen;
  List files;
  for (const engine::ImagePtr& image : mi.debugger().program().images()) {
    if (image->is_system_library()) continue;
    for (const symbols::SourceFile* file : image->module->find_source_files("")) {
      const std::string_view path = file->path;
      const size_t slash = path.rfind('/');
      if (matches(by_name     ? path.substr(slash + 1)
                  : by_folder ? path.substr(0, slash)
                              : path) &&
          seen.insert(path).second) {
        files.add(describe_file(mi.shell(), *file).add("debug-fully-read", "true"));
      }
    }
  }
  return {{"files", files}};
}

Tuple shared_libraries(Interpreter& mi, Request& request) {
  const auto matches = cli::regex_argument(request.take_rest());
  List libraries;
  for (const engine::ImagePtr& image : mi.debugger().program().images()) {
    if (is_library(*image) && matches(image->name)) libraries.add(describe_library(*image));
  }
  return {{"shared-libraries", libraries}};
}

Tuple list_lines(Interpreter& mi, Request& request) {
  const std::string file = request.take_rest();
  const std::map<uint64_t, unsigned> starts = engine::list_lines(mi.debugger().program(), file);
  if (starts.empty()) request.reject("Unknown source file name.");
  List lines;
  for (const auto& [address, line] : starts)
    lines.add(Tuple{{"pc", padded({address})}, {"line", line}});
  return {{"lines", lines}};
}

List describe_declarations(Interpreter& mi, const std::vector<engine::Declaration>& all,
                           NameKind kind) {
  const auto path_of = [](const engine::Declaration& each) {
    return each.where.file != nullptr ? each.where.file->name : "";
  };
  List files;
  for (auto next = all.begin(); next != all.end();) {
    const engine::Declaration& first = *next;
    List symbols;
    for (; next != all.end() && path_of(*next) == path_of(first); ++next) {
      Tuple fields;
      if (next->where.line != 0) fields.add("line", next->where.line);
      fields.add("name", next->name);
      if (kind != NameKind::Type)
        fields.add("type", values::type_name(next->type)).add("description", next->text);
      symbols.add(fields);
    }
    const symbols::SourceFile* file = first.where.file;
    files.add(
        Tuple{{"filename", path_of(first)},
              {"fullname",
               file != nullptr ? mi.shell().sources().path_of(*file).value_or(file->path) : ""},
              {"symbols", symbols}});
  }
  return files;
}

Command::Handler symbol_info(NameKind kind) {
  return [=](Interpreter& mi, Request& request) -> Tuple {
    const bool includes_plain = request.take_flag("--include-nondebug");
    const auto name_matches = cli::regex_argument(request.take_option("--name").value_or(""));
    const std::optional<std::string> type = request.take_option("--type");
    const auto type_matches = cli::regex_argument(type.value_or(""));
    std::optional<int64_t> most = request.take_number_option("--max-results");
    if (!most) most = request.take_number_option("--max-result");
    request.finish();

    const engine::Program& program = mi.debugger().program();
    std::vector<engine::Declaration> all = engine::list_declarations(program, kind, name_matches);
    std::erase_if(
        all, [&](const auto& each) { return type && !type_matches(values::type_name(each.type)); });
    uint64_t room = most.value_or(-1);
    all.resize(std::min<uint64_t>(all.size(), room));
    room -= all.size();

    Tuple symbols;
    if (!all.empty()) symbols.add("debug", describe_declarations(mi, all, kind));
    List plain;
    if (includes_plain && !type) {
      for (const auto& [address, name] : engine::list_plain_symbols(program, kind, name_matches)) {
        if (room-- == 0) break;
        plain.add(Tuple{{"address", padded({address})}, {"name", name}});
      }
    }
    if (!plain.empty()) symbols.add("nondebug", plain);
    return {{"symbols", symbols}};
  };
}

}  // namespace

std::vector<Command> symbol_commands() {
  return {
      {"file-list-exec-source-file", current_file},
      {"file-list-exec-source-files", source_files},
      {"file-list-shared-libraries", shared_libraries},
      {"symbol-list-lines", list_lines},
      {"symbol-info-functions", symbol_info(NameKind::Function)},
      {"symbol-info-variables", symbol_info(NameKind::Variable)},
      {"symbol-info-types", symbol_info(NameKind::Type)},
  };
}

}  // namespace wavestep::mi
