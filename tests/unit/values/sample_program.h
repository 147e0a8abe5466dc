#pragma once

#include <array>
#include <cstdint>

#include "unit/values/fake_context.h"
#include "values/expression.h"

namespace wavestep::values {

/// A frame with a variable of most kinds, for the unit tests and the fuzzer.
class SampleProgram : public FakeContext {
 public:
  SampleProgram() {
    add_scalars();
    add_records();
    add_gpu_values();
    add_library_values();
    add_functions();
  }

  const Type* type(std::string_view text) { return parse_type(text, *this); }
  uint64_t address(const char* local) { return locals[local].address()->offset; }

 private:
  void add_scalars() {
    locals["i"] = place(type("int"), 5);
    locals["u"] = place(type("unsigned"), 4000000000U);
    locals["d"] = place(type("double"), 2.5);
    locals["a"] = place(type("int[4]"), std::array{1, 2, 3, 4});
    locals["p"] = place(type("int*"), address("a") + 4);
    locals["r"] = place(type("int&"), address("i"));
    locals["text"] = place(type("char[8]"), "hi\n\033");
    locals["gone"] = Value::unknown(type("int"));
    locals["lost"] = Value::unknown(type("int*"));
    locals["ocean"] = Value::at(type("int[1000000000]"), Address{kOcean});
    globals["i"] = place(type("int"), 99);
    globals["mystery"] = place(types().untyped_data(), 7);
    define({.kind = TypeKind::Enum, .name = "Mode", .byte_size = 4, .target = type("unsigned")},
           {.enumerators = {{"Read", 1}, {"Write", 2}}});
  }

  void add_records() {
    const Type* integer = type("int");
    const Type* point = define({.kind = TypeKind::Struct, .name = "Point"},
                               {.size = 8, .members = {{"x", integer, 0}, {"y", integer, 32}}});
    locals["point"] = place(point, std::array{3, 4});
    locals["bits"] = place(
        define({.kind = TypeKind::Struct, .name = "Bits"},
               {.size = 4, .members = {{"low", type("unsigned"), 0, 3}, {"high", integer, 3, 7}}}),
        0x3fdU);
    registers[3] = to_bytes(uint64_t{11});
    locals["split"] = Value::at(
        point, symbols::Location{
                   {{.kind = symbols::Piece::Kind::Register, .bit_size = 32, .register_id = 3}}});
    locals["knot"] = Value::at(
        define_struct("Knot",
                      [](const Type* self) -> symbols::TypeBody {
                        return {.size = 8, .bases = {{self}}, .members = {{"a", self}, {"", self}}};
                      }),
        Address{kMemory});
  }

  void add_gpu_values() {
    locals["lane_local"] = Value::at(type("int"), Address{0x24, AddressSpace::PrivateLane});
    globals["threadIdx"] = types().hip_builtin_vec(68, 0, 0);
    locals["h"] =
        place(define({.kind = TypeKind::Struct, .name = "__half"}, {.size = 2}), uint16_t{0x3e00});
    locals["bf"] = place(define({.kind = TypeKind::Struct, .name = "hip_bfloat16"}, {.size = 2}),
                         uint16_t{0x4020});
    locals["v"] =
        place(define({.kind = TypeKind::Struct, .name = "HIP_vector_type<float, 4U>"},
                     {.size = 16,
                      .template_arguments = {{"T", type("float")}, {"rank", type("unsigned"), 4}}}),
              std::array{1.0F, 2.0F, 3.0F, 4.0F});
    registers[1] = to_bytes(std::array<int32_t, 64>{7});
    dollars["v0"] = Value::at(types().vector_of(types().sized_integer(4, true), 64),
                              symbols::Location::in_register(1));
    constexpr Flag kFlags[] = {{"SCC", 0}, {"PRIO", 1, 2}, {"HALT", 3}};
    dollars["status"] = Value::integer(types().flags("status", 4, kFlags), 5);
  }

  /// `path` names nested members; the innermost has `fields`, each a word.
  const Type* library_type(const std::string& name, std::vector<std::string> path,
                           const std::vector<std::string>& fields) {
    symbols::TypeBody body{.size = fields.size() * 8};
    for (const std::string& field : fields) {
      body.members.push_back({field, type("int*"), body.members.size() * 64});
    }
    for (; !path.empty(); path.pop_back()) {
      body.members = {{path.back(), types().add({.kind = TypeKind::Struct}, body)}};
    }
    body.template_arguments = {{"T", type("int")}};
    return define({.kind = TypeKind::Class, .name = name}, body);
  }

  void add_library_values() {
    const uint64_t a = address("a");
    locals["vec"] = place(library_type("std::vector<int, std::allocator<int> >", {"_M_impl"},
                                       {"_M_start", "_M_finish", "_M_end_of_storage"}),
                          std::array{a, a + 12, a + 16});
    locals["str"] =
        place(define({.kind = TypeKind::Class,
                      .name = "std::__cxx11::basic_string<char, std::char_traits<char>, "
                              "std::allocator<char> >"},
                     {.is_complete = false}),
              std::array<uint64_t, 4>{address("text"), 2});
    const uint64_t node = allocate(16);
    write_memory({node}, bytes_of(std::array<uint64_t, 2>{node, 8}));
    locals["ring"] =
        place(library_type("std::forward_list<int>", {"_M_impl", "_M_head"}, {"_M_next"}), node);
  }

  void add_functions() {
    const auto constant = [this](const char* expression) {
      return [value = evaluate(expression, *this)](std::span<const Value>) { return value; };
    };
    define_function("pick", type("int(int)"), constant("1"));
    define_function("pick", type("int(double)"), constant("2"));
    define_function("pick", type("int(const char*)"), constant("3"));
    define_function("pick", type("int(const Point&)"), constant("4"));
    define_function("bare", types().untyped_function(), constant("6"));
    define_function("length", type("int(const char*)"), [this](std::span<const Value> arguments) {
      return Value::integer(type("int"), std::ssize(to_text(arguments[0], *this)));
    });
  }
};

}  // namespace wavestep::values
