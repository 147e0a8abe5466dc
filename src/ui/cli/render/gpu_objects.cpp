#include "ui/cli/render/gpu_objects.h"

#include "support/format.h"
#include "support/text.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using target::Dispatch;

std::string sizes(const Dispatch& dispatch, const target::Dim3& size) {
  Cells parts;
  for (unsigned axis = 0; axis < dispatch.dimensions; ++axis)
    parts.push_back(std::to_string(size.at(axis)));
  return strfmt("[{}]", join(parts, ","));
}

std::string fence_of(const Dispatch& dispatch) {
  Cells parts;
  if (dispatch.barrier) parts.emplace_back("B");
  for (const auto& [letter, scope] : {std::pair{'A', dispatch.acquire}, {'R', dispatch.release}}) {
    if (scope != Dispatch::Scope::None)
      parts.push_back({letter, scope == Dispatch::Scope::Agent ? 'a' : 's'});
  }
  return join(parts, "|");
}

}  // namespace

Cells cells_of(const target::Agent& agent) {
  return {"A",
          target_id(agent),
          agent.architecture,
          agent.name,
          std::to_string(agent.execution_units),
          std::to_string(agent.max_waves),
          agent.pci_location};
}

Cells cells_of(const target::Queue& queue) {
  const bool is_hsa = queue.type == target::Queue::Type::Hsa;
  return {target_id(queue),
          is_hsa ? "HSA" : "DMA",
          is_hsa ? std::to_string(queue.read_index) : "",
          is_hsa ? std::to_string(queue.write_index) : "",
          std::to_string(queue.ring_size),
          strfmt("{:#018x}", queue.ring_address)};
}

Cells cells_of(const Dispatch& dispatch, bool is_full) {
  Cells cells{target_id(dispatch), sizes(dispatch, dispatch.grid),
              sizes(dispatch, dispatch.workgroup), fence_of(dispatch)};
  if (is_full) {
    cells.insert(
        cells.end(),
        {strfmt("Shared({}), Private({})", dispatch.local_size, dispatch.private_size),
         strfmt("{:#018x}", dispatch.descriptor_address),
         strfmt("{:#018x}", dispatch.arguments_address),
         dispatch.completion_signal == 0 ? "(nil)"
                                         : strfmt("{:#018x}", dispatch.completion_signal)});
  }
  return cells;
}

}  // namespace wavestep::cli
