#include <charconv>

#include "engine/inspect/registers.h"
#include "support/text.h"
#include "ui/mi/commands/commands.h"

namespace wavestep::mi {
namespace {

using engine::Register;

constexpr uint64_t kMostBytes = 16 << 20;
constexpr uint64_t kPageSize = 4096;

values::PrintOptions options_with(Interpreter& mi, char format) {
  values::PrintOptions options = mi.shell().settings().print;
  options.format = format;
  options.pretty = false;
  return options;
}

Tuple evaluate_expression(Interpreter& mi, Request& request) {
  if (!request.has_more()) request.reject("Expected an expression.");
  const engine::View view = mi.debugger().view();
  const values::Value value = values::evaluate(request.take_rest(), view.context());
  // That style shows an unreadable value's error in place, and here it is the command's.
  if (const auto address = value.address(); address && value.type()->size() > 0) {
    std::byte first{};
    if (view.context().frame().read_memory(*address, {&first, 1}) == 0 &&
        value.type()->stripped()->kind != symbols::TypeKind::Function) {
      fail_to_access(*address);
    }
  }
  return {{"value", values::format_value(value, view.context(), options_with(mi, 0),
                                         values::Style::Listing)}};
}

Address take_address(Interpreter& mi, Request& request) {
  const int64_t offset = request.take_number_option("-o").value_or(0);
  return mi.shell().evaluate_address(request.take("an address")) + offset;
}

uint64_t take_size(Request& request, std::string_view what) {
  const int64_t size = request.take_number(what);
  if (size < 0 || std::cmp_greater(size, kMostBytes)) {
    request.reject(strfmt("Expected {} from 0 to {}.", what, kMostBytes));
  }
  return size;
}

std::string hex_of(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const std::byte byte : bytes) {
    hex +=
        {kDigits[std::to_integer<size_t>(byte) / 16], kDigits[std::to_integer<size_t>(byte) % 16]};
  }
  return hex;
}

/// One block for each part of the range that can be read.
Tuple read_memory_bytes(Interpreter& mi, Request& request) {
  const Address start = take_address(mi, request);
  Bytes bytes(take_size(request, "a count"));
  const engine::View view = mi.debugger().view();
  List blocks;
  for (uint64_t offset = 0; offset < bytes.size();) {
    const ByteSpan rest = std::span(bytes).subspan(offset);
    const size_t count = view.context().frame().read_memory(start + offset, rest);
    if (count > 0) {
      blocks.add(Tuple{{"begin", padded(start + offset)},
                       {"offset", padded({offset})},
                       {"end", padded(start + offset + count)},
                       {"contents", hex_of(rest.first(count))}});
    }
    offset += count;
    offset += kPageSize - (start.offset + offset) % kPageSize;
  }
  if (blocks.empty()) fail("Unable to read memory.");
  return {{"memory", blocks}};
}

/// The older command, which gives a table of words.
Tuple read_memory(Interpreter& mi, Request& request) {
  const Address start = take_address(mi, request);
  const std::string format = request.take("a format");
  const uint64_t size = take_size(request, "a word size");
  const uint64_t rows = take_size(request, "a number of rows");
  const uint64_t row_size = take_size(request, "a number of columns") * size;
  const std::string unprintable = request.has_more() ? request.take({}) : "";
  if (format.size() != 1 || !std::has_single_bit(size) || size > 8 || row_size == 0 ||
      rows * row_size > kMostBytes) {
    request.reject(strfmt("Expected a letter, a word size of 1, 2, 4 or 8, and at most {} bytes.",
                          kMostBytes));
  }
  const engine::View view = mi.debugger().view();
  Bytes bytes(rows * row_size);
  const size_t count = view.context().frame().read_memory(start, bytes);
  if (count == 0) fail("Unable to read memory.");

  using enum symbols::Builtin;
  constexpr std::array kWords = {SignedChar, Short, Int, Long};
  const bool is_real = format == "f" && size >= 4;
  const symbols::Type* type = symbols::builtin_type(is_real ? (size == 4 ? Float : Double)
                                                            : kWords.at(std::countr_zero(size)));
  const values::PrintOptions options = options_with(mi, format == "x" ? 'z' : format[0]);
  List memory;
  for (uint64_t row = 0; row < bytes.size(); row += row_size) {
    List words;
    std::string ascii;
    for (uint64_t at = row; at < row + row_size; at += size) {
      const ByteView word = std::span(bytes).subspan(at, size);
      words.add(at + size > count
                    ? "N/A"
                    : values::format_value(values::Value::of(type, {word.begin(), word.end()}),
                                           view.context(), options));
    }
    for (uint64_t at = row; at < row + row_size && !unprintable.empty(); ++at) {
      const auto letter = static_cast<char>(bytes[at]);
      ascii += at >= count ? 'X' : letter >= ' ' && letter <= '~' ? letter : unprintable[0];
    }
    Tuple fields{{"addr", padded(start + row)}, {"data", words}};
    if (!unprintable.empty()) fields.add("ascii", ascii);
    memory.add(fields);
  }
  return {{"addr", padded(start)},
          {"nr-bytes", count},
          {"total-bytes", bytes.size()},
          {"next-row", padded(start + row_size)},
          {"prev-row", padded(start + -row_size)},
          {"next-page", padded(start + bytes.size())},
          {"prev-page", padded(start + -bytes.size())},
          {"memory", memory}};
}

Tuple write(Interpreter& mi, Address start, ByteView bytes) {
  const size_t count = mi.debugger().view().context().frame().write_memory(start, bytes);
  if (count < bytes.size()) fail_to_access(start + count);
  mi.notifier().accept_writes();
  return {};
}

Tuple write_memory_bytes(Interpreter& mi, Request& request) {
  const Address start = take_address(mi, request);
  const std::string hex = request.take("the contents");
  Bytes pattern;
  for (const char* pair = hex.data(); pair < hex.data() + hex.size(); pair += 2) {
    uint8_t byte = 0;
    if (hex.size() % 2 != 0 || std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
      request.reject("The contents must be pairs of hexadecimal digits.");
    }
    pattern.push_back(std::byte{byte});
  }
  if (pattern.empty()) return {};
  Bytes bytes(request.has_more() ? take_size(request, "a count") : pattern.size());
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = pattern[at % pattern.size()];
  return write(mi, start, bytes);
}

Tuple write_memory(Interpreter& mi, Request& request) {
  const Address start = take_address(mi, request);
  request.take("a format");
  const uint64_t size = take_size(request, "a word size");
  const int64_t word = mi.shell().evaluate_integer(request.take("a value"));
  if (size > sizeof word) request.reject("A word has at most 8 bytes.");
  return write(mi, start, std::as_bytes(std::span(&word, 1)).first(size));
}

/// The selected thread's. A register's number is its place here.
std::vector<Register> registers_of(Interpreter& mi) {
  engine::Debugger& debugger = mi.debugger();
  if (!debugger.is_running()) fail("No registers.");
  return engine::registers_of(debugger.process(), debugger.focus().thread(),
                              debugger.store().types());
}

size_t take_register(Request& request, size_t count) {
  const int64_t number = request.take_number("a register");
  if (number < 0 || std::cmp_greater_equal(number, count)) fail("bad register number");
  return number;
}

/// Those named, or all.
std::vector<size_t> take_registers(Request& request, size_t count) {
  std::vector<size_t> numbers;
  while (request.has_more()) numbers.push_back(take_register(request, count));
  if (!numbers.empty()) return numbers;
  while (numbers.size() < count) numbers.push_back(numbers.size());
  return numbers;
}

std::string text_of(Interpreter& mi, const engine::View& view, const Register& shown, char format) {
  values::PrintOptions options = options_with(mi, format);
  options.repeats = values::kUnlimited;  // Front ends split a vector at its commas.
  return values::format_value(*view.context().find_dollar(shown.name), view.context(), options,
                              values::Style::Listing);
}

Tuple list_register_names(Interpreter& mi, Request& request) {
  const std::vector<Register> all = registers_of(mi);
  List names;
  for (const size_t number : take_registers(request, all.size())) names.add(all[number].name);
  return {{"register-names", names}};
}

Tuple list_register_values(Interpreter& mi, Request& request) {
  request.take_flag("--skip-unavailable");
  const std::string format = request.take("a format");
  if (format.size() != 1 || format.find_first_of("xotdurzN") != 0) {
    request.reject("The format must be one of x, o, t, d, u, r, z and N.");
  }
  const char letter = format == "N" ? '\0' : format == "r" ? 'z' : format[0];
  const engine::View view = mi.shell().frame_view("No registers.");
  const std::vector<Register> all = registers_of(mi);
  List list;
  for (const size_t number : take_registers(request, all.size())) {
    list.add(Tuple{{"number", number}, {"value", text_of(mi, view, all[number], letter)}});
  }
  return {{"register-values", list}};
}

Tuple list_changed_registers(Interpreter& mi, Request& request) {
  const engine::View view = mi.shell().frame_view("No registers.");
  const std::vector<Register> all = registers_of(mi);
  List changed;
  for (const size_t number : take_registers(request, all.size())) {
    const std::string now = text_of(mi, view, all[number], 'x');
    if (std::exchange(mi.last_registers()[all[number].name], now) != now) changed.add(number);
  }
  return {{"changed-registers", changed}};
}

Tuple write_register_values(Interpreter& mi, Request& request) {
  request.take("a format");
  const engine::View view = mi.shell().frame_view("No registers.");
  const std::vector<Register> all = registers_of(mi);
  while (request.has_more()) {
    const std::string& name = all[take_register(request, all.size())].name;
    values::evaluate(strfmt("${} = {}", name, request.take("a value")), view.context());
  }
  return {};
}

}  // namespace

std::vector<Command> data_commands() {
  return {
      {"data-evaluate-expression", evaluate_expression},
      {"data-read-memory-bytes", read_memory_bytes},
      {"data-read-memory", read_memory},
      {"data-write-memory-bytes", write_memory_bytes},
      {"data-write-memory", write_memory},
      {"data-list-register-names", list_register_names},
      {"data-list-register-values", list_register_values},
      {"data-list-changed-registers", list_changed_registers},
      {"data-write-register-values", write_register_values},
  };
}

}  // namespace wavestep::mi
