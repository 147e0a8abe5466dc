#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "engine/check/narration.h"
#include "engine/check/suppressions.h"
#include "findings/client.h"
#include "target/untraced_process.h"

namespace wavestep::target {
class Gpu;
}  // namespace wavestep::target

namespace wavestep::engine {

/// Throws, with what is needed, if the back end has no checks.
void require_checks(target::Gpu& gpu);

/// What is to be checked, and all that has been found in any number of processes. Any thread may
/// use it.
class Reports : public std::enable_shared_from_this<Reports> {
 public:
  /// Who hears of a new finding.
  enum class Audience {
    Reader,    ///< At the end. A program that cannot go on is ended.
    Debugger,  ///< At once, by a stop.
  };

  /// A finding that a debugger has yet to show.
  struct News {
    Report report;
    uint64_t wave = 0;  ///< The one that stops for it, if any.
    unsigned lane = 0;
    uint64_t site = 0;  ///< Of the HIP call whose thread stops for it, if any.
  };

  explicit Reports(Audience audience) : audience_(audience) {}

  /// These two hold for the clients that are made afterwards, and the findings that come then.
  void set_kinds(findings::Kinds kinds);
  void add_suppressions(const std::string& path);
  findings::Kinds kinds() const;
  bool is_on() const { return !kinds().empty(); }

  /// What the checks of one process are to be given. A debugger is told of news by `wake`.
  std::shared_ptr<findings::Client> make_client(target::UntracedProcess process,
                                                std::function<void()> wake = {});
  findings::Receipt add(Narration narration, const findings::Finding& finding);

  findings::Progress& progress() { return progress_; }
  /// In the order in which they were found. A load that races is not also reported for having come
  /// before the store.
  std::vector<Report> all() const;
  /// Whether a bad access has been reported at this instruction.
  bool has_bad_access_at(uint64_t pc) const;
  /// The oldest for a wave, or with zero the oldest for which no wave stops. One that has a
  /// site is only for a thread that is there.
  std::optional<News> take_news(uint64_t wave, uint64_t site = 0);
  /// Forgets the findings. Receipts stay good.
  void clear();

 private:
  struct Entry {
    explicit Entry(Report first) : report(std::move(first)) {}

    Report report;
    std::atomic<uint64_t> count = 0;
    std::string unwritten_access;  ///< See `Narration::accesses`.
  };

  const Audience audience_;
  findings::Progress progress_;
  mutable std::mutex mutex_;
  findings::Kinds kinds_;
  Suppressions suppressions_;
  std::deque<Entry> entries_;
  size_t forgotten_ = 0;  ///< The first entries.
  std::map<std::string, Entry*> by_identity_;
  std::deque<News> news_;
  std::set<uint64_t> bad_accesses_;
  std::set<std::string> racing_accesses_;
};

}  // namespace wavestep::engine
