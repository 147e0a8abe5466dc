#include "symbols/expression.h"

#include <algorithm>
#include <array>
#include <utility>

#include "symbols/expression_machine.h"

namespace wavestep::symbols {
namespace {

constexpr uint64_t kMaxSteps = 10'000;
constexpr uint64_t kCallCost = 100;  // Which also bounds the depth of calls.
constexpr uint64_t kMaxPieceBits = uint64_t{1} << 40;

// Operations that a handler must tell apart.
constexpr uint8_t kSwap = 0x16, kXderef = 0x18, kLit0 = 0x30, kReg0 = 0x50, kBreg0 = 0x70;
constexpr uint8_t kCall2 = 0x98, kXderefType = 0xa7;
constexpr std::byte kPiece{0x93}, kBitPiece{0x9d};

StackValue number(uint64_t bits) { return {.bits = bits}; }
StackValue missing(std::string reason = kOptimizedOut) { return {.missing = std::move(reason)}; }
StackValue value_of(Address address) { return {.bits = address.offset, .space = address.space}; }

/// Upstream clang has numbers of its own for private and local memory.
AddressSpace upstream_address_space(uint64_t number) {
  if (number == 1) return AddressSpace::PrivateLane;
  return number == 2 ? AddressSpace::Local : dwarf_address_space(number);
}

}  // namespace

AddressSpace dwarf_address_space(uint64_t number) {
  using enum AddressSpace;
  for (const AddressSpace space : {Global, Generic, Local, PrivateLane, PrivateWave}) {
    if (static_cast<uint64_t>(space) == number) return space;
  }
  fail("Unknown address space {}.", number);
}

Location evaluate_location(ByteView expression, ExpressionContext& context,
                           std::optional<Address> initial) {
  try {
    auto location = ExpressionMachine(context, context.gpu.has_value()).run(expression, initial);
    if (!location) location = ExpressionMachine(context, false).run(expression, initial);
    return std::move(*location);
  } catch (const Error& error) {
    return Location::undefined(strfmt("error: {}", error.what()));
  }
}

std::optional<Location> ExpressionMachine::run(ByteView expression,
                                               std::optional<Address> initial) {
  if (initial) push(value_of(*initial));
  execute(expression);
  if (has_inferred_stack_ && spells_out_spaces_) return std::nullopt;
  if (stack_.empty()) return Location::undefined();

  Location result = pop_place().location;
  for (; !stack_.empty(); stack_.pop_back()) {
    if (top_is_open()) fail("Pieces of the location are left over.");
  }
  return result;
}

ExpressionMachine::Handler ExpressionMachine::handler_for(uint8_t opcode) {
  using M = ExpressionMachine;
  struct Row {
    Handler handler;
    uint8_t first;
    uint8_t count = 1;
  };
  // clang-format off
  static constexpr Row kRows[] = {
      {&M::op_addr, 0x03},             {&M::op_deref, 0x06},
      {&M::op_const<uint8_t>, 0x08},   {&M::op_const<int8_t>, 0x09},
      {&M::op_const<uint16_t>, 0x0a},  {&M::op_const<int16_t>, 0x0b},
      {&M::op_const<uint32_t>, 0x0c},  {&M::op_const<int32_t>, 0x0d},
      {&M::op_const<uint64_t>, 0x0e},  {&M::op_const<int64_t>, 0x0f},
      {&M::op_constu, 0x10},           {&M::op_consts, 0x11},
      {&M::op_dup, 0x12},              {&M::op_drop, 0x13},
      {&M::op_over, 0x14},             {&M::op_pick, 0x15},
      {&M::op_swap, kSwap},            {&M::op_rot, 0x17},
      {&M::op_xderef, kXderef},        {&M::op_unary, 0x19},
      {&M::op_binary, 0x1a, 5},        {&M::op_unary, 0x1f, 2},
      {&M::op_binary, 0x21, 2},        {&M::op_plus_uconst, 0x23},
      {&M::op_binary, 0x24, 4},        {&M::op_bra, 0x28},
      {&M::op_binary, 0x29, 6},        {&M::op_skip, 0x2f},
      {&M::op_lit, kLit0, 32},         {&M::op_reg, kReg0, 32},
      {&M::op_breg, kBreg0, 32},       {&M::op_regx, 0x90},
      {&M::op_fbreg, 0x91},            {&M::op_bregx, 0x92},
      {&M::op_piece, 0x93},            {&M::op_deref_size, 0x94},
      {&M::op_xderef, 0x95},           {&M::op_nop, 0x96},
      {&M::op_call, kCall2, 2},        {&M::op_form_tls_address, 0x9b},
      {&M::op_call_frame_cfa, 0x9c},   {&M::op_bit_piece, 0x9d},
      {&M::op_implicit_value, 0x9e},   {&M::op_stack_value, 0x9f},
      {&M::op_implicit_pointer, 0xa0}, {&M::op_addrx, 0xa1},
      {&M::op_constx, 0xa2},           {&M::op_entry_value, 0xa3},
      {&M::op_const_type, 0xa4},       {&M::op_regval_type, 0xa5},
      {&M::op_deref_type, 0xa6},       {&M::op_xderef, kXderefType},
      {&M::op_convert, 0xa8},          {&M::op_reinterpret, 0xa9},
      // GNU's, most of which became those of DWARF 5.
      {&M::op_form_tls_address, 0xe0}, {&M::op_nop, 0xf0},
      {&M::op_implicit_pointer, 0xf2}, {&M::op_entry_value, 0xf3},
      {&M::op_const_type, 0xf4},       {&M::op_regval_type, 0xf5},
      {&M::op_deref_type, 0xf6},       {&M::op_convert, 0xf7},
      {&M::op_reinterpret, 0xf9},      {&M::op_parameter_ref, 0xfa},
      {&M::op_addrx, 0xfb},            {&M::op_constx, 0xfc},
      {&M::op_llvm_user, 0xe9},
  };
  // clang-format on
  static const auto handlers = [] {
    std::array<Handler, 256> all{};
    for (const Row& row : kRows) std::fill_n(all.begin() + row.first, row.count, row.handler);
    // LLVM's operations once had opcodes of their own, in the order of their sub-opcodes.
    for (unsigned old = 0xe1; old <= 0xe8; ++old) all[old] = llvm_handler_for(old - 0xe1 + 0x02);
    for (unsigned old = 0xea; old <= 0xec; ++old) all[old] = llvm_handler_for(old - 0xea + 0x0a);
    return all;
  }();
  if (handlers[opcode] == nullptr) fail("Unhandled DWARF expression opcode {:#x}.", opcode);
  return handlers[opcode];
}

ExpressionMachine::Handler ExpressionMachine::llvm_handler_for(uint64_t sub_opcode) {
  using M = ExpressionMachine;
  static constexpr Handler kFromOne[] = {
      &M::op_nop,
      &M::op_form_aspace_address,
      &M::op_push_lane,
      &M::op_offset,
      &M::op_offset_uconst,
      &M::op_bit_offset,
      &M::op_call_frame_entry_reg,
      &M::op_undefined,
      &M::op_aspace_bregx,
      &M::op_piece_end,
      &M::op_extend,
      &M::op_select_bit_piece,
  };
  if (sub_opcode - 1 >= std::size(kFromOne)) fail("Unhandled DW_OP_LLVM_user {:#x}.", sub_opcode);
  return kFromOne[sub_opcode - 1];
}

void ExpressionMachine::execute(ByteView expression) {
  const ByteView outer_expression = std::exchange(expression_, expression);
  const Cursor outer_code = std::exchange(code_, Cursor(expression));
  while (!code_.at_end()) {
    spend(1);
    previous_opcode_ = std::exchange(opcode_, code_.read<uint8_t>());
    (this->*handler_for(opcode_))();
  }
  expression_ = outer_expression;
  code_ = outer_code;
}

void ExpressionMachine::spend(uint64_t steps) {
  if (steps > kMaxSteps - steps_) fail("The DWARF expression takes too many steps.");
  steps_ += steps;
}

ExpressionMachine::Entry& ExpressionMachine::peek(size_t depth) {
  if (depth >= stack_.size()) fail("DWARF expression stack underflow.");
  Entry& entry = stack_[stack_.size() - 1 - depth];
  // Whoever looks at a large composite may go on to copy it.
  if (const auto* place = std::get_if<Place>(&entry)) spend(place->location.pieces.size() / 8);
  return entry;
}

ExpressionMachine::Entry ExpressionMachine::pop() {
  Entry entry = std::move(peek(0));
  stack_.pop_back();
  return entry;
}

StackValue ExpressionMachine::pop_value() {
  Entry entry = pop();
  if (auto* value = std::get_if<StackValue>(&entry)) return std::move(*value);
  const Location& location = std::get<Place>(entry).location;
  if (const auto address = location.address()) return value_of(*address);
  if (location.pieces.size() == 1 && location.pieces.front().kind == Piece::Kind::Undefined) {
    return missing(location.pieces.front().reason);
  }
  fail("A location is used as a number.");
}

ExpressionMachine::Place ExpressionMachine::pop_place() {
  Entry entry = pop();
  if (auto* place = std::get_if<Place>(&entry)) return std::move(*place);
  const StackValue& value = std::get<StackValue>(entry);
  if (!value.missing.empty()) return {Location::undefined(value.missing)};
  // A pointer that GPU code keeps in memory is flat. Clang describes one that is in a pair of
  // registers as if each half were the address of a piece.
  if (value.is_from_gpu_register && !value.space) return {Location::undefined(kLocationUnknown)};
  const AddressSpace usual = infers_stack_ ? AddressSpace::Generic : AddressSpace::Global;
  return {Location::in_memory({value.bits, value.space.value_or(usual)})};
}

void ExpressionMachine::push_address(uint64_t file_address) {
  push(value_of({file_address + context_.load_bias}));
}

bool ExpressionMachine::top_is_open() const {
  const Place* top = stack_.empty() ? nullptr : std::get_if<Place>(&stack_.back());
  return top != nullptr && top->is_open;
}

uint64_t ExpressionMachine::read_indexed_address() {
  const auto address = context_.indexed_address(code_.uleb());
  if (!address) fail("An address is missing from .debug_addr.");
  return *address;
}

StackType ExpressionMachine::read_type() {
  const uint64_t offset = code_.uleb();
  const auto type = offset == 0 ? StackType{} : context_.base_type(offset);
  if (!type || type->size == 0 || type->size > 8) fail("Unsupported type in a DWARF expression.");
  return *type;
}

StackValue ExpressionMachine::load(const Location& location, uint64_t size, StackType type) {
  if (size > sizeof(uint64_t)) fail("A DWARF expression reads too much at once.");
  Contents contents = read_bits(location, size * 8, context_.frame);
  if (!contents.gaps.empty()) return missing(std::move(contents.gaps.front().reason));
  return reinterpret(number(to_unsigned(contents.bytes)), type);
}

ExpressionMachine::Place ExpressionMachine::register_place(uint64_t id) const {
  if (id > UINT32_MAX) fail("Unknown register {}.", id);
  if (!context_.gpu || !amdgpu::is_vector(id)) return {Location::in_register(id)};
  constexpr unsigned kLaneBits = 32;
  return {Location::in_register(id, context_.frame.lane() * kLaneBits).truncated(kLaneBits),
          /*is_open=*/false, /*implies_lane=*/true};
}

StackValue ExpressionMachine::register_value(uint64_t id) {
  const Place place = register_place(id);
  const std::optional<Bytes> bytes = context_.frame.read_register(id);
  if (!bytes) return missing();
  const uint64_t bits = to_unsigned(*bytes);
  if (!infers_stack_ || (id != amdgpu::kStackPointer && id != amdgpu::kFramePointer)) {
    StackValue value = place.implies_lane ? load(place.location, sizeof(uint32_t)) : number(bits);
    value.is_from_gpu_register = infers_stack_;
    return value;
  }
  has_inferred_stack_ = true;
  return value_of({bits / context_.gpu->stack_scale, AddressSpace::PrivateLane});
}

void ExpressionMachine::push_sum(const StackValue& base, int64_t offset) {
  push(compute(Arithmetic::Plus, base, number(offset)));
}

void ExpressionMachine::push_in_space(StackValue address, const StackValue& space) {
  if (!space.missing.empty()) return push(space);
  address.space = dwarf_address_space(space.bits);
  if (address.space > AddressSpace::Generic) address.bits &= UINT32_MAX;
  push(std::move(address));
}

void ExpressionMachine::mark_space(StackValue address, AddressSpace space) {
  // The optimiser leaves the mark in place when it moves a variable from memory to registers.
  const bool is_piece =
      !code_.at_end() && (code_.rest().front() == kPiece || code_.rest().front() == kBitPiece);
  const bool is_value = context_.gpu->is_optimized && space == AddressSpace::PrivateLane &&
                        !address.space && address.missing.empty() &&
                        (is_piece || (code_.at_end() && context_.gpu->fits_register));
  if (is_value) return push(Location::of_value(to_bytes(static_cast<uint32_t>(address.bits))));
  address.space = space;
  push(std::move(address));
}

void ExpressionMachine::displace(const StackValue& distance, unsigned unit_bits) {
  Place place = pop_place();
  if (!distance.missing.empty()) return push(distance);
  if (place.implies_lane && distance.depends_on_lane) {  // It was not left unsaid after all.
    place.location = Location::in_register(place.location.pieces.front().register_id);
  }
  if (const auto address = place.location.address(); address && unit_bits == 8) {
    return push(value_of(*address + distance.bits));  // Memory can also be passed backwards.
  }
  if (distance.bits > kMaxPieceBits) fail("A location is displaced past its storage.");
  push(place.location.advanced(distance.bits * unit_bits));
}

void ExpressionMachine::add_piece(uint64_t bit_size, uint64_t bit_offset) {
  const bool is_absent = stack_.empty() || top_is_open();
  const Location part = is_absent ? Location::undefined() : pop_place().location;
  if (!top_is_open()) stack_.emplace_back(Place{.is_open = true});
  append(std::get<Place>(stack_.back()).location, part.advanced(bit_offset), bit_size);
}

void ExpressionMachine::append(Location& whole, const Location& part, uint64_t bit_size) {
  if (bit_size > kMaxPieceBits) fail("A piece of a location is too large.");
  Location bounded = part.truncated(bit_size);
  spend(1 + part.pieces.size() / 8 + bounded.pieces.size());
  std::ranges::move(bounded.pieces, std::back_inserter(whole.pieces));
}

void ExpressionMachine::op_lit() { push(number(opcode_ - kLit0)); }
void ExpressionMachine::op_constu() { push(number(code_.uleb())); }
void ExpressionMachine::op_consts() { push(number(code_.sleb())); }
void ExpressionMachine::op_constx() { push(number(read_indexed_address())); }
void ExpressionMachine::op_addr() { push_address(code_.read<uint64_t>()); }
void ExpressionMachine::op_addrx() { push_address(read_indexed_address()); }

void ExpressionMachine::op_const_type() {
  const StackType type = read_type();
  push(reinterpret(number(to_unsigned(code_.take(code_.read<uint8_t>()))), type));
}

void ExpressionMachine::op_dup() { stack_.push_back(Entry(peek(0))); }
void ExpressionMachine::op_drop() { pop(); }
void ExpressionMachine::op_over() { stack_.push_back(Entry(peek(1))); }
void ExpressionMachine::op_pick() { stack_.push_back(Entry(peek(code_.read<uint8_t>()))); }
void ExpressionMachine::op_swap() { std::swap(peek(0), peek(1)); }

void ExpressionMachine::op_rot() {
  std::swap(peek(0), peek(1));
  std::swap(peek(1), peek(2));
}

void ExpressionMachine::op_unary() {
  const StackValue operand = pop_value();
  push(compute(Arithmetic(opcode_), operand, operand));
}

void ExpressionMachine::op_binary() {
  const StackValue right = pop_value();
  push(compute(Arithmetic(opcode_), pop_value(), right));
}

void ExpressionMachine::op_plus_uconst() { push_sum(pop_value(), code_.uleb()); }
void ExpressionMachine::op_convert() { push(convert(pop_value(), read_type())); }
void ExpressionMachine::op_reinterpret() { push(reinterpret(pop_value(), read_type())); }

void ExpressionMachine::op_skip() {
  const auto distance = code_.read<int16_t>();
  code_.seek(code_.offset() + distance);
}

void ExpressionMachine::op_bra() {
  const StackValue condition = pop_value();
  if (!condition.missing.empty()) {  // Neither way can be followed.
    stack_.clear();
    push(condition);
    code_.seek(expression_.size());
  } else if (condition.bits != 0) {
    op_skip();
  } else {
    code_.read<int16_t>();
  }
}

void ExpressionMachine::op_call() {
  spend(kCallCost);
  const auto body = context_.procedure(to_unsigned(code_.take(opcode_ == kCall2 ? 2 : 4)));
  if (!body) fail("A DWARF expression calls a procedure that does not exist.");
  execute(*body);
}

void ExpressionMachine::op_breg() { push_sum(register_value(opcode_ - kBreg0), code_.sleb()); }

void ExpressionMachine::op_bregx() {
  const StackValue base = register_value(code_.uleb());
  push_sum(base, code_.sleb());
}

void ExpressionMachine::op_fbreg() {
  Location base = context_.frame_base();
  if (base.pieces.size() == 1 && base.pieces.front().kind == Piece::Kind::Register) {
    push(register_value(base.pieces.front().register_id));
  } else {
    push(std::move(base));
  }
  push_sum(pop_value(), code_.sleb());
}

void ExpressionMachine::op_regval_type() {
  const Place place = register_place(code_.uleb());
  const StackType type = read_type();
  push(load(place.location, type.size, type));
}

void ExpressionMachine::op_deref() { push(load(pop_place().location, sizeof(uint64_t))); }
void ExpressionMachine::op_deref_size() { push(load(pop_place().location, code_.read<uint8_t>())); }

void ExpressionMachine::op_deref_type() {
  const auto size = code_.read<uint8_t>();
  push(load(pop_place().location, size, read_type()));
}

void ExpressionMachine::op_xderef() {
  StackValue address = pop_value();
  const StackValue space = pop_value();
  // Clang's `ADDRESS, SPACE, swap, xderef` reads nothing: it says where the address leads.
  if (context_.gpu && opcode_ == kXderef && previous_opcode_ == kSwap) {
    return mark_space(std::move(address), upstream_address_space(space.bits));
  }
  const uint64_t size = opcode_ == kXderef ? sizeof(uint64_t) : code_.read<uint8_t>();
  const StackType type = opcode_ == kXderefType ? read_type() : StackType{};
  push_in_space(std::move(address), space);
  push(load(pop_place().location, size, type));
}

void ExpressionMachine::op_call_frame_cfa() {
  const auto cfa = context_.cfa();
  push(cfa ? value_of(*cfa) : missing(kLocationUnknown));
}

void ExpressionMachine::op_form_tls_address() {
  const StackValue offset = pop_value();
  const auto block = context_.thread_local_block();
  push(block ? compute(Arithmetic::Plus, number(*block), offset)
             : missing("thread-local storage not found"));
}

// These two ask what the caller passed, which nothing here can prove.
void ExpressionMachine::op_entry_value() {
  code_.block();
  push(missing());
}

void ExpressionMachine::op_parameter_ref() {
  code_.read<uint32_t>();
  push(missing());
}

void ExpressionMachine::op_reg() { stack_.emplace_back(register_place(opcode_ - kReg0)); }
void ExpressionMachine::op_regx() { stack_.emplace_back(register_place(code_.uleb())); }

void ExpressionMachine::op_implicit_value() {
  const ByteView bytes = code_.block();
  spend(bytes.size() / 8);
  push(Location::of_value({bytes.begin(), bytes.end()}));
}

void ExpressionMachine::op_implicit_pointer() {
  push(Location{{{.kind = Piece::Kind::ImplicitPointer,
                  .pointee_id = code_.read<uint32_t>(),
                  .pointee_offset = code_.sleb()}}});
}

void ExpressionMachine::op_stack_value() {
  const StackValue value = pop_value();
  if (!value.missing.empty()) return push(value);
  // The program's pointer would be flat, and the offset alone is not its value.
  if (value.space > AddressSpace::Generic && has_inferred_stack_) return push(missing());
  Bytes bytes = to_bytes(value.bits);
  bytes.resize(value.type.size);
  push(Location::of_value(std::move(bytes)));
}

void ExpressionMachine::op_piece() { add_piece(std::min(code_.uleb(), kMaxPieceBits) * 8, 0); }

void ExpressionMachine::op_bit_piece() {
  const uint64_t size = code_.uleb();
  add_piece(size, code_.uleb());
}

void ExpressionMachine::op_llvm_user() { (this->*llvm_handler_for(code_.uleb()))(); }

void ExpressionMachine::op_form_aspace_address() {
  spells_out_spaces_ = true;
  const StackValue space = pop_value();
  push_in_space(pop_value(), space);
}

void ExpressionMachine::op_aspace_bregx() {
  op_bregx();
  op_swap();
  op_form_aspace_address();
}

void ExpressionMachine::op_push_lane() {
  push(StackValue{.bits = context_.frame.lane(), .depends_on_lane = true});
}

void ExpressionMachine::op_offset() { displace(pop_value(), 8); }
void ExpressionMachine::op_offset_uconst() { displace(number(code_.uleb()), 8); }
void ExpressionMachine::op_bit_offset() { displace(pop_value(), 1); }
void ExpressionMachine::op_call_frame_entry_reg() { push(context_.entry_register(code_.uleb())); }
void ExpressionMachine::op_undefined() { push(Location::undefined()); }

void ExpressionMachine::op_piece_end() {
  if (!top_is_open()) fail("There is no composite location to end.");
  std::get<Place>(stack_.back()).is_open = false;
}

void ExpressionMachine::op_extend() {
  const uint64_t bit_size = code_.uleb();
  const Location part = pop_place().location;
  Location whole;
  for (uint64_t count = code_.uleb(); count > 0; --count) append(whole, part, bit_size);
  push(std::move(whole));
}

void ExpressionMachine::op_select_bit_piece() {
  const uint64_t bit_size = code_.uleb();
  const uint64_t count = code_.uleb();
  const StackValue mask = pop_value();
  const Location if_set = pop_place().location;
  const Location if_clear = pop_place().location;
  if (!mask.missing.empty()) return push(mask);
  if (count > mask.type.size * 8) fail("A mask has fewer bits than there are pieces to select.");
  Location whole;
  for (uint64_t i = 0; i < count; ++i) {
    append(whole, ((mask.bits >> i & 1) != 0 ? if_set : if_clear).advanced(i * bit_size), bit_size);
  }
  push(std::move(whole));
}

}  // namespace wavestep::symbols
