#include <algorithm>
#include <utility>

#include "support/format.h"
#include "values/library/layouts.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values::library {
namespace {

Container contiguous(Container container) {
  auto at = [element = container.element, data = *container.data](uint64_t index) {
    return Value::at(element, data + index * size_of(element));
  };
  return indexed(std::move(container), at);
}

Container view(const Object& object, const Type* element, const Value& start, uint64_t size) {
  if (!is_pointer(start.type()) || size_of(element) == 0) throw UnknownLayout();
  return contiguous({.summary = strfmt("{} of length {}", object.name, size),
                     .element = element,
                     .size = size,
                     .data = object.program.target_of(start)});
}

Container open_bit_vector(const Object& object) {
  const uint64_t start = object.number({"_M_impl", "_M_start", "_M_p"});
  const uint64_t finish = object.number({"_M_impl", "_M_finish", "_M_p"});
  const uint64_t end = object.number({"_M_impl", "_M_end_of_storage"});
  const uint64_t size = (finish - start) * 8 + object.number({"_M_impl", "_M_finish", "_M_offset"});
  const uint64_t capacity = (end - start) * 8;
  object.require(start <= finish && finish <= end && size <= capacity);
  const Type* element = builtin_type(Builtin::Bool);
  return indexed(
      {.summary = strfmt("std::vector<bool> of length {}, capacity {}", size, capacity),
       .element = element,
       .size = size,
       .capacity = capacity},
      [=](uint64_t i) { return Value::at(element, Address{start}).part(element, i, 1); });
}

/// Goes by the name alone: clang only declares std::string, which the library instantiates.
Container open_text(const Object& object, uint64_t data_word, uint64_t size_word) {
  constexpr Builtin kCharacters[] = {Builtin::Char, Builtin::WideChar, Builtin::Char16,
                                     Builtin::Char32};
  const TemplateName name(object.value.type()->stripped()->name);
  const auto* character = std::ranges::find_if(kCharacters, [&](Builtin candidate) {
    return !name.arguments.empty() && name.arguments[0] == builtin_type(candidate)->name;
  });
  const bool has_own_allocator =
      name.arguments.size() > 2 && !name.arguments[2].starts_with("std::allocator<");
  if (character == std::end(kCharacters)) throw UnknownLayout();
  const auto word = [&](uint64_t index) -> uint64_t {
    return object.program.integer(element_at(object.value, builtin_type(Builtin::Long), index));
  };
  const uint64_t data =
      has_own_allocator ? object.number({"_M_dataplus", "_M_p"}) : word(data_word);
  const uint64_t size = has_own_allocator ? object.number({"_M_string_length"}) : word(size_word);
  return contiguous({.kind = Kind::Text,
                     .element = builtin_type(*character),
                     .size = size,
                     .data = Address{data}});
}

}  // namespace

Container open_vector(const Object& object) {
  const Value start = object.field({"_M_impl", "_M_start"});
  if (start.type()->stripped()->name == "std::_Bit_iterator") return open_bit_vector(object);
  if (!is_pointer(start.type())) throw UnknownLayout();
  const Type* element = object.argument(0);
  const uint64_t stride = stride_of(element);
  const uint64_t first = object.program.integer(start);
  const uint64_t finish = object.number({"_M_impl", "_M_finish"});
  const uint64_t end = object.number({"_M_impl", "_M_end_of_storage"});
  object.require(first <= finish && finish <= end && (finish - first) % stride == 0);
  const uint64_t size = (finish - first) / stride, capacity = (end - first) / stride;
  return contiguous({.summary = strfmt("std::vector of length {}, capacity {}", size, capacity),
                     .element = element,
                     .size = size,
                     .capacity = capacity,
                     .data = Address{first}});
}

Container open_array(const Object& object) {
  const Value elements = object.field({"_M_elems"});
  const Type* type = elements.type()->stripped();
  if (type->kind != TypeKind::Array) throw UnknownLayout();
  return indexed({.kind = Kind::Array,
                  .element = type->target,
                  .size = type->count.value_or(0),
                  .data = elements.address()},
                 [=](uint64_t index) { return element_at(elements, type->target, index); });
}

Container open_span(const Object& object) {
  const Type* element = object.argument(0);
  const auto& arguments = object.value.type()->stripped()->body().template_arguments;
  if (arguments.size() != 2 || !arguments[1].value) throw UnknownLayout();
  const auto extent = static_cast<uint64_t>(*arguments[1].value);
  const bool is_dynamic = extent == ~uint64_t{0};
  return view(object, element, object.field({"_M_ptr"}),
              is_dynamic ? object.number({"_M_extent", "_M_extent_value"}) : extent);
}

Container open_initializer_list(const Object& object) {
  return view(object, object.argument(0), object.field({"_M_array"}), object.number({"_M_len"}));
}

Container open_adaptor(const Object& object) {
  std::optional<Container> wrapped = open_container(object.program, object.field({"c"}));
  if (!wrapped) throw UnknownLayout();
  wrapped->summary.insert(0, strfmt("{} wrapping: ", object.name));
  return *std::move(wrapped);
}

Container open_deque(const Object& object) {
  constexpr uint64_t kBlockBytes = 512;
  const Type* element = object.argument(0);
  const uint64_t stride = stride_of(element);
  const uint64_t per_block = std::max<uint64_t>(kBlockBytes / stride, 1);
  const auto place_in_block = [&](std::string_view end) {
    return (object.number({"_M_impl", end, "_M_cur"}) -
            object.number({"_M_impl", end, "_M_first"})) /
           stride;
  };
  const uint64_t blocks = object.number({"_M_impl", "_M_start", "_M_node"});
  const uint64_t last_block = object.number({"_M_impl", "_M_finish", "_M_node"});
  const uint64_t first = place_in_block("_M_start"), last = place_in_block("_M_finish");
  const uint64_t end = (last_block - blocks) / kWord * per_block + last;
  object.require(blocks <= last_block && first < per_block && last < per_block && first <= end);
  return indexed({.summary = "std::deque " + count_of_elements(end - first),
                  .element = element,
                  .size = end - first},
                 [=, &program = object.program](uint64_t index) {
                   const uint64_t place = first + index;
                   const Address block{program.word_at({blocks + place / per_block * kWord})};
                   return Value::at(element, block + place % per_block * stride);
                 });
}

Container open_string(const Object& object) { return open_text(object, 0, 1); }
Container open_string_view(const Object& object) { return open_text(object, 1, 0); }

}  // namespace wavestep::values::library
