#include "ui/sarif/sarif.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/format.h"
#include "support/uri.h"

namespace wavestep::sarif {
namespace {

using engine::Report;
using engine::Spot;
using Json = nlohmann::ordered_json;

constexpr const char* kRoot = "%SRCROOT%";

/// In a message, "{0}" would be a placeholder and "[a](1)" a link.
Json message(std::string_view text) {
  const bool may_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (letter == '\\' || (may_link && (letter == '[' || letter == ']'))) escaped += '\\';
    escaped += letter;
  }
  return {{"text", escaped}};
}

class Writer {
 public:
  Json log(std::span<const Report> reports) const {
    Json rules = Json::array();
    for (const findings::Kind kind : findings::kAllKinds) {
      rules.push_back({{"id", name_of(kind)}, {"shortDescription", message(summary_of(kind))}});
    }
    Json run;
    run["tool"]["driver"] = {{"name", "Wavestep"}, {"version", WAVESTEP_VERSION}, {"rules", rules}};
    run["originalUriBaseIds"][kRoot]["uri"] = "file://" + percent_encode(root_);
    run["results"] = Json::array();
    for (const Report& report : reports) {
      if (!report.is_suppressed) run["results"].push_back(result(report));
    }
    return {{"$schema",
             "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
             "sarif-schema-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({run})}};
  }

 private:
  Json artifact(const std::string& path) const {
    if (!path.starts_with('/')) return {{"uri", percent_encode(path)}, {"uriBaseId", kRoot}};
    if (path.starts_with(root_)) return artifact(path.substr(root_.size()));
    return {{"uri", "file://" + percent_encode(path)}};
  }

  Json location(const Spot& spot) const {
    Json json = Json::object();
    if (spot.path.empty()) {
      json["message"] = message(spot.position);
    } else {
      json["physicalLocation"]["artifactLocation"] = artifact(spot.path);
      if (spot.line != 0) json["physicalLocation"]["region"]["startLine"] = spot.line;
    }
    if (!spot.function.empty()) {
      json["logicalLocations"].push_back(
          {{"fullyQualifiedName", spot.function}, {"kind", "function"}});
    }
    return json;
  }

  Json result(const Report& report) const {
    Json json{{"ruleId", name_of(report.kind)},
              {"ruleIndex", static_cast<int>(report.kind)},
              {"level", "error"}};
    std::string text = report.what + ".";
    for (const Report::Note& note : report.notes) {
      text += "\n" + note.text;
      if (note.spot) {
        Json related = location(*note.spot);
        related["id"] = json["relatedLocations"].size();
        related["message"] = message(note.text);
        json["relatedLocations"].push_back(related);
      }
      if (note.stack.empty()) continue;
      Json stack{{"message", message(note.text)}};
      for (const Spot& frame : note.stack)
        stack["frames"].push_back({{"location", location(frame)}});
      json["stacks"].push_back(stack);
    }
    json["message"] = message(text);
    json["locations"].push_back(location(report.spot));
    json["occurrenceCount"] = report.count;
    return json;
  }

  const std::string root_ = std::filesystem::current_path() / "";
};

}  // namespace

std::string log_of(std::span<const Report> reports) {
  // Names come from the program, and need not be UTF-8.
  return Writer().log(reports).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wavestep::sarif
