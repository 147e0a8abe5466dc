#include "engine/inspect/scalar_parts.h"

namespace wavestep::engine {
namespace {

using symbols::Type;
using symbols::TypeKind;

class Splitter {
 public:
  explicit Splitter(size_t limit) : limit_(limit) {}

  bool add(const Type* type, uint64_t offset, bool shares_storage) {
    // Corrupt debug information can make a struct contain itself.
    constexpr size_t kMaxVisits = 1024;
    if (++visits_ > kMaxVisits) return false;
    type = type->stripped();
    if (type->is_record()) return add_record(type, offset, shares_storage);
    if ((type->kind == TypeKind::Array && !type->is_vector) || type->kind == TypeKind::Complex) {
      const uint64_t count = type->kind == TypeKind::Complex ? 2 : type->count.value_or(0);
      for (uint64_t index = 0; index < count; ++index) {
        if (!add(type->target, offset + index * type->target->size(), shares_storage)) return false;
      }
      return count > 0;
    }
    parts.push_back({type, offset, type->size(), shares_storage});
    return type->kind != TypeKind::Error && parts.size() <= limit_;
  }

  std::vector<ScalarPart> parts;

 private:
  bool add_record(const Type* type, uint64_t offset, bool shares_storage) {
    const symbols::TypeBody& body = type->body();
    if (!body.is_complete || !body.is_passed_by_value) return false;
    for (const symbols::BaseClass& base : body.bases) {
      if (base.is_virtual || !add(base.type, offset + base.offset, shares_storage)) return false;
    }
    for (const symbols::Member& member : body.members) {
      if (member.is_static) continue;
      const uint64_t start = offset + member.bit_offset / 8;
      if (member.bit_size != 0) {
        parts.push_back({member.type->stripped(), start,
                         (member.bit_offset % 8 + member.bit_size + 7) / 8, true});
      } else if (!add(member.type, start, shares_storage || type->kind == TypeKind::Union)) {
        return false;
      }
    }
    return true;
  }

  size_t limit_;
  size_t visits_ = 0;
};

}  // namespace

std::optional<std::vector<ScalarPart>> scalar_parts(const Type* type, size_t limit) {
  Splitter splitter(limit);
  if (!splitter.add(type, 0, false)) return std::nullopt;
  return std::move(splitter.parts);
}

}  // namespace wavestep::engine
