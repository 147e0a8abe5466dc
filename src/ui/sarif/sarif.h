#pragma once

#include <span>
#include <string>

#include "engine/check/report.h"

namespace wavestep::sarif {

/// A SARIF 2.1.0 log. Files below the current folder are named relative to it. Suppressed reports
/// are left out.
std::string log_of(std::span<const engine::Report> reports);

}  // namespace wavestep::sarif
