#include "engine/check/order_facts.h"

#include <algorithm>

#include "engine/check/access_source.h"
#include "engine/check/host_threads.h"
#include "engine/check/stream_order.h"
#include "engine/launches/regions.h"

namespace wavestep::engine {
namespace {

using findings::Submission;

struct LoggedSubmission final : Submission {
  StreamPosition position;
  std::shared_ptr<const Graph> graph;
  NodeNumbers kernels;   ///< The nodes that it may be. Empty for a copy or fill.
  bool is_copy = false;  ///< For certain, since a copy engine makes it.
};

const LoggedSubmission& logged(const Submission& submission) {
  return static_cast<const LoggedSubmission&>(submission);
}

/// Whether one of `later` is, or comes after, one of `earlier`.
bool may_follow(const Graph& graph, NodeNumbers later, const NodeNumbers& earlier) {
  std::vector<bool> is_seen(graph.size() + 1);
  // Breadth first, since the nodes that share memory are mostly close.
  for (size_t next = 0; next < later.size(); ++next) {
    if (std::ranges::binary_search(earlier, later[next])) return true;
    for (const NodeNumber node : graph[later[next]].before) {
      if (!is_seen[node]) later.push_back(node);
      is_seen[node] = true;
    }
  }
  return false;
}

/// All members are under the program's lock.
class Facts final : public findings::OrderFacts {
 public:
  explicit Facts(UntracedProgram& program) : program_(program) {}

  bool is_runtime_kernel(uint64_t entry) override {
    const auto is_known = [&] { return program_.with_log().program().image_at(entry) != nullptr; };
    const auto access = is_known() ? program_.with_log() : program_.with_gpu_code();
    const Image* const image = access.program().image_at(entry);
    return image != nullptr && image->belongs_to_runtime();
  }

  std::shared_ptr<const Submission> packet_submission(uint64_t ring, uint64_t packet) override {
    std::optional<wire::Call> call;
    {
      const auto access = program_.with_log();
      call = access.log().writer_of(ring, packet);
      if (!call || call->kind != wire::CallKind::GraphLaunch) return submission_by(access, call);
    }
    const auto access = program_.with_gpu_code();
    const std::shared_ptr submission = submission_by(access, call);
    if (submission) {
      const Origin origin = access.origins().of_packet(ring, packet);
      const GraphLaunch* const launch = access.origins().launch_by(*call);
      submission->kernels = origin.candidates;
      if (launch == nullptr || launch->has_lost_track()) submission->graph = nullptr;
    }
    return submission;
  }

  std::shared_ptr<const Submission> copy_submission(uint64_t to, uint64_t from) override {
    const auto access = program_.with_log();
    const HipLog& log = access.log();
    const std::shared_ptr copy = submission_by(access, log.mover_of(to, from, last_finished_step_));
    if (copy) copy->is_copy = true;
    return copy;
  }

  std::shared_ptr<const Submission> call_submission(uint64_t call) override {
    const auto access = program_.with_log();
    return submission_by(access, access.log().call(call));
  }

  bool are_ordered(const Submission& one, const Submission& other, uint64_t address) override {
    const LoggedSubmission &a = logged(one), &b = logged(other);
    if (a.call != b.call) return a.position.follows(b.position) || b.position.follows(a.position);
    if (a.graph == nullptr || b.graph == nullptr) return true;
    const auto access = program_.with_log();
    const NodeNumbers first = nodes_of(access, a, address), second = nodes_of(access, b, address);
    return first.empty() || second.empty() || may_follow(*a.graph, second, first) ||
           may_follow(*a.graph, first, second);
  }

  bool is_allocated(uint64_t address) override {
    const auto access = program_.with_log();
    catch_up(access);
    return is_pinned(access.log(), address);
  }

  bool is_programs_memory(uint64_t address, const Submission* user) override {
    const auto access = program_.with_gpu_code();
    catch_up(access);
    if (!access.log().exists() || is_managed_variable(address)) return true;
    const std::optional<Region> region = nearest_region(access.log(), address);
    return region && region->range.contains(address) &&
           (user == nullptr || region->allocation.call < user->call);
  }

  findings::AccessSource source_of_access(uint64_t pc, std::span<const uint64_t> returns) override {
    const auto access = program_.with_gpu_code();
    return engine::source_of_access(places_of(access.program(), returns, pc));
  }

  findings::SourcePath source_path(uint64_t pc, std::span<const uint64_t> returns) override {
    const auto access = program_.with_gpu_code();
    findings::SourcePath path;
    for (const Place& place : places_of(access.program(), returns, pc)) {
      if (!place.is_users || place.source.file == nullptr) continue;
      path.emplace(path.begin(), place.source.file->path, place.source.line);
    }
    return path;
  }

  bool host_is_blocked() override {
    const auto access = program_.with_log();
    catch_up(access);
    return !shares_memory_ && waits_only_for_gpu(program_.pid());
  }

 private:
  using Access = UntracedProgram::Access;

  void catch_up(const Access& access) {
    const HipLog& log = access.log();
    for (const wire::Ordering& entry : log.orderings_after(order_.last_number())) {
      using enum wire::OrderingKind;
      const bool follows_gap = entry.number != order_.last_number() + 1;
      if (entry.kind == ChangeAllocations || follows_gap) allocations_.reset();
      if (entry.kind == AddManagedVariable) {
        managed_variables_.push_back({entry.addresses[0], entry.addresses[1]});
      }
      shares_memory_ |= entry.kind == ShareMemory;
      order_.add(entry, [&](uint64_t address) { return is_pinned(log, address); });
    }
  }

  std::shared_ptr<LoggedSubmission> submission_by(const Access& access,
                                                  const std::optional<wire::Call>& call) {
    if (!call) return nullptr;
    catch_up(access);
    std::optional<StreamPosition> position = order_.position_of(call->ordering);
    if (!position) return nullptr;
    auto submission = std::make_shared<LoggedSubmission>();
    submission->site = call->site;
    submission->call = call->number;
    submission->position = std::move(*position);
    if (call->kind == wire::CallKind::GraphLaunch) {
      if (const GraphLaunch* launch = access.origins().launch_by(*call)) {
        submission->graph = launch->graph();
      }
    }
    return submission;
  }

  /// The living allocation that has the address, or an empty range.
  AddressRange allocation_at(const HipLog& log, uint64_t address) {
    if (!allocations_) {
      allocations_.emplace();
      for (const wire::Allocation& each : log.allocations()) {
        if (each.freed_at == 0) allocations_->push_back({each.address, each.address + each.size});
      }
      std::ranges::sort(*allocations_);
    }
    const auto above = std::ranges::upper_bound(*allocations_, address, {}, &AddressRange::begin);
    return above != allocations_->begin() && above[-1].contains(address) ? above[-1]
                                                                         : AddressRange{};
  }

  bool is_managed_variable(uint64_t address) const {
    return std::ranges::any_of(managed_variables_,
                               [&](AddressRange range) { return range.contains(address); });
  }

  bool is_pinned(const HipLog& log, uint64_t address) {
    return !allocation_at(log, address).empty() || is_managed_variable(address);
  }

  /// In ascending order. A copy or fill may have gaps, so it may reach as far as its allocation.
  NodeNumbers nodes_of(const Access& access, const LoggedSubmission& work, uint64_t address) {
    if (!work.kernels.empty()) return work.kernels;
    const AddressRange below{allocation_at(access.log(), address).begin, address + 1};
    NodeNumbers nodes;
    for (NodeNumber number = 1; number <= work.graph->size(); ++number) {
      const GraphNode& node = (*work.graph)[number];
      const wire::NodeParameters& does = node.parameters;
      const bool is_copy = node.kind == wire::NodeKind::Copy;
      if (!is_copy && (work.is_copy || node.kind != wire::NodeKind::Fill)) continue;
      if (does.subject == 0 || does.has_variable || below.contains(does.subject) ||
          (is_copy && below.contains(does.source))) {
        nodes.push_back(number);
      }
    }
    return nodes;
  }

  UntracedProgram& program_;
  StreamOrder order_;
  uint64_t last_finished_step_ = 0;
  std::optional<std::vector<AddressRange>> allocations_;  ///< In ascending order, once read.
  std::vector<AddressRange> managed_variables_;
  bool shares_memory_ = false;
};

}  // namespace

std::unique_ptr<findings::OrderFacts> make_order_facts(UntracedProgram& program) {
  return std::make_unique<Facts>(program);
}

}  // namespace wavestep::engine
