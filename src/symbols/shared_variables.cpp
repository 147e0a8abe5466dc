#include "symbols/shared_variables.h"

#include <bit>
#include <charconv>
#include <climits>

#include "symbols/cursor.h"

namespace wavestep::symbols {
namespace {

using Presence = SharedCandidate::Presence;

constexpr uint64_t kMaxLocalMemory = 1 << 20;
constexpr unsigned kFirstToSortByName = 16;

/// Looks for what follows the address: `lit2, swap, xderef` from upstream clang, and
/// `lit3, form_aspace_address` in either encoding from AMD's.
Presence presence_by_location(ByteView expression) {
  if (!starts_from_symbol(expression)) return Presence::Unknown;
  const std::string_view text = as_text(expression);
  for (const std::string_view mark : {"\x32\x16\x18", "\x33\x16\x18", "\x33\xe1", "\x33\xe9\x02"}) {
    if (text.ends_with(mark)) return Presence::Kept;
    const bool is_in_pieces = text.find(std::string(mark) + "\x93") != std::string_view::npos;
    if (is_in_pieces) return Presence::Removed;
  }
  return Presence::Unknown;
}

/// Walks a type, which corrupt input can make cyclic, for a bounded number of steps.
void measure(const Type* type, SharedVariable& variable, unsigned& steps) {
  for (; steps > 0; type = type->target) {
    --steps;
    variable.alignment = std::max(variable.alignment, type->alignment);
    if (type->is_record()) {
      for (const BaseClass& base : type->body().bases) measure(base.type, variable, steps);
      for (const Member& member : type->body().members) {
        if (!member.is_static) measure(member.type, variable, steps);
      }
      return;
    }
    if (type->byte_size != 0 || type->is_vector || type->target == nullptr) {
      variable.widest_scalar = std::max(variable.widest_scalar, type->size());
      return;
    }
  }
}

SharedVariable describe(Die die, const Type* type) {
  SharedVariable variable{.size = type->size(),
                          .alignment = die.number(DW_AT_alignment).value_or(1)};
  unsigned steps = 1000;
  measure(type, variable, steps);
  variable.widest_scalar = std::bit_ceil(std::min(variable.widest_scalar, kMaxLocalMemory));
  variable.alignment =
      std::bit_ceil(std::clamp(variable.alignment, variable.widest_scalar, kMaxLocalMemory));
  return variable;
}

uint64_t remnant_size(const Type* type, const SharedVariable& variable) {
  constexpr uint64_t kMaxParts = 16;
  const bool is_aggregate =
      type->stripped()->kind == TypeKind::Array || type->stripped()->is_record();
  return is_aggregate ? std::min(variable.size, kMaxParts * variable.widest_scalar) : 0;
}

std::string rank_of(const Unit& unit, Die die, Die function) {
  const auto [oldest, newest] = unit.llvm_versions();
  if (oldest >= kFirstToSortByName) return symbol_name(die, function);
  if (newest >= kFirstToSortByName) return {};

  // A static variable outside functions is created at its first use, and only described later.
  if (!function && !die.flag(DW_AT_external)) return {};
  return is_in_shared_memory(die) ? creation_order(die) : std::string();
}

/// Visits variables outside functions, and those inside that are static or may be. Clang puts the
/// static ones before the parameters.
template <class Visit>
void for_each_static(const Unit& unit, Visit visit) {
  std::vector<Die> path;
  std::set<DieId> past_statics;
  unit.root().scan([&](Die die, unsigned depth) {
    path.resize(depth);
    const Die parent = path.empty() ? Die() : path.back();
    path.push_back(die);
    if (die.tag() == DW_TAG_formal_parameter) past_statics.insert(parent.id());
    if (die.tag() != DW_TAG_variable || die.has(DW_AT_declaration) || die.has(DW_AT_const_value) ||
        die.has(DW_AT_abstract_origin) || past_statics.contains(parent.id())) {
      return;
    }
    if (parent.tag() == DW_TAG_subprogram) visit(die, parent);
    if (depth == 1 || parent.tag() == DW_TAG_namespace) visit(die, Die());
  });
}

}  // namespace

std::set<CommonBlockRule> possible_rules(const Unit& unit) {
  // Each range reaches as far as the next version that is known to differ.
  static constexpr std::tuple<CommonBlockRule, unsigned, unsigned> kRanges[] = {
      {CommonBlockRule::AllUsedByFunctions, 15, 16},
      {CommonBlockRule::WithinFavouritesKernels, 17, 21},
      {CommonBlockRule::SameKernelsAsFavourite, 20, UINT_MAX},
  };
  const auto [oldest, newest] = unit.llvm_versions();
  std::set<CommonBlockRule> rules;
  for (const auto& [rule, first, last] : kRanges) {
    if (first <= newest && oldest <= last) rules.insert(rule);
  }
  return rules;
}

bool starts_from_symbol(ByteView expression) {
  constexpr std::byte kAddr{0x03}, kAddrx{0xa1};
  return !expression.empty() && (expression.front() == kAddr || expression.front() == kAddrx);
}

bool is_in_shared_memory(Die die) {
  return die.tag() == DW_TAG_variable &&
         presence_by_location(die.block(DW_AT_location).value_or(ByteView{})) == Presence::Kept;
}

std::string creation_order(Die die) {
  // That is the order of the address table.
  const Bytes expression = die.locations(DW_AT_location).otherwise;
  if (!starts_from_symbol(expression)) return {};
  Cursor cursor(expression, 1);  // A mark follows, so the operand is complete.
  return strfmt("{:016x}{:016x}{:016x}", die.root().id(), cursor.uleb(), die.id());
}

std::string symbol_name(Die die, Die function) {
  if (!function) return std::string(die.linkage_name().empty() ? die.name() : die.linkage_name());
  const std::string_view mangled = function.linkage_name();
  if (mangled.empty() && function.name().empty()) return {};
  const std::string owner = mangled.starts_with("_Z")
                                ? std::string(mangled.substr(2))
                                : strfmt("{}{}", function.name().size(), function.name());
  return strfmt("_ZZ{}E{}{}", owner, die.name().size(), die.name());
}

std::vector<SharedCandidate> find_shared_candidates(const Units& units, TypeReader& types,
                                                    const StrayStatics& strays) {
  std::map<DieId, Die> owners;
  for (const auto& [function, variable] : strays) owners[variable.id()] = units.find(function);
  std::vector<SharedCandidate> candidates;
  for (const Unit& unit : units.all()) {
    for_each_static(unit, [&](Die die, Die function) {
      const Presence presence =
          presence_by_location(die.block(DW_AT_location).value_or(ByteView{}));
      if (presence == Presence::Unknown && die.has(DW_AT_location)) return;
      const Type* type = types.type_of(die);
      if (type->kind == TypeKind::Const) return;  // Nothing could ever be stored in it.
      if (type->size() == 0 || type->size() > kMaxLocalMemory) return;
      if (owners.contains(die.id())) function = owners.at(die.id());
      SharedVariable variable = describe(die, type);
      variable.rank = rank_of(unit, die, function);
      candidates.push_back(
          {.die = die,
           .owner = function.name().empty() ? 0 : function.id(),
           .is_in_function = static_cast<bool>(function),
           .presence = presence,
           .remnant_size = presence == Presence::Kept ? 0 : remnant_size(type, variable),
           .variable = std::move(variable)});
    });
  }
  if (std::ranges::count(candidates, Presence::Kept, &SharedCandidate::presence) != 0) {
    for (SharedCandidate& candidate : candidates) {
      if (candidate.presence == Presence::Unknown) candidate.presence = Presence::Removed;
    }
  }
  return candidates;
}

}  // namespace wavestep::symbols
