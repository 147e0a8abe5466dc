#pragma once

#include <set>

#include "target/ptrace/traced_thread.h"

namespace wavestep::target {

/// The processes that are traced only so that they, or their descendants, can be debugged later.
/// They have no traps, and get their signals. One that is *parked* halts and stays so.
class Bystanders {
 public:
  explicit Bystanders(StatusQueue& statuses) : statuses_(statuses) {}

  /// Adds a thread, and parks its process.
  void add(TracedThread thread);
  /// Likewise for the only thread of a new process.
  void add_child(TracedThread child, pid_t parent);
  bool has_process(pid_t process) const { return living_.contains(process); }
  bool has_task(pid_t task) const { return threads_.contains(task) || has_process(task); }
  TracedThread* find(pid_t thread);
  /// Zero if there is none.
  pid_t nearest_living_ancestor(pid_t process) const;

  /// Deals with a status of one of its tasks. An exec parks the process.
  void absorb(const TaskStatus& status);

  void park(pid_t process);
  void unpark(pid_t process);
  /// Whether it has threads, and all have halted.
  bool is_still(pid_t process) const;
  /// Hands over a process that is still.
  TracedThreads take(pid_t process);

  /// Detaches a process that is still.
  void let_go(pid_t process);
  /// From now on every thread is detached as soon as it halts.
  void let_all_go();
  bool has_threads() const { return !threads_.empty(); }

 private:
  void on_new_task(TracedThread& parent);
  void move_on(pid_t id);
  std::vector<pid_t> threads_in(pid_t process) const;

  StatusQueue& statuses_;
  TracedThreads threads_;
  std::set<pid_t> living_;
  std::set<pid_t> parked_;
  std::map<pid_t, pid_t> parents_;  ///< Of all descendants, since an orphan has ancestors too.
  bool are_leaving_ = false;
};

}  // namespace wavestep::target
