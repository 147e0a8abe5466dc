#include "engine/watch/watch_context.h"

#include <algorithm>

#include "engine/inspect/wave_variables.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using values::Value;

constexpr const char* kReadOnly = "A watched expression cannot assign.";

const Image* image_of(const Program& program, const std::shared_ptr<symbols::Module>& module) {
  const auto found = std::ranges::find(program.images(), module, &Image::module);
  return found != program.images().end() ? found->get() : nullptr;
}

}  // namespace

WatchContext::WatchContext(const Surroundings& surroundings, Bindings& bindings,
                           const Thread& reader, unsigned lane)
    : ExpressionContext(surroundings, image_of(surroundings.program, bindings.module),
                        bindings.site),
      surroundings_(surroundings),
      bindings_(bindings),
      reader_(reader),
      lane_(lane) {}

std::optional<Value> WatchContext::bound(std::string_view name) const {
  const auto found = bindings_.names.find(name);
  return found != bindings_.names.end() ? std::optional(found->second) : std::nullopt;
}

Value WatchContext::bind(std::string name, const Value& value) {
  return bindings_.names[std::move(name)] = value;
}

/// As opposed to a function's static and `__shared__` variables.
bool WatchContext::lies_in_frame(Address address) const {
  return address.space == AddressSpace::Global
             ? surroundings_.program.image_at(address.offset) == nullptr
             : address.space != AddressSpace::Local;
}

std::optional<Value> WatchContext::find_local(std::string_view name) {
  if (std::optional<Value> known = bound(name); known || home_ == nullptr) return known;
  const std::optional<Value> value = home_->find_local(name);
  if (!value) return std::nullopt;
  // These two never change, and are asked for whenever a name is not a local.
  if (name == "this" || name == "__closure") {
    return bind(std::string(name), value->snapshot(*home_));
  }
  const std::optional<Address> address = value->address();
  bindings_.uses_frame |= !address || lies_in_frame(*address);
  if (!address) bindings_.copies.emplace(name);
  return bind(std::string(name), address ? *value : value->snapshot(*home_));
}

std::optional<Value> WatchContext::find_global(std::string_view name) {
  if (!hip_builtin(name, nullptr, nullptr, 0, types())) {
    const Image* image = NameSearch(surroundings_.program, vantage()).variable(name).image;
    awaits_code_ |= image != nullptr && !image->has_addresses();
    return ExpressionContext::find_global(name);
  }
  if (accessor_ != nullptr) return accessor_->find_global(name);
  if (std::optional<Value> known = bound(name)) return known;
  if (home_ == nullptr) return ExpressionContext::find_global(name);
  return bind(std::string(name), home_->find_global(name).value());
}

std::optional<Value> WatchContext::find_dollar(std::string_view name) {
  if (accessor_ != nullptr) {
    const std::optional<Value> value = accessor_->find_dollar(name);
    return value ? std::optional(value->snapshot(*accessor_)) : std::nullopt;
  }
  std::string spelling = strfmt("${}", name);
  if (std::optional<Value> known = bound(spelling); known || home_ == nullptr) return known;
  const std::optional<Value> value = home_->find_dollar(name);
  if (!value) return std::nullopt;
  if (value->location()) bindings_.copies.insert(spelling);
  return bind(std::move(spelling), value->snapshot(*home_));
}

std::vector<WatchInput> WatchContext::take_inputs() {
  std::ranges::sort(inputs_, {}, [](const WatchInput& input) {
    return std::pair(input.address.space, input.address.offset);
  });
  std::vector<WatchInput> merged;
  for (const WatchInput& input : std::exchange(inputs_, {})) {
    WatchInput* const last = merged.empty() ? nullptr : &merged.back();
    if (last != nullptr && last->address.space == input.address.space &&
        input.address.offset - last->address.offset <= last->size) {
      last->size = std::max(last->size, input.address.offset - last->address.offset + input.size);
    } else {
      merged.push_back(input);
    }
  }
  return merged;
}

size_t WatchContext::read_memory(Address address, ByteSpan out) {
  Process* const process = surroundings_.process;
  if (process != nullptr) address = process->resolve(reader_, address);
  // Also what cannot be read yet: it may be mapped later.
  if (!out.empty()) inputs_.push_back({address, out.size()});
  return process != nullptr ? process->read_memory(reader_, lane_, address, out)
                            : ExpressionContext::frame().read_memory(address, out);
}

size_t WatchContext::write_memory(Address /*address*/, ByteView /*data*/) { fail(kReadOnly); }

void WatchContext::write_register(RegisterId /*id*/, ByteView /*value*/) { fail(kReadOnly); }

std::optional<uint64_t> WatchContext::thread_local_block(const symbols::Module& module) {
  auto& blocks = bindings_.thread_local_blocks;
  if (const auto block =
          home_ != nullptr ? home_->frame().thread_local_block(module) : std::nullopt)
    blocks[&module] = *block;
  const auto found = blocks.find(&module);
  return found != blocks.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace wavestep::engine
