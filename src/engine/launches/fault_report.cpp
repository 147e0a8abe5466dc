#include "engine/launches/fault_report.h"

#include <algorithm>
#include <bit>
#include <csignal>

#include "engine/launches/places.h"
#include "engine/launches/regions.h"
#include "engine/process/wave_geometry.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

using Reason = target::WaveStopReason;
using Lines = std::vector<std::string>;

std::string describe_causes(unsigned causes) {
  constexpr std::array kNames{
      "invalid operation", "denormal operand", "division by zero",        "overflow",
      "underflow",         "inexact result",   "integer division by zero"};
  std::vector<std::string_view> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if ((causes >> bit & 1) != 0) names.emplace_back(kNames[bit]);
  }
  return names.empty() ? "" : strfmt(" ({})", join(names, ", "));
}

bool is_bad_jump(const Fault& fault) { return fault.stop.fault_address == fault.pc; }

std::string describe_access(const Fault& fault) {
  const target::WaveStop& stop = fault.stop;
  if (is_bad_jump(fault)) return strfmt("Invalid jump to address {:#x}", fault.pc);
  const char* const access = stop.fault_is_write ? "write to" : "read from";
  if (stop.fault_is_private_overrun) return strfmt("Invalid {} private memory", access);
  if (!stop.fault_address) {
    return stop.culprit ? strfmt("Invalid {} memory", access) : "Invalid memory access";
  }
  return strfmt("Invalid {} {}address {:#x}", access, stop.fault_is_read_only ? "read-only " : "",
                *stop.fault_address);
}

std::string describe_event(const Fault& fault, std::span<const Place> places) {
  switch (fault.stop.reason) {
    case Reason::MemoryFault:
    case Reason::ApertureViolation: return describe_access(fault);
    case Reason::IllegalInstruction: return "Illegal instruction";
    case Reason::UnimplementedInstruction: return "Unimplemented instruction";
    case Reason::ArithmeticException:
      return "Arithmetic exception" + describe_causes(fault.stop.arithmetic_causes);
    case Reason::Abort:
      return std::ranges::find(places, "__assert_fail", &Place::function) != places.end()
                 ? "Failed assertion"
                 : "Abort";
    case Reason::DebugTrap: return "Debug trap";
    default: return "Trap";
  }
}

std::string describe_work_item(const Fault& fault) {
  std::string block = "block " + describe_triple(fault.wave.workgroup);
  if (fault.lanes() == 0) return block;
  const unsigned lane = std::countr_zero(fault.lanes());
  const int others = std::popcount(fault.lanes()) - 1;
  if (fault.stop.is_late && fault.stop.fault_lanes == 0 && others != 0) {
    return strfmt("{}, in some of the {} active lanes of wave {}", block, others + 1,
                  fault.wave.index_in_workgroup);
  }
  return strfmt("{}, thread {}, lane {}{}", block,
                describe_triple(WaveGeometry(fault.wave, fault.dispatch).position_of(lane)), lane,
                others == 0 ? "" : strfmt(" (and {} more of its wave)", others));
}

/// Nothing unless the address is in memory that only the host has.
std::optional<HostMapping> host_memory_at(const Fault& fault, uint64_t address) {
  for (const HostMapping& mapping : fault.host_mappings) {
    if (mapping.range.contains(address) && mapping.is_readable && !mapping.is_shared)
      return mapping;
  }
  return std::nullopt;
}

std::string describe_host_memory(const Program& program, const HostMapping& mapping,
                                 uint64_t address) {
  const auto symbol = program.symbol_at(address);
  const std::string memory = symbol                      ? strfmt("the host's `{}'", symbol->name)
                             : mapping.name == "[stack]" ? "the host's stack"
                             : mapping.name == "[heap]"  ? "the host's heap"
                                                         : "host memory";
  return strfmt("The address is in {}, which the GPU can reach only after hipHostRegister.",
                memory);
}

/// The words of the kernel's arguments, of which some are pointers.
std::vector<uint64_t> argument_words(const HipLog& log, const target::Dispatch& dispatch) {
  const Image* const image = log.program().image_at(dispatch.entry_address);
  const symbols::Kernel* const kernel =
      image != nullptr ? image->module->kernel_at(dispatch.entry_address - image->bias) : nullptr;
  if (kernel == nullptr) return {};
  uint64_t size = 0;
  for (const symbols::KernelArgument& argument : kernel->arguments) {
    if (!argument.is_hidden()) size = std::max<uint64_t>(size, argument.offset + argument.size);
  }
  return log.read_array<uint64_t>(dispatch.arguments_address, size / sizeof(uint64_t));
}

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Lines explain_address(const HipLog& log, const Fault& fault) {
  constexpr uint64_t kNullPages = 1 << 20;
  if (fault.stop.fault_is_private_overrun && !fault.wave.is_stray()) {
    return {
        strfmt("The work-item has {} bytes of it: its stack has overflowed, or an index into a "
               "local array is out of range.",
               fault.dispatch.private_size)};
  }
  if (!fault.stop.fault_address) return {};
  const uint64_t address = *fault.stop.fault_address;
  if (address == 0) return {"The address is a null pointer."};
  if (address < kNullPages) return {strfmt("The address is a null pointer plus {}.", address)};
  if (is_bad_jump(fault)) return {};

  const std::optional<Region> nearest = nearest_region(log, address);
  if (nearest && nearest->range.contains(address)) {
    return describe_region(log, *nearest, address, "The address is");
  }
  Lines lines;
  const std::vector<uint64_t> arguments = argument_words(log, fault.dispatch);
  if (const std::optional<HostMapping> memory = host_memory_at(fault, address)) {
    lines.push_back(describe_host_memory(log.program(), *memory, address));
    const auto is_there = [&](uint64_t word) { return memory->range.contains(word); };
    if (std::ranges::any_of(arguments, is_there)) return lines;
  }
  if (nearest) append(lines, describe_region(log, *nearest, address, "The address is"));
  // A wild index carries an access past its neighbours, so the nearest may have no part in it.
  if (const std::optional<Region> given = nearest_region(log, address, arguments);
      given && nearest && given->range != nearest->range) {
    append(lines, describe_region(log, *given, address, "Among what the kernel was passed, it is"));
  }
  return lines;
}

}  // namespace

LaneMask Fault::lanes() const {
  const LaneMask lanes = stop.fault_lanes != 0 ? stop.fault_lanes : active_lanes;
  // A function turns on every lane to save registers, which is where a stack tends to overflow.
  return (lanes & calling_lanes) != 0 ? lanes & calling_lanes : lanes;
}

int signal_for(Reason reason) {
  switch (reason) {
    case Reason::MemoryFault: return SIGSEGV;
    case Reason::ApertureViolation: return SIGBUS;
    case Reason::IllegalInstruction:
    case Reason::UnimplementedInstruction: return SIGILL;
    case Reason::ArithmeticException: return SIGFPE;
    case Reason::Abort: return SIGABRT;
    default: return SIGTRAP;
  }
}

Lines report_fault(Origins& origins, const Fault& fault) {
  constexpr uint64_t kShortestInstruction = 4;
  const HipLog& log = origins.log();
  const bool is_past_it = fault.stop.reason == Reason::DebugTrap || fault.stop.is_late;
  const std::vector<Place> places =
      places_of(log.program(), fault.return_addresses,
                fault.stop.culprit.value_or(fault.pc - (is_past_it ? kShortestInstruction : 0)));

  Lines lines{strfmt("{} {}.", describe_event(fault, places), describe_users_place(places))};
  if (!fault.wave.is_stray()) {
    lines.push_back(strfmt("In kernel {}, {}.",
                           function_name(log.program(), fault.dispatch.entry_address),
                           describe_work_item(fault)));
  }
  if (fault.stop.reason == Reason::UnimplementedInstruction) {
    lines.push_back(strfmt("The virtual GPU does not implement this instruction: {}",
                           fault.instruction.empty() ? "<unknown>" : trim(fault.instruction)));
  }
  append(lines, explain_address(log, fault));

  const Origin& origin = origins.of(fault.dispatch);
  if (origin.call)
    lines.push_back(strfmt("Launched by {}.", describe_site(log, origin.call->site)));
  if (const auto node = describe_graph_node(log, origin)) lines.push_back(*node + ".");
  return lines;
}

}  // namespace wavestep::engine
