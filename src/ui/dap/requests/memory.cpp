// Memory as bytes and as instructions.

#include <deque>
#include <set>

#include "ui/cli/render/instructions.h"
#include "ui/dap/base64.h"
#include "ui/dap/memory_reference.h"
#include "ui/dap/requests/requests.h"

namespace wavestep::dap {
namespace {

constexpr int kMostBytes = 1 << 22;
constexpr uint64_t kPageSize = 4096;

/// The memory that a request is about.
class Window {
 public:
  Window(Session& session, const Arguments& arguments)
      : process_(session.debugger().process()),
        reference_(MemoryReference::parse(arguments.text("memoryReference"))) {
    reference_.address.offset += arguments.integer("offset", 0);
    if (reference_.address.space == AddressSpace::Global) return;
    owner_ = session.thread(reference_.thread);
    if (session.debugger().control().is_running(*owner_)) throw NotStopped();
    if (!owner_->is_wave() || reference_.lane >= owner_->wave.lane_count)
      fail("Thread {} has no lane {}.", reference_.thread, reference_.lane);
  }

  Address start() const { return reference_.address; }

  Bytes read(uint64_t distance, size_t size) const {
    Bytes bytes(size);
    const Address at = start() + distance;
    bytes.resize(owner_ ? process_.read_memory(*owner_, reference_.lane, at, bytes)
                        : process_.read_global(at.offset, bytes));
    return bytes;
  }

  size_t write(ByteView bytes) const {
    return owner_ ? process_.write_memory(*owner_, reference_.lane, start(), bytes)
                  : process_.write_global(start().offset, bytes);
  }

 private:
  engine::Process& process_;
  MemoryReference reference_;
  std::optional<engine::KnownThread> owner_;
};

Json read_memory(Session& session, const Arguments& arguments) {
  const Window window(session, arguments);
  const uint64_t count = arguments.natural("count");
  if (count > kMostBytes) fail("At most {} bytes can be read at once.", kMostBytes);
  const Bytes bytes = window.read(0, count);
  uint64_t end = bytes.size();
  while (end < count && window.read(end, 1).empty())
    end += kPageSize - (window.start().offset + end) % kPageSize;
  return {{"address", strfmt("{:#x}", window.start().offset)},
          {"data", to_base64(bytes)},
          {"unreadableBytes", std::min(end, count) - bytes.size()}};
}

Json write_memory(Session& session, const Arguments& arguments) {
  const Window window(session, arguments);
  const Bytes bytes = from_base64(arguments.text("data"));
  const bool allows_part = arguments.flag("allowPartial");
  const Bytes before = window.read(0, bytes.size());
  if (!allows_part && before.size() < bytes.size()) fail_to_access(window.start() + before.size());
  const size_t written = window.write(bytes);
  if (written < bytes.size() && (!allows_part || written == 0)) {
    window.write(ByteView(before).first(written));
    fail_to_access(window.start() + written);
  }
  session.values_changed();
  return {{"offset", arguments.integer("offset", 0)}, {"bytesWritten", written}};
}

/// Instructions on both sides of an address. Where there are none, fillers keep the count right.
class Disassembly {
 public:
  Disassembly(Session& session, uint64_t origin)
      : session_(session),
        image_(session.debugger().program().image_at(origin)),
        printer_(session.shell(), image_, {}),
        filler_size_(image_ != nullptr && image_->is_gpu() ? 4 : 1) {}

  uint64_t after(uint64_t address) const {
    const auto row = decode(address);
    return address + (row ? row->bytes.size() : filler_size_);
  }

  /// The addresses of the `count` instructions before `end`, in order. Instructions vary in length,
  /// so each function is decoded from its start.
  std::deque<uint64_t> before(uint64_t end, size_t count) {
    std::deque<uint64_t> found;
    while (found.size() < count) {
      const symbols::ElfSymbol* symbol = image_ != nullptr ? image_->symbol_at(end - 1) : nullptr;
      std::vector<uint64_t> starts;
      if (symbol != nullptr && end - image_->bias - symbol->address <= kLongestFunction) {
        for (uint64_t at = symbol->address + image_->bias; at < end; at = after(at))
          starts.push_back(at);
      } else {
        starts.push_back(end - filler_size_);
        unaligned_.insert(starts.back());
      }
      found.insert(found.begin(), starts.begin(), starts.end());
      end = found.front();
    }
    found.erase(found.begin(), found.end() - static_cast<ptrdiff_t>(count));
    return found;
  }

  Json describe(uint64_t address) const {
    Json item = {{"address", strfmt("{:#018x}", address)}};
    const auto row = unaligned_.contains(address) ? std::nullopt : decode(address);
    if (!row) {
      item.update({{"instruction", "??"}, {"presentationHint", "invalid"}});
      return item;
    }
    item.update({{"instruction", row->text}, {"instructionBytes", row->spaced_bytes()}});
    if (!row->symbol.empty()) item["symbol"] = row->symbol;
    const auto line = image_ != nullptr ? image_->line_at(address) : std::nullopt;
    if (!line || line->source.line == 0) return item;
    if (Json source = session_.client().describe(session_.shell(), line->source.file);
        !source.is_null()) {
      item["location"] = std::move(source);
      item["line"] = session_.client().clients_line(line->source.line);
    }
    return item;
  }

 private:
  static constexpr uint64_t kLongestFunction = 1 << 20;

  std::optional<cli::InstructionPrinter::Row> decode(uint64_t address) const {
    try {
      return printer_.decode(address);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Session& session_;
  const engine::Image* image_;
  cli::InstructionPrinter printer_;
  uint64_t filler_size_;
  std::set<uint64_t> unaligned_;  ///< Nothing says that an instruction begins at these.
};

Json disassemble(Session& session, const Arguments& arguments) {
  const uint64_t origin = MemoryReference::parse(arguments.text("memoryReference")).address.offset +
                          arguments.integer("offset", 0);
  const int64_t skipped = arguments.integer("instructionOffset", 0);
  const int count = arguments.natural("instructionCount");
  if (count > kMostItems || skipped > kMostItems || skipped < -kMostItems)
    fail("Disassembly reaches at most {} instructions.", kMostItems);

  Disassembly code(session, origin);
  std::deque<uint64_t> addresses = code.before(origin, std::max<int64_t>(-skipped, 0));
  uint64_t next = origin;
  for (int64_t i = 0; i < skipped; ++i) next = code.after(next);
  for (; std::ssize(addresses) < count; next = code.after(next)) addresses.push_back(next);

  Json instructions = Json::array();
  for (int i = 0; i < count; ++i) instructions.push_back(code.describe(addresses[i]));
  return {{"instructions", std::move(instructions)}};
}

}  // namespace

std::vector<Handler> memory_requests() {
  return {{"readMemory", read_memory}, {"writeMemory", write_memory}, {"disassemble", disassemble}};
}

}  // namespace wavestep::dap
