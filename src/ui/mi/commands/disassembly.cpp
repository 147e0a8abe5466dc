#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/code_range.h"
#include "ui/cli/render/instructions.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"

namespace wavestep::mi {
namespace {

constexpr uint64_t kMostCodeBytes = 4 << 20;

cli::CodeRange take_range(Interpreter& mi, Request& request) {
  cli::Shell& shell = mi.shell();
  const std::optional<std::string> start = request.take_option("-s");
  const std::optional<std::string> end = request.take_option("-e");
  if (start && end) {
    const uint64_t begin = shell.evaluate_address(*start).offset;
    return {mi.debugger().program().image_at(begin), {begin, shell.evaluate_address(*end).offset}};
  }
  if (const std::optional<std::string> inside = request.take_option("-a")) {
    return cli::range_argument(shell, *inside);
  }
  const std::optional<std::string> file = request.take_option("-f");
  const std::optional<int64_t> line = request.take_number_option("-l");
  if (!file || !line) request.reject("Expected -s START -e END, -a ADDRESS, or -f FILE -l LINE.");
  const engine::CodeLocation place =
      cli::resolve_location(shell, strfmt("'{}':{}", *file, *line)).front();
  return cli::whole_function(place.image.get(), place.site.symbol);
}

/// Mode 1 and 3 are to be in the order of the source, and are in that of the addresses too.
struct Layout {
  explicit Layout(Request& request)
      : opcodes(request.take_option("--opcodes").value_or("none") != "none"),
        source(request.take_flag("--source")) {
    const int64_t mode = request.has_more() ? request.take_number("a mode") : 0;
    if (mode < 0 || mode > 5) request.reject("The mode must be from 0 to 5.");
    opcodes |= mode == 2 || mode == 3 || mode == 5;
    source |= mode != 0 && mode != 2;
  }

  bool opcodes;
  bool source;
};

Tuple disassemble(Interpreter& mi, Request& request) {
  const uint64_t most = request.take_number_option("-n").value_or(-1);
  const cli::CodeRange code = take_range(mi, request);
  const Layout layout(request);
  if (!code.range.empty() && code.range.size() > kMostCodeBytes) {
    request.reject(strfmt("The range is longer than {} bytes.", kMostCodeBytes));
  }

  const cli::InstructionPrinter printer(mi.shell(), code.image, {});
  std::vector<std::pair<symbols::SourceLine, List>> lines;
  for (uint64_t address = code.range.begin, count = 0; address < code.range.end && count < most;
       ++count) {
    mi.shell().check_interrupt();
    const cli::InstructionPrinter::Row row = printer.decode(address);
    Tuple fields{{"address", padded({address})}};
    if (!row.symbol.empty()) fields.add("func-name", row.symbol).add("offset", row.offset);
    if (layout.opcodes) fields.add("opcodes", row.spaced_bytes());
    const auto entry =
        layout.source && code.image != nullptr ? code.image->line_at(address) : std::nullopt;
    const symbols::SourceLine source = entry ? entry->source : symbols::SourceLine{};
    if (lines.empty() || lines.back().first != source) lines.emplace_back(source, List());
    lines.back().second.add(fields.add("inst", row.text));
    address += row.bytes.size();
  }
  // Code without any line is a plain list in every mode.
  if (lines.size() == 1 && lines[0].first.file == nullptr) return {{"asm_insns", lines[0].second}};
  List list;
  for (const auto& [source, instructions] : lines) {
    list.add("src_and_asm_line",
             describe_source(mi.shell(), source).add("line_asm_insn", instructions));
  }
  return {{"asm_insns", list}};
}

}  // namespace

std::vector<Command> disassembly_commands() { return {{"data-disassemble", disassemble}}; }

}  // namespace wavestep::mi
