#include "ui/cli/render/target_ids.h"

#include <utility>

#include "engine/inspect/wave_variables.h"
#include "support/text.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

std::string wave_numbers(const target::Wave& wave) {
  return strfmt("{}:{}:{}:{}", number_of(wave.agent), number_of(wave.queue),
                wave.is_stray() ? "?" : std::to_string(number_of(wave.dispatch)),
                number_of(wave.id));
}

/// "f" for "ns::C<a::b>::f<int>".
std::string bare_name(std::string_view name) {
  std::string bare;
  int nesting = 0;
  for (const char letter : name) {
    if (letter == '<') ++nesting;
    if (nesting == 0) bare += letter;
    if (nesting == 0 && letter == ':') bare.clear();
    if (letter == '>') --nesting;
  }
  return bare;
}

}  // namespace

std::string target_id(const target::Agent& agent) {
  return strfmt("AMDGPU Agent (GPUID {})", agent.driver_id);
}

std::string target_id(const target::Queue& queue) {
  return strfmt("AMDGPU Queue {}:{} (QID {})", number_of(queue.agent), number_of(queue.id),
                queue.driver_id);
}

std::string target_id(const target::Dispatch& dispatch) {
  return strfmt("AMDGPU Dispatch {}:{}:{} (PKID {})", number_of(dispatch.agent),
                number_of(dispatch.queue), number_of(dispatch.id), dispatch.packet_index);
}

std::string target_id(const engine::KnownThread& thread) {
  if (thread.is_wave()) {
    return strfmt("AMDGPU Wave {} {}", wave_numbers(thread.wave),
                  engine::dispatch_position(thread.wave));
  }
  if (thread.thread_pointer == 0) return strfmt("process {}", thread.host_id);
  return strfmt("Thread {:#x} (LWP {})", thread.thread_pointer, thread.host_id);
}

std::string lane_id(engine::Process& process, const target::Wave& wave, unsigned lane) {
  if (wave.is_stray()) return strfmt("AMDGPU Lane {}/{} (?,?,?)[?,?,?]", wave_numbers(wave), lane);
  const auto& [x, y, z] = wave.workgroup;
  return strfmt("AMDGPU Lane {}/{} ({},{},{}){}", wave_numbers(wave), lane, x, y, z,
                engine::work_item_position(process.geometry_of(wave).position_of(lane)));
}

std::string shortened_kernel_name(std::string_view kernel) {
  constexpr size_t kLongest = 16;
  std::string name = bare_name(kernel);
  if (name.size() <= kLongest) return name;
  uint32_t hash = 0;
  for (const unsigned char letter : name) hash = hash * 67 + letter - 113;
  return strfmt("{}-{:04x}", name.substr(0, 11), (hash >> 16) ^ (hash & 0xffff));
}

std::string thread_name(engine::Process& process, const engine::Thread& thread) {
  if (!thread.is_wave()) return printable(process.host().thread_name(thread.host_id));
  const uint64_t entry = process.dispatch_of(thread.wave).entry_address;
  const engine::Image* image = process.program().image_at(entry);
  const symbols::ElfSymbol* symbol = image != nullptr ? image->symbol_at(entry) : nullptr;
  if (symbol == nullptr) return {};
  return shortened_kernel_name(symbols::demangle_without_parameters(symbol->linkage_name));
}

const std::string& ThreadNames::of(const engine::Thread& thread) {
  if (std::exchange(dispatch_, thread.wave.dispatch) != thread.wave.dispatch || !thread.is_wave() ||
      thread.wave.is_stray()) {
    name_ = thread_name(process_, thread);
  }
  return name_;
}

std::string thread_title(engine::Process& process, const engine::KnownThread& thread) {
  const std::string name = thread_name(process, thread);
  return name.empty() ? strfmt("Thread {}", thread.number)
                      : strfmt("Thread {} \"{}\"", thread.number, name);
}

std::string architecture_of(engine::Process& process, const engine::Thread& thread) {
  return thread.is_wave() ? "amdgcn:" + process.agent_of(thread.wave).architecture
                          : kHostArchitecture;
}

std::string focus_description(engine::Process& process, const engine::KnownThread& thread) {
  if (!thread.is_wave() || !process.is_alive(thread))
    return strfmt("{} ({})", thread.number, target_id(thread));
  return strfmt("{}, lane {} ({})", thread.number, thread.lane,
                lane_id(process, thread.wave, thread.lane));
}

}  // namespace wavestep::cli
