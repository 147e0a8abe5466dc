#include "engine/launches/launches.h"

#include <algorithm>

#include "engine/launches/origins.h"
#include "engine/launches/places.h"
#include "engine/launches/regions.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

std::optional<HipCall> with_site(const HipLog& log, const std::optional<wire::Call>& call) {
  const std::optional<HipLog::Site> site = call ? log.site(call->site) : std::nullopt;
  if (!site) return std::nullopt;
  return HipCall{*call, site->function, site->return_addresses.front()};
}

}  // namespace

std::optional<HipCall> call_in_progress(Process& process, pid_t thread) {
  const HipLog& log = process.origins().log();
  const std::optional<wire::Call> call = log.last_call_of(thread);
  return call && !call->has_returned ? with_site(log, call) : std::nullopt;
}

std::optional<HipCall> call_behind(Process& process, const target::TransferStop& transfer) {
  const HipLog& log = process.origins().log();
  const std::optional<wire::Call> writer =
      transfer.dispatch ? process.origins().of(*transfer.dispatch).call : std::nullopt;
  const auto for_host = [&](uint64_t address) { return process.gpu().host_address_of(address); };
  // The HSA runtime may do a transfer with a kernel too, on a queue of its own.
  return with_site(log, writer ? writer : log.mover_of(for_host(transfer.address), for_host));
}

std::optional<HipCall> call_behind(Process& process, const target::PastTransfer& transfer) {
  const HipLog& log = process.origins().log();
  const std::vector<wire::Call> calls = log.movers_of(transfer.to, transfer.from);
  const bool is_clear =
      !calls.empty() &&
      std::ranges::count(calls, calls[0].site, &wire::Call::site) == std::ssize(calls);
  return is_clear ? with_site(log, calls.back()) : std::nullopt;
}

std::string describe_call(Process& process, const HipCall& call) {
  return describe_site(process.origins().log(), call.site);
}

std::optional<std::string> describe_graph_node(Process& process, const target::Wave& wave) {
  const std::optional<target::Dispatch> dispatch = process.gpu().find_dispatch(wave.dispatch);
  if (!dispatch) return std::nullopt;
  const auto text = describe_graph_node(process.origins().log(), process.origins().of(*dispatch));
  return text ? std::optional(*text + ".") : std::nullopt;
}

std::optional<std::string> explain_host_fault(Process& process, uint64_t address) {
  const HipLog& log = process.origins().log();
  const std::optional<Region> region = nearest_region(log, address);
  if (!region || !region->range.contains(address)) return std::nullopt;
  const auto host_can_read = [&](const HostMapping& mapping) {
    return mapping.range.contains(address) && mapping.is_readable;
  };
  if (std::ranges::any_of(process.host().mappings(), host_can_read)) return std::nullopt;

  const uint64_t offset = address - region->range.begin;
  if (region->is_freed()) {
    return strfmt("Address {:#x} is at offset {} in {}. Freed by {}.", address, offset,
                  region->title(), describe_site(log, region->allocation.freed_at));
  }
  constexpr const char* kReason = "The host cannot reach GPU memory without a large BAR";
  if (!region->variable.empty()) {
    return strfmt(
        "Address {:#x} is {}the device variable `{}'. {}: use hipMemcpyToSymbol and "
        "hipMemcpyFromSymbol, or make it __managed__.",
        address, offset == 0 ? "" : strfmt("at offset {} in ", offset), region->variable, kReason);
  }
  if (!region->allocation.is_device_only) return std::nullopt;
  return strfmt(
      "Address {:#x} is at offset {} in {}, from {}. {}: use hipMemcpy, or allocate it "
      "with hipMallocManaged.",
      address, offset, region->title(), describe_site(log, region->allocation.site), kReason);
}

}  // namespace wavestep::engine
