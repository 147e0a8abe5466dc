#pragma once

#include <cstdint>
#include <string>

#include "ui/dap/session.h"

// Scopes and values as the tree that an editor shows. On a wave, whatever can differ between lanes
// has those lanes below it.

namespace wavestep::dap {

struct Page {
  bool wants_named = true;
  bool wants_indexed = true;
  uint64_t first = 0;
  uint64_t count = 0;
};

/// The expression is evaluated anew whenever the subject is used.
Subject subject_of(const FrameName& frame, const std::string& expression);
/// For the result of an assignment or a call, which must not be repeated.
Subject fixed_subject(const FrameName& frame, const values::Value& value, const engine::View& view);

/// The `set print` settings, with the request's `format`, and cut down to fit in a line.
values::PrintOptions brief_options(Session& session, const Arguments& request);

/// The fields that a `Variable` shares with the results of `evaluate` and `setVariable`. `value` is
/// the subject's, as found in `view`.
Json describe_value(Session& session, const Subject& subject, const values::Value& value,
                    const engine::View& view, const values::PrintOptions& options, bool has_lanes);

/// Whether a variable or part is stored once for each lane.
bool is_stored_by_lane(const Subject& subject, const values::Value& value);

/// An array of `Variable`.
Json list_children(Session& session, const Branch& branch, const Page& page,
                   const values::PrintOptions& options);
/// Throws if there is none of that name.
Subject find_child(Session& session, const Branch& branch, const std::string& name);

}  // namespace wavestep::dap
