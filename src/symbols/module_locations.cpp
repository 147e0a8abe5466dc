// Where things are in the running program.

#include <algorithm>

#include "support/error.h"
#include "support/scope_exit.h"
#include "symbols/expression.h"
#include "symbols/module_parts.h"

namespace wavestep::symbols {
namespace {

/// Where the hardware finds each lane's stack by itself, s32 and s33 count one lane's bytes.
/// Elsewhere they count the whole wave's.
bool has_architected_scratch(std::string_view processor) {
  return processor.starts_with("gfx94") || processor.starts_with("gfx95") ||
         processor.starts_with("gfx9-4") ||
         (processor.starts_with("gfx1") && !processor.starts_with("gfx10"));
}

class VariableContext : public ExpressionContext {
 public:
  VariableContext(const Module& module, const CallFrames& call_frames, const FrameContext& frame,
                  const Variable& variable)
      : ExpressionContext(frame.access, frame.load_bias),
        module_(module),
        call_frames_(call_frames),
        pc_(frame.pc),
        root_(variable.unit->root()),
        function_(variable.scope != nullptr ? variable.scope->function->outermost() : nullptr) {
    if (module.architecture() != Architecture::Amdgpu) return;
    const bool is_per_lane = has_architected_scratch(module.processor());
    gpu = {.stack_scale = is_per_lane ? 1 : std::max(frame.access.lane_count(), 1U),
           .is_optimized = function_ != nullptr && function_->is_optimized,
           .fits_register = variable.type->size() <= sizeof(uint32_t)};
  }

  std::optional<Address> cfa() override { return call_frames_.cfa(pc_, load_bias, frame); }
  std::optional<uint64_t> thread_local_block() override {
    return frame.thread_local_block(module_);
  }

  Location entry_register(RegisterId id) override {
    return call_frames_.entry_register(id, pc_, load_bias, frame);
  }

  Location frame_base() override {
    if (function_ == nullptr || is_finding_frame_base_) return Location::undefined();
    is_finding_frame_base_ = true;
    const ScopeExit done([&] { is_finding_frame_base_ = false; });
    Location base = evaluate_location(function_->frame_base.at(pc_), *this);
    if (!gpu || base.address()) return base;

    // Until the prologue has run, s33 is the caller's and the stack holds nothing of this frame.
    if (AddressRange{function_->entry, module_.skip_prologue(function_->entry)}.contains(pc_)) {
      return Location::undefined("not yet stored");
    }
    // A kernel's frame starts its lane's private memory. It may name no register, or never set it.
    return function_->is_kernel ? Location::in_memory({0, AddressSpace::PrivateLane}) : base;
  }

  std::optional<uint64_t> indexed_address(uint64_t index) override {
    return root_.indexed_address(index);
  }

  std::optional<StackType> base_type(uint64_t unit_offset) override {
    const Die die = root_.at_unit_offset(unit_offset);
    if (die.tag() != DW_TAG_base_type) return std::nullopt;
    StackType type{.encoding = StackType::Encoding::Unsigned,
                   .size = static_cast<unsigned>(die.number(DW_AT_byte_size).value_or(0))};
    const uint64_t encoding = die.number(DW_AT_encoding).value_or(0);
    if (encoding == DW_ATE_float) type.encoding = StackType::Encoding::Float;
    if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char) {
      type.encoding = StackType::Encoding::Signed;
    }
    return type;
  }

  std::optional<Bytes> procedure(uint64_t unit_offset) override {
    const Die die = root_.at_unit_offset(unit_offset);
    if (!die) return std::nullopt;
    const LocationList list = die.locations(DW_AT_location);
    return Bytes(list.at(pc_).begin(), list.at(pc_).end());
  }

 private:
  const Module& module_;
  const CallFrames& call_frames_;
  uint64_t pc_;
  Die root_;
  const Function* function_;
  bool is_finding_frame_base_ = false;
};

/// DWARF puts a `__managed__` variable at NAME.managed, which holds only its initial value. The
/// runtime allocates the variable and stores its address in NAME.
Location follow_managed_pointer(const Module& module, Location location,
                                const FrameContext& frame) {
  constexpr std::string_view kSuffix = ".managed";
  const auto address = location.address();
  const ElfSymbol* symbol = address ? module.symbol_at(address->offset - frame.load_bias) : nullptr;
  if (symbol == nullptr || !symbol->linkage_name.ends_with(kSuffix)) return location;

  const std::string_view name = symbol->linkage_name;
  const ElfSymbol* pointer = module.find_symbol(name.substr(0, name.size() - kSuffix.size()));
  if (pointer == nullptr) return Location::undefined(kLocationUnknown);
  const auto target = read_unsigned(Location::in_memory({pointer->address + frame.load_bias}),
                                    sizeof(uint64_t), frame.access);
  return target.value_or(0) != 0 ? Location::in_memory({*target}) : location;
}

/// Clang lifts static variables out of their blocks, so one scope can have several of a name. Once
/// a later one has been declared, there is no telling whether the name still means this one.
bool may_be_out_of_scope(const Module& module, const Variable& variable, uint64_t pc) {
  if (variable.scope == nullptr) return false;
  const std::optional<LineEntry> here = module.line_at(pc);
  const Scope* scope = module.scope_at(pc);
  const bool is_here = here && scope != nullptr && scope->function == variable.scope->function;
  return std::ranges::any_of(variable.scope->variables, [&](const Variable* other) {
    return other->name == variable.name && other->declared.line > variable.declared.line &&
           (!is_here || other->declared.line <= here->source.line);
  });
}

Location locate_shared(const Module& module, SharedMemory& shared, const Variable& variable,
                       const FrameContext& frame) {
  const std::optional<uint64_t> entry = frame.access.kernel_entry();
  const Kernel* kernel = entry ? module.kernel_at(*entry - frame.load_bias) : nullptr;
  if (kernel == nullptr || may_be_out_of_scope(module, variable, frame.pc))
    return Location::undefined(kLocationUnknown);
  // What the launch adds comes after the fixed part, whose size includes any padding.
  const std::optional<uint64_t> offset = variable.is_dynamic_shared
                                             ? kernel->group_segment_size
                                             : shared.offset_of(variable.id, *kernel);
  if (offset) return Location::in_memory({*offset, AddressSpace::Local});
  return Location::undefined(kernel->group_segment_size == 0 ? kOptimizedOut : kLocationUnknown);
}

bool is_in_local_memory(const Location& location) {
  return std::ranges::any_of(location.pieces, [](const Piece& piece) {
    return piece.kind == Piece::Kind::Memory && piece.address.space == AddressSpace::Local;
  });
}

}  // namespace

Location Module::locate(const Variable& variable, const FrameContext& frame) const {
  const ByteView expression = variable.location.at(frame.pc);
  if (expression.empty() && variable.constant) return Location::of_value(*variable.constant);

  const bool may_be_shared =
      variable.location.entries.empty() && (expression.empty() || starts_from_symbol(expression));
  if (architecture() == Architecture::Amdgpu && may_be_shared) {
    SharedMemory& shared =
        parts_->shared_memory.get([&] { return SharedMemory(*this, parts_->debug()); });
    if (variable.is_dynamic_shared || shared.has(variable.id)) {
      return locate_shared(*this, shared, variable, frame);
    }
  }

  VariableContext context(*this, parts_->call_frames(), frame, variable);
  Location location = evaluate_location(expression, context);
  if (starts_from_symbol(expression) && is_in_local_memory(location))
    return Location::undefined(kLocationUnknown);
  return variable.scope == nullptr ? follow_managed_pointer(*this, std::move(location), frame)
                                   : location;
}

Location Module::locate_pointee(const Piece& pointer, const FrameContext& frame) const {
  DebugInfo& debug = parts_->debug();
  const Die die = debug.units.find(pointer.pointee_id);
  if (!die || pointer.pointee_offset < 0) return Location::undefined();
  Variable target = *debug.scopes.global_variable(die);
  target.scope = scope_at(frame.pc);
  return locate(target, frame).advanced(static_cast<uint64_t>(pointer.pointee_offset) * 8);
}

std::optional<CallerState> Module::unwind(const FrameContext& frame) const {
  return parts_->call_frames().unwind(frame.pc, frame.load_bias, frame.access);
}

Address locate_virtual_base(const BaseClass& base, Address object, FrameAccess& frame) {
  if (base.offset_expression.empty()) return object + base.offset;
  ExpressionContext context(frame);
  const auto address = evaluate_location(base.offset_expression, context, object).address();
  if (!address) fail("Cannot find a virtual base of the object at {}.", to_string(object));
  return *address;
}

}  // namespace wavestep::symbols
