#include "support/target_id.h"

namespace wavestep {
namespace {

/// The family whose common subset is a target too, from LLVM's "AMDGPU Usage". gfx90a is in none.
std::string_view generic_target_of(std::string_view processor) {
  if (processor == "gfx942" || processor == "gfx950") return "gfx9-4-generic";
  if (processor == "gfx900" || processor == "gfx906") return "gfx9-generic";
  if (processor.starts_with("gfx101")) return "gfx10-1-generic";
  if (processor.starts_with("gfx103")) return "gfx10-3-generic";
  if (processor.starts_with("gfx11")) return "gfx11-generic";
  if (processor.starts_with("gfx120")) return "gfx12-generic";
  return processor;
}

std::string spell(const char* feature, std::optional<bool> setting) {
  return setting ? std::string(":") + feature + (*setting ? '+' : '-') : "";
}

}  // namespace

std::optional<TargetId> TargetId::parse(std::string_view text) {
  TargetId id;
  for (size_t colon = 0; (colon = text.rfind(':')) != std::string_view::npos;) {
    const std::string_view feature = text.substr(colon + 1);
    if (feature == "sramecc+" || feature == "sramecc-") {
      id.sramecc = feature.ends_with('+');
    } else if (feature == "xnack+" || feature == "xnack-") {
      id.xnack = feature.ends_with('+');
    } else {
      return std::nullopt;
    }
    text = text.substr(0, colon);
  }
  id.processor = text;
  return id;
}

std::string TargetId::to_string() const {
  return processor + spell("sramecc", sramecc) + spell("xnack", xnack);
}

std::string processor_of(std::string_view target) {
  return std::string(target.substr(0, target.find(':')));
}

bool can_run(std::string_view gpu, std::string_view code) {
  const std::optional<TargetId> has = TargetId::parse(gpu), needs = TargetId::parse(code);
  if (!has || !needs) return false;
  return (needs->processor == has->processor ||
          needs->processor == generic_target_of(has->processor)) &&
         (!needs->sramecc || *needs->sramecc == has->sramecc.value_or(true)) &&
         (!needs->xnack || *needs->xnack == has->xnack.value_or(false));
}

}  // namespace wavestep
