#include "engine/inspect/buffer.h"

#include <algorithm>
#include <cmath>

#include "engine/launches/origins.h"
#include "engine/launches/regions.h"
#include "support/error.h"
#include "values/expression.h"
#include "values/library/container.h"
#include "values/print.h"
#include "values/type_traits.h"

namespace wavestep::engine {
namespace {

using symbols::Type;
using symbols::TypeKind;
using values::Value;

/// `count` objects, of which `first` is one.
struct Run {
  Value first;
  uint64_t count = 1;
};

Run rest_of_allocation(const Value& pointer, values::Program& program, Process* process) {
  const Value first = program.pointee(pointer);
  const Address start = program.target_of(pointer);
  const bool is_flat = start.space == AddressSpace::Global || start.space == AddressSpace::Generic;
  const std::optional<Region> region = process != nullptr && is_flat
                                           ? nearest_region(process->origins().log(), start.offset)
                                           : std::nullopt;
  if (!region || !region->range.contains(start.offset)) {
    fail("{} is in no allocation of HIP's, so give a length: *POINTER@COUNT.", to_string(start));
  }
  if (region->is_freed()) fail("{} is in {}.", to_string(start), region->title());
  return {first, (region->range.end - start.offset) / std::max<uint64_t>(first.type()->size(), 1)};
}

Run run_of(const Value& value, values::Program& program, Process* process) {
  if (values::is_pointer(value.type())) return rest_of_allocation(value, program, process);
  if (!values::is_record(value.type())) return {value};
  const std::optional<values::Container> container = values::open_container(program, value);
  if (!container || !container->data || !container->size || container->element == nullptr) {
    return {value};
  }
  return {Value::at(container->element, *container->data), *container->size};
}

uint64_t saturated_product(uint64_t first, uint64_t second) {
  uint64_t product = 0;
  return __builtin_mul_overflow(first, second, &product) ? UINT64_MAX : product;
}

Bytes read_bytes(const Value& first, uint64_t size, values::Context& context) {
  const std::optional<Address> start = first.address();
  if (!start) return first.bytes(context);
  Bytes bytes(size);
  const size_t count = context.frame().read_memory(*start, bytes);
  if (count < size) fail_to_access(*start + count);
  return bytes;
}

}  // namespace

Buffer::Summary Buffer::summary() const {
  Summary summary;
  for (uint64_t index = 0; index < numbers.size(); ++index) {
    const double number = numbers[index];
    if (std::isnan(number)) {
      if (summary.nans++ == 0) summary.first_nan = index;
    } else if (std::isinf(number)) {
      ++summary.infinities;
    } else {
      summary.least = std::min(number, summary.least.value_or(number));
      summary.greatest = std::max(number, summary.greatest.value_or(number));
    }
  }
  return summary;
}

Buffer read_buffer(std::string_view expression, const Surroundings& surroundings, const View& view,
                   uint64_t limit) {
  values::Program program(view.context());
  const Value value = program.referent(values::evaluate(expression, view.context()));
  const Run run = run_of(value, program, surroundings.process);

  Buffer buffer{.total = run.count, .element = run.first.type()};
  bool is_scalar = !values::is_pointer(value.type()) && run.first.type() == value.type();
  for (;; is_scalar = false) {
    const Type* type = buffer.element->stripped();
    const std::optional<values::VectorShape> vector = values::vector_shape_of(type);
    if (!vector && type->kind != TypeKind::Array) break;
    if (!vector && !type->count) fail("The array's length is not known. Give one: *ARRAY@COUNT.");
    const uint64_t length = vector ? vector->count : *type->count;
    if (vector) {
      buffer.width *= length;
    } else if (buffer.total > 1) {
      buffer.width = length;
    }
    buffer.total = saturated_product(buffer.total, length);
    buffer.element = vector ? vector->element : type->target;
  }
  const uint64_t size = buffer.element->size();
  if (is_scalar || !values::is_arithmetic(buffer.element) || size == 0) {
    fail("Expected a buffer of numbers, but the type is `{}'.", values::type_name(value.type()));
  }
  if (buffer.total == 0) fail("The buffer is empty.");

  buffer.numbers.resize(std::min(buffer.total, limit));
  const Bytes bytes = read_bytes(run.first, buffer.numbers.size() * size, view.context());
  for (ByteView rest = bytes; double& number : buffer.numbers) {
    number =
        static_cast<double>(values::Number::decode(buffer.element, rest.first(size)).to_real());
    rest = rest.subspan(size);
  }
  return buffer;
}

}  // namespace wavestep::engine
