#include "engine/check/shared_objects.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/launches/regions.h"

namespace wavestep::engine {
namespace {

using findings::Object;
using findings::VariableLayout;
using symbols::Variable;

/// A frame of which only a few numbers are known.
class BareFrame final : public symbols::FrameAccess {
 public:
  BareFrame(const Image& image, uint64_t pc) : image_(image), pc_(pc) {}

  void set_kernel(uint64_t entry) { kernel_entry_ = entry; }
  void set_register(RegisterId id, uint32_t value) { registers_[id] = value; }

  symbols::Location locate(const Variable& variable) {
    return image_.module->locate(variable, {*this, image_.bias, pc_ - image_.bias});
  }

 private:
  std::optional<Bytes> read_register(RegisterId id) override {
    const auto found = registers_.find(id);
    if (found == registers_.end()) return std::nullopt;
    const ByteView value = bytes_of(found->second);
    return Bytes(value.begin(), value.end());
  }
  void write_register(RegisterId, ByteView) override {}
  size_t read_memory(Address, ByteSpan) override { return 0; }
  size_t write_memory(Address, ByteView) override { return 0; }
  unsigned lane_count() override { return image_.module->wave_size(); }
  std::optional<uint64_t> kernel_entry() override { return kernel_entry_; }

  const Image& image_;
  uint64_t pc_;
  std::optional<uint64_t> kernel_entry_;
  std::map<RegisterId, uint32_t> registers_;
};

void collect_variables(const symbols::Scope& scope, std::set<const Variable*>& variables) {
  for (const Variable* variable : scope.variables) {
    if (!variable->is_parameter) variables.insert(variable);
  }
  for (const symbols::Scope* child : scope.children) collect_variables(*child, variables);
}

/// Those outside functions, and in the kernel and all that it might call.
std::set<const Variable*> variables_near(const Image& image, uint64_t kernel_entry) {
  const symbols::Module& module = *image.module;
  const auto globals = module.list_variables([](std::string_view) { return true; });
  std::set<const Variable*> variables(globals.begin(), globals.end());
  for (const symbols::ElfSymbol& symbol : module.symbols()) {
    if (!symbol.is_code() || (symbol.is_kernel && symbol.address + image.bias != kernel_entry))
      continue;
    if (const symbols::Function* function = module.function_at(symbol.address))
      collect_variables(*function->body, variables);
  }
  return variables;
}

/// Sorts the variables. A gap after one is padding if it is too small for any that is `unplaced`,
/// and no more than the alignment of what follows explains.
void find_padding(VariableLayout& layout, uint64_t least_unplaced) {
  std::vector<Object>& variables = layout.variables;
  std::ranges::sort(variables, {}, &Object::range);
  const auto repeated = std::ranges::unique(variables, {}, &Object::range);
  variables.erase(repeated.begin(), repeated.end());
  for (size_t index = 1; index < variables.size(); ++index) {
    const AddressRange gap{variables[index - 1].range.end, variables[index].range.begin};
    if (!gap.empty() && gap.size() < std::min(gap.end & -gap.end, least_unplaced))
      layout.padding.push_back(gap);
  }
}

}  // namespace

VariableLayout shared_layout(const Image& image, uint64_t kernel_entry) {
  // The compiler aligns no variable more than this unless it is asked to.
  constexpr uint64_t kWidestPadding = 16;
  VariableLayout layout;
  uint64_t least_unplaced = kWidestPadding;
  BareFrame frame(image, kernel_entry);
  frame.set_kernel(kernel_entry);
  for (const Variable* variable : variables_near(image, kernel_entry)) {
    const symbols::Location location = frame.locate(*variable);
    const std::optional<Address> address = location.address();
    const uint64_t size = variable->type->size();
    if (address && address->space == AddressSpace::Local) {
      const uint64_t end = variable->is_dynamic_shared ? UINT32_MAX : address->offset + size;
      layout.variables.push_back({{address->offset, end}, variable->name});
    } else if (std::ranges::count(location.pieces, symbols::kLocationUnknown,
                                  &symbols::Piece::reason) != 0) {
      // The optimiser may have split it into its elements.
      least_unplaced = 0;
    }
  }
  find_padding(layout, least_unplaced);
  return layout;
}

std::vector<Object> shared_objects(const Program& program, uint64_t kernel_entry) {
  const Image* const image = program.image_at(kernel_entry);
  if (image == nullptr) return {};
  std::vector<Object> variables = shared_layout(*image, kernel_entry).variables;
  std::erase_if(variables, [](const Object& variable) { return variable.range.end == UINT32_MAX; });
  return variables;
}

VariableLayout device_layout(const Image& image) {
  constexpr uint64_t kPage = 4096;
  const symbols::Module& module = *image.module;
  const auto is_writable = [&](uint64_t address) {
    return std::ranges::any_of(module.segments(), [&](const symbols::Segment& segment) {
      return segment.is_writable && segment.range.contains(address - image.bias);
    });
  };
  VariableLayout layout;
  std::vector<AddressRange> others;
  for (const symbols::ElfSymbol& symbol : module.symbols()) {
    const AddressRange range = AddressRange{0, symbol.size} + symbol.address + image.bias;
    if (is_device_variable(symbol)) {
      layout.variables.push_back({range, symbol.name()});
    } else if (!range.empty()) {
      others.push_back(range);
    }
  }
  // Without local symbols, or among constants, there may be data that has no name.
  const bool is_stripped = std::ranges::all_of(module.symbols(), &symbols::ElfSymbol::is_global);
  find_padding(layout, is_stripped ? 0 : UINT64_MAX);
  const uint64_t end = image.extent().end;
  if (!layout.variables.empty() && layout.variables.back().range.end == end && end % kPage != 0)
    layout.padding.push_back({end, (end / kPage + 1) * kPage});
  std::erase_if(layout.padding, [&](AddressRange gap) {
    return !is_writable(gap.begin - 1) || std::ranges::any_of(others, [&](AddressRange other) {
      return other.begin < gap.end && gap.begin < other.end;
    });
  });
  return layout;
}

std::optional<Object> private_object(const Image& image, uint64_t pc, uint32_t stack_pointer,
                                     uint32_t frame_pointer, uint64_t offset) {
  BareFrame frame(image, pc);
  frame.set_register(amdgpu::kStackPointer, stack_pointer);
  frame.set_register(amdgpu::kFramePointer, frame_pointer);
  for (auto* scope = image.module->scope_at(pc - image.bias); scope != nullptr;
       scope = scope->parent) {
    for (const Variable* variable : scope->variables) {
      const std::optional<Address> address = frame.locate(*variable).address();
      if (!address || address->space != AddressSpace::PrivateLane) continue;
      const AddressRange range = AddressRange{0, variable->type->size()} + address->offset;
      if (range.contains(offset)) return Object{range, variable->name};
    }
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
