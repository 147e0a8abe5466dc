#include "vgpu/check/order/sites.h"

#include <algorithm>

#include "vgpu/check/order/polling.h"
#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {
namespace {

bool mentions_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
}

bool is_sum(std::string_view name) { return mentions_any(name, {"add", "sub", "inc", "dec"}); }

bool leads_to_update(const CodeCache& code, uint64_t pc) {
  constexpr unsigned kLongestTest = 24;
  for (unsigned count = 0; count < kLongestTest; ++count) {
    const std::optional<Instruction> in = code.decode_at(pc);
    if (!in || in->operation == nullptr ||
        mentions_any(in->operation->name, {"s_endpgm", "s_barrier"}))
      break;
    if (in->operation->movement.direction == Direction::Atomic) return !is_sum(in->operation->name);
    pc = in->next_address();
  }
  return false;
}

std::vector<uint64_t> path_to(const Site& site) {
  std::vector<uint64_t> path(site.return_addresses.rbegin(), site.return_addresses.rend());
  path.push_back(site.pc);
  return path;
}

}  // namespace

bool Site::precedes(const Site& other) const { return path_to(*this) < path_to(other); }

Site& Sites::Cursor::examined(uint32_t number) {
  if (number >= examined_.size()) examined_.resize(number + 1);
  if (examined_[number] == nullptr) {
    Site& site = sites_[number];
    std::call_once(site.is_examined, [&] { sites_.examine(site); });
    examined_[number] = &site;
  }
  return *examined_[number];
}

Site& Sites::operator[](uint32_t number) {
  const std::lock_guard lock(mutex_);
  return sites_[number - 1];
}

Site& Sites::intern(uint64_t key, uint64_t pc, const WaveState& wave) {
  // Past this many, a new site keeps only its own frame.
  constexpr size_t kMostWithCalls = 1 << 18;
  const std::lock_guard lock(mutex_);
  const bool keeps_calls = sites_.size() < kMostWithCalls || by_key_.contains(key);
  Site*& site = by_key_[keeps_calls ? key : pc];
  if (site != nullptr) return *site;
  site = &sites_.emplace_back();
  site->number = sites_.size();
  site->pc = pc;
  for (const Call& call : keeps_calls ? innermost_calls(wave) : std::span<const Call>()) {
    site->return_addresses.insert(site->return_addresses.begin(), call.return_address);
  }
  return *site;
}

void Sites::examine(Site& site) {
  using Atomicity = findings::AccessSource::Atomicity;
  const findings::AccessSource source = facts_.source_of_access(site.pc, site.return_addresses);
  const std::optional<Instruction> in = machine_.code.decode_at(site.pc);
  const std::string_view name = in && in->operation != nullptr ? in->operation->name : "";
  site.nature = {.has_source = source.is_known,
                 .is_exchange = mentions_any(name, {"swap", "cmpst", "xchg"}) &&
                                source.atomicity != Atomicity::Arithmetic,
                 .leads_to_update = leads_to_update(machine_.code, site.pc),
                 .is_sum = is_sum(name)};
  const bool is_store = !name.empty() && in->operation->movement.direction == Direction::Store;
  if (source.atomicity != Atomicity::None || (is_store && source.is_near_exchange) ||
      is_poll(machine_.code, site.pc)) {
    site.synchronises = true;
  }
}

}  // namespace wavestep::vgpu
