#include "engine/check/reports.h"

#include <algorithm>
#include <ranges>

#include "support/error.h"
#include "support/format.h"
#include "target/gpu.h"

namespace wavestep::engine {

void require_checks(target::Gpu& gpu) {
  if (gpu.checks() != nullptr) return;
  fail(
      "Checks need the virtual GPU. Start Wavestep with --gpu=virtual --backend=direct, or use "
      "\"set check off\".");
}

void Reports::set_kinds(findings::Kinds kinds) {
  const std::lock_guard lock(mutex_);
  kinds_ = kinds;
}

findings::Kinds Reports::kinds() const {
  const std::lock_guard lock(mutex_);
  return kinds_;
}

void Reports::add_suppressions(const std::string& path) {
  const std::lock_guard lock(mutex_);
  suppressions_.add_file(path);
}

findings::Receipt Reports::add(Narration narration, const findings::Finding& finding) {
  const std::lock_guard lock(mutex_);
  Report& report = narration.report;
  // A suppression may name a caller, and then is not to hide the same line's other callers.
  report.is_suppressed = suppressions_.cover(report);
  using enum findings::Kind;
  if (!report.is_suppressed && report.kind != Race && report.kind != Barrier &&
      report.kind != Hang) {
    bad_accesses_.insert(finding.culprit.pc);
  }
  if (report.kind == Race)
    racing_accesses_.insert(narration.accesses.begin(), narration.accesses.end());
  Entry*& entry = by_identity_[(report.is_suppressed ? "-" : "+") + narration.identity];
  if (entry != nullptr) return {&entry->count};

  entry = &entries_.emplace_back(report);
  if (report.kind == Uninitialized) entry->unwritten_access = narration.accesses.back();
  const bool stops = audience_ == Audience::Debugger && !report.is_suppressed;
  if (!stops) return {&entry->count};
  if (finding.wave != 0 && finding.wave != finding.culprit.wave) {
    report.notes.push_back({strfmt("The access at {} is past, so this stop is at the other one.",
                                   report.spot.position)});
  }
  news_.push_back({std::move(report), finding.wave, finding.lane,
                   finding.is_in_call ? finding.culprit.site : 0});
  return {&entry->count, true};
}

std::vector<Report> Reports::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<Report> reports;
  for (const Entry& entry : entries_ | std::views::drop(forgotten_)) {
    if (racing_accesses_.contains(entry.unwritten_access)) continue;
    // The check may not have got round to counting a new one.
    reports.emplace_back(entry.report).count = std::max<uint64_t>(entry.count, 1);
  }
  return reports;
}

bool Reports::has_bad_access_at(uint64_t pc) const {
  const std::lock_guard lock(mutex_);
  return bad_accesses_.contains(pc);
}

std::optional<Reports::News> Reports::take_news(uint64_t wave, uint64_t site) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(news_, [&](const News& news) {
    return news.wave == wave && (news.site == 0 || news.site == site);
  });
  if (found == news_.end()) return std::nullopt;
  News news = std::move(*found);
  news_.erase(found);
  return news;
}

void Reports::clear() {
  const std::lock_guard lock(mutex_);
  forgotten_ = entries_.size();
  by_identity_.clear();
  news_.clear();
  bad_accesses_.clear();
  racing_accesses_.clear();
}

}  // namespace wavestep::engine
