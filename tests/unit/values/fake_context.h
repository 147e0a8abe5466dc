#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/error.h"
#include "values/context.h"

namespace wavestep::values {

/// A program that is only a few tables and a little memory. Local and private memory are windows
/// onto that memory, as a GPU's apertures are.
class FakeContext : public Context, public symbols::FrameAccess {
 public:
  static constexpr uint64_t kMemory = 0x1000, kLocal = 0x3000, kPrivate = 0x4000, kEnd = 0x5000;

  using Table = std::map<std::string, Value, std::less<>>;
  using Body = std::function<Value(std::span<const Value>)>;

  Table locals;
  Table globals;
  Table dollars;
  std::map<RegisterId, Bytes> registers;
  /// Memory from here on reads as zeros without end.
  static constexpr uint64_t kOcean = uint64_t{1} << 40;
  uint64_t bytes_read = 0;

  /// Puts an object in memory.
  template <class T>
  Value place(const Type* type, const T& contents) {
    const Address address{allocate(sizeof contents)};
    write_memory(address, bytes_of(contents));
    return Value::at(type, address);
  }

  const Type* define(symbols::TypeHead head, symbols::TypeBody body = {}) {
    const Type* type = types().add(std::move(head), std::move(body));
    return named_types_[type->name] = type;
  }

  /// For a type that refers to itself.
  const Type* define_struct(const std::string& name,
                            const std::function<symbols::TypeBody(const Type*)>& body) {
    return named_types_[name] = types().add_lazy({.kind = TypeKind::Struct, .name = name},
                                                 [=, this] { return body(named_types_[name]); });
  }

  void define_function(const std::string& name, const Type* type, Body body) {
    functions_.push_back({name, Value::at(type, Address{allocate(1)}), std::move(body)});
  }

  Store& store() override { return store_; }
  symbols::FrameAccess& frame() override { return *this; }

  std::optional<Value> find_local(std::string_view name) override { return find(locals, name); }
  std::optional<Value> find_global(std::string_view name) override { return find(globals, name); }
  std::optional<Value> find_dollar(std::string_view name) override { return find(dollars, name); }
  std::optional<Value> find_in(std::string_view scope, std::string_view name) override {
    return scope == "main" || scope == "main.cpp" ? find(locals, name) : std::nullopt;
  }
  const Type* find_type(std::string_view name) override {
    return find(named_types_, name).value_or(nullptr);
  }
  bool is_namespace(std::string_view name) override { return name == "std"; }

  std::vector<Value> find_functions(std::string_view name) override {
    std::vector<Value> found;
    for (const Function& function : functions_) {
      if (function.name == name) found.push_back(function.value);
    }
    return found;
  }

  std::optional<SymbolOffset> symbol_at(uint64_t address) override {
    const Function* function = function_at(address);
    return function != nullptr ? std::optional(SymbolOffset{function->name}) : std::nullopt;
  }

  std::optional<uint64_t> address_of(std::string_view linkage_name) override {
    const std::vector<Value> found = find_functions(linkage_name);
    return found.empty() ? std::nullopt : std::optional(found.front().address()->offset);
  }

  uint64_t generic_address(Address address) override {
    if (address.space == AddressSpace::Local) return kLocal + address.offset;
    if (address.space == AddressSpace::PrivateLane) return kPrivate + address.offset;
    return address.offset;
  }

  Value call(uint64_t entry, const Type* /*type*/, std::span<const Value> arguments) override {
    const Function* function = function_at(entry);
    if (function == nullptr) fail("The program crashed.");
    return function->body(arguments);
  }

  uint64_t allocate(uint64_t size) override {
    if (size > kLocal - free_) fail("No memory available to program.");
    return std::exchange(free_, std::min(kLocal, (free_ + size + 15) / 16 * 16));
  }

  std::optional<Bytes> read_register(RegisterId id) override {
    return registers.contains(id) ? std::optional(registers[id]) : std::nullopt;
  }
  void write_register(RegisterId id, ByteView value) override {
    registers[id].assign(value.begin(), value.end());
  }

  size_t read_memory(Address address, ByteSpan out) override {
    bytes_read += out.size();
    if (address.offset >= kOcean) {
      std::ranges::fill(out, std::byte{0});
      return out.size();
    }
    const ByteSpan source = window(address, out.size());
    std::ranges::copy(source, out.begin());
    return source.size();
  }

  size_t write_memory(Address address, ByteView data) override {
    const ByteSpan target = window(address, data.size());
    std::ranges::copy(data.first(target.size()), target.begin());
    return target.size();
  }

 private:
  struct Function {
    std::string name;
    Value value;
    Body body;
  };

  template <class Item>
  static std::optional<Item> find(const std::map<std::string, Item, std::less<>>& table,
                                  std::string_view name) {
    const auto found = table.find(name.substr(name.starts_with("::") ? 2 : 0));
    return found == table.end() ? std::nullopt : std::optional(found->second);
  }

  const Function* function_at(uint64_t entry) const {
    for (const Function& function : functions_) {
      if (function.value.address()->offset == entry) return &function;
    }
    return nullptr;
  }

  ByteSpan window(Address address, size_t size) {
    const uint64_t flat = generic_address(address);
    if (flat < kMemory || flat >= kEnd) return {};
    return ByteSpan(memory_).subspan(flat, std::min(size, kEnd - flat));
  }

  Store store_;
  Bytes memory_ = Bytes(kEnd);
  uint64_t free_ = kMemory;
  std::map<std::string, const Type*, std::less<>> named_types_;
  std::vector<Function> functions_;
};

}  // namespace wavestep::values
