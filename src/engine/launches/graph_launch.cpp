#include "engine/launches/graph_launch.h"

#include <algorithm>
#include <functional>
#include <iterator>

namespace wavestep::engine {
namespace {

using Packet = wire::Step::Packet;

std::string_view kernel_of(const Program& program, const Packet& packet) {
  constexpr std::string_view kSuffix = ".kd";
  const uint64_t descriptor = packet.contents.kernel_object;
  const Image* const image = program.image_at(descriptor);
  const symbols::ElfSymbol* const symbol =
      image != nullptr ? image->symbol_at(descriptor) : nullptr;
  if (symbol == nullptr || !symbol->linkage_name.ends_with(kSuffix)) return {};
  return symbol->linkage_name.substr(0, symbol->linkage_name.size() - kSuffix.size());
}

bool has_type(const hsa_kernel_dispatch_packet_t& packet, hsa_packet_type_t type) {
  return static_cast<uint8_t>(packet.header) == type;
}

bool has_shape(const wire::NodeParameters& node, const hsa_kernel_dispatch_packet_t& packet) {
  const std::array<uint32_t, 3> threads{packet.workgroup_size_x, packet.workgroup_size_y,
                                        packet.workgroup_size_z};
  const std::array<uint32_t, 3> grid{packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  return node.threads == threads && std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
           return node.blocks[axis] * threads[axis] == grid[axis];
         });
}

/// Keeps those that pass, unless none does: then the test has shown nothing.
void narrow(NodeNumbers& nodes, auto passes) {
  if (nodes.size() > 1 && std::ranges::any_of(nodes, passes))
    std::erase_if(nodes, std::not_fn(passes));
}

}  // namespace

GraphLaunch::GraphLaunch(const HipLog& log, const wire::Call& call,
                         std::shared_ptr<const Graph> graph)
    : log_(log),
      call_(call),
      graph_(std::move(graph)),
      met_(graph_->size() + 1),
      is_released_(graph_->size() + 1),
      is_submitted_(graph_->size() + 1),
      foretold_(graph_->submission_order()) {
  std::ranges::reverse(foretold_);
  for (const NodeNumber node : graph_->sorted()) {
    if (!(*graph_)[node].before.empty()) break;
    if ((*graph_)[node].launches_kernel()) {
      ready_.insert(node);
    } else {
      release(node);
    }
  }
  catch_up(call);
}

void GraphLaunch::catch_up(const wire::Call& call) {
  call_ = call;
  const auto news = log_.steps_of(call, steps_.empty() ? 0 : steps_.back().number);
  has_lost_track_ |= !news;
  for (size_t i = 0; news && i < news->size(); ++i) {
    Step step{(*news)[i]};
    if (!step.is_transfer && !step.packet.is_copied && !copy_from_queue(step.packet)) return;
    // The header alone does not tell a dispatch, for the GPU wipes it.
    const std::string_view kernel = kernel_of(log_.program(), step.packet);
    const bool is_dispatch =
        !kernel.empty() || has_type(step.packet.contents, HSA_PACKET_TYPE_KERNEL_DISPATCH);
    if (kernel.starts_with("__amd_rocclr_")) {
      step.runtime_kernel = kernel;
    } else if (is_dispatch && !has_lost_track_) {
      step.candidates = match(step.packet, kernel);
      has_lost_track_ = step.candidates.empty();
    }
    if (!step.is_transfer) by_packet_[{step.packet.queue, step.packet.index}] = steps_.size();
    steps_.push_back(std::move(step));
  }
}

// The GPU may run a packet before the shim has copied it. False if HIP has not written it yet.
bool GraphLaunch::copy_from_queue(Packet& packet) const {
  using Contents = hsa_kernel_dispatch_packet_t;
  for (const wire::Queue& queue : log_.queues()) {
    if (queue.address == 0 || queue.id != packet.queue || queue.packets == 0) continue;
    const uint64_t read_index = log_.read_index(queue);
    const auto contents =
        log_.read<Contents>(queue.ring + packet.index % queue.packets * sizeof(Contents));
    if (!contents || packet.index >= read_index + queue.packets) return false;
    if (has_type(*contents, HSA_PACKET_TYPE_INVALID) && packet.index >= read_index) return false;
    packet.contents = *contents;
    packet.first_arguments = log_.read<decltype(packet.first_arguments)>(
                                     reinterpret_cast<uintptr_t>(contents->kernarg_address))
                                 .value_or(packet.first_arguments);
    return true;
  }
  return false;
}

uint64_t GraphLaunch::hash_in_queue(const Packet& packet, const GraphNode& node) const {
  uint64_t size = 0;
  for (const auto [offset, length] : node.kernel->arguments) {
    size = std::max(size, uint64_t{offset} + length);
  }
  const auto segment = log_.read_array<std::byte>(
      reinterpret_cast<uintptr_t>(packet.contents.kernarg_address), size);
  return segment.empty() ? 0 : wire::Hash().add(segment.data(), node.kernel->arguments).value();
}

NodeNumbers GraphLaunch::match(const Packet& packet, std::string_view kernel) {
  const Graph& graph = *graph_;
  // A node whose parameters are not known may be anything.
  NodeNumbers nodes;
  std::ranges::copy_if(ready_, std::back_inserter(nodes), [&](NodeNumber node) {
    return graph[node].kernel == nullptr || graph[node].kernel->linkage_name == kernel;
  });
  narrow(nodes, [&](NodeNumber node) {
    return graph[node].kernel == nullptr || has_shape(graph[node].parameters, packet.contents);
  });
  narrow(nodes, [&](NodeNumber node) {
    const uint64_t expected = graph[node].parameters.argument_hash;
    if (expected == 0 || graph[node].kernel == nullptr) return true;
    const uint64_t found =
        packet.is_copied ? packet.argument_hash : hash_in_queue(packet, graph[node]);
    return found == 0 || found == expected;
  });

  follow_order(nodes);
  // After a doubt each candidate counts both as submitted and as still to come.
  if (nodes.size() == 1) ready_.erase(nodes.front());
  for (const NodeNumber node : nodes) release(node);
  return nodes;
}

void GraphLaunch::follow_order(NodeNumbers& candidates) {
  const auto next = std::find_if(foretold_.rbegin(), foretold_.rend(), [&](NodeNumber node) {
    return (*graph_)[node].launches_kernel();
  });
  if (next == foretold_.rend() || !std::ranges::binary_search(candidates, *next)) {
    return foretold_.clear();
  }
  candidates = {*next};
  while (!is_submitted_[candidates.front()]) {
    is_submitted_[foretold_.back()] = true;
    foretold_.pop_back();
  }
}

void GraphLaunch::release(NodeNumber submitted) {
  if (is_released_[submitted]) return;
  for (NodeNumbers released{submitted}; !released.empty();) {
    const NodeNumber node = released.back();
    released.pop_back();
    is_released_[node] = true;
    for (const NodeNumber next : (*graph_)[node].after) {
      if (++met_[next] != (*graph_)[next].before.size()) continue;
      if ((*graph_)[next].launches_kernel()) {
        ready_.insert(next);
      } else {
        released.push_back(next);
      }
    }
  }
}

NodeNumbers GraphLaunch::candidates_for(uint64_t queue, uint64_t packet) const {
  const auto found = by_packet_.find({queue, packet});
  return found != by_packet_.end() ? steps_[found->second].candidates : NodeNumbers();
}

}  // namespace wavestep::engine
