#pragma once

#include <variant>
#include <vector>

#include "symbols/cursor.h"
#include "symbols/expression.h"

namespace wavestep::symbols {

/// One run of an expression: the stack, and a member function for each operation.
///
/// As in LLVM's "DWARF Extensions For Heterogeneous Debugging", the stack holds locations as well
/// as numbers, and each turns into the other when an operation needs that. Plain DWARF is the
/// special case in which a location is only ever followed by a piece or by the end.
/// A malformed expression throws `Error`.
class ExpressionMachine {
 public:
  /// With `infers_stack`, an address made from s32, s33 or the frame base is private to the lane.
  ExpressionMachine(ExpressionContext& context, bool infers_stack)
      : context_(context), infers_stack_(infers_stack) {}

  /// Nothing if the stack was inferred and the expression then turned out to spell it out.
  std::optional<Location> run(ByteView expression, std::optional<Address> initial);

 private:
  struct Place {
    Location location;
    bool is_open = false;       ///< A composite that may get more pieces.
    bool implies_lane = false;  ///< A vector register, narrowed to the lane by convention.
  };
  using Entry = std::variant<StackValue, Place>;
  using Handler = void (ExpressionMachine::*)();

  static Handler handler_for(uint8_t opcode);
  static Handler llvm_handler_for(uint64_t sub_opcode);
  void execute(ByteView expression);
  void spend(uint64_t steps);

  Entry& peek(size_t depth);
  Entry pop();
  StackValue pop_value();
  Place pop_place();
  void push(StackValue value) { stack_.emplace_back(std::move(value)); }
  void push(Location location) { stack_.emplace_back(Place{std::move(location)}); }
  void push_address(uint64_t file_address);
  bool top_is_open() const;

  uint64_t read_indexed_address();
  StackType read_type();
  StackValue load(const Location& location, uint64_t size, StackType type = {});
  Place register_place(uint64_t id) const;
  StackValue register_value(uint64_t id);
  void push_sum(const StackValue& base, int64_t offset);
  void push_in_space(StackValue address, const StackValue& space);
  void mark_space(StackValue address, AddressSpace space);
  void displace(const StackValue& distance, unsigned unit_bits);
  void add_piece(uint64_t bit_size, uint64_t bit_offset);
  void append(Location& whole, const Location& part, uint64_t bit_size);

  // Numbers and the stack.
  template <class T>
  void op_const() {
    push(StackValue{.bits = static_cast<uint64_t>(code_.read<T>())});
  }
  void op_lit();
  void op_constu();
  void op_consts();
  void op_constx();
  void op_const_type();
  void op_addr();
  void op_addrx();
  void op_dup();
  void op_drop();
  void op_over();
  void op_pick();
  void op_swap();
  void op_rot();
  void op_unary();
  void op_binary();
  void op_plus_uconst();
  void op_convert();
  void op_reinterpret();
  // Control.
  void op_nop() {}
  void op_skip();
  void op_bra();
  void op_call();
  // Reading the program.
  void op_breg();
  void op_bregx();
  void op_fbreg();
  void op_regval_type();
  void op_deref();
  void op_deref_size();
  void op_deref_type();
  void op_xderef();
  void op_call_frame_cfa();
  void op_form_tls_address();
  void op_entry_value();
  void op_parameter_ref();
  // Locations.
  void op_reg();
  void op_regx();
  void op_implicit_value();
  void op_implicit_pointer();
  void op_stack_value();
  void op_piece();
  void op_bit_piece();
  // LLVM's.
  void op_llvm_user();
  void op_form_aspace_address();
  void op_push_lane();
  void op_offset();
  void op_offset_uconst();
  void op_bit_offset();
  void op_call_frame_entry_reg();
  void op_undefined();
  void op_aspace_bregx();
  void op_piece_end();
  void op_extend();
  void op_select_bit_piece();

  ExpressionContext& context_;
  bool infers_stack_;
  bool has_inferred_stack_ = false;
  bool spells_out_spaces_ = false;
  std::vector<Entry> stack_;
  ByteView expression_;
  Cursor code_{{}};
  uint8_t opcode_ = 0;
  uint8_t previous_opcode_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace wavestep::symbols
