// MFMA: D = A * B + C for one or more blocks of square matrices, spread over all lanes whatever
// EXEC says.

#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/signature.h"

namespace wavestep::vgpu {
namespace {

struct BrainFloat {
  u16 bits;
  operator float() const { return from_bits<float>(u32{bits} << 16); }
};

/// Each block multiplies a `side` x `depth` matrix by a `depth` x `side` one.
struct Shape {
  unsigned side;
  unsigned depth;
  unsigned blocks;

  constexpr unsigned inputs_per_lane() const { return side * depth * blocks / kLanes; }
  constexpr unsigned outputs_per_lane() const { return side * side * blocks / kLanes; }

  constexpr unsigned pack() const { return side | depth << 8 | blocks << 16; }
  static Shape unpack(unsigned bits) { return {bits & 0xff, bits >> 8 & 0xff, bits >> 16}; }
};

struct Place {
  unsigned lane;
  unsigned item;
};

/// Of A[line][k] or B[k][line].
Place input_place(const Shape& shape, unsigned block, unsigned line, unsigned k) {
  const unsigned per_lane = shape.inputs_per_lane();
  return {line + shape.side * (block + shape.blocks * (k / per_lane)), k % per_lane};
}

/// Of C[i][j] or D[i][j]. Bands of `height` rows fill the lanes, then further registers.
Place output_place(const Shape& shape, unsigned height, unsigned block, unsigned i, unsigned j) {
  const unsigned position = ((block * shape.side + i) / height) * shape.side + j;
  return {position % kLanes, position / kLanes * height + i % height};
}

template <class T>
T item_at(const Row* rows, Place place) {
  const unsigned bit = place.item * kWidth<T>;
  u64 bits = rows[bit / 32][place.lane] >> bit % 32;
  if constexpr (sizeof(T) == 8) bits |= u64{rows[bit / 32 + 1][place.lane]} << 32;
  if constexpr (sizeof(T) == 1) {
    return static_cast<T>(bits);
  } else {
    return from_bits<T>(bits);
  }
}

/// BLGP: the lane that supplies B in place of `lane`.
unsigned lane_for_b(unsigned pattern, unsigned lane) {
  switch (pattern) {
    case 0: return lane;
    case 1: return lane % 32;
    case 2: return lane % 32 + 32;
    case 3: return (lane + 16) % kLanes;
    default: return lane % 16 + 16 * (pattern - 4);
  }
}

template <class Sum, class Input>
Sum multiply_add(Input a, Input b, Sum sum) {
  if constexpr (std::is_integral_v<Sum>) {
    return sum + a * b;
  } else {
    return std::fma(static_cast<Sum>(a), static_cast<Sum>(b), sum);
  }
}

template <class Sum, class Input>
void mfma(Execution& x, const Instruction& in) {
  constexpr unsigned kDwords = sizeof(Sum) / 4, kHeight = kDwords == 2 ? 1 : 4;
  const Shape shape = Shape::unpack(in.operation->variant);
  // CBSZ and ABID: groups of blocks share the A of one of them.
  const unsigned group = (1U << (in.offset & 7)) - 1, chosen = in.offset >> 3 & 15 & group;
  const unsigned pattern = in.offset >> 7;
  if (group >= shape.blocks) return stop_as_illegal(x, in);
  const Row *a = x.rows(in.sources[0]), *b = x.rows(in.sources[1]);
  const Source& c = in.sources[2];

  std::array<Row, 32> result;
  for (unsigned cell = 0; cell < shape.blocks * shape.side * shape.side; ++cell) {
    const unsigned j = cell % shape.side, i = cell / shape.side % shape.side;
    const unsigned block = cell / shape.side / shape.side;
    const Place place = output_place(shape, kHeight, block, i, j);
    Sum sum =
        holds_rows(c.file) ? item_at<Sum>(x.rows(c), place) : from_bits<Sum>(x.scalar_pair(c));
    for (unsigned k = 0; k < shape.depth; ++k) {
      Place in_b = input_place(shape, block, j, k);
      in_b.lane = lane_for_b(pattern, in_b.lane);
      sum = multiply_add(item_at<Input>(a, input_place(shape, (block & ~group) | chosen, i, k)),
                         item_at<Input>(b, in_b), sum);
    }
    for (unsigned dword = 0; dword < kDwords; ++dword) {
      result[place.item * kDwords + dword][place.lane] = u64{to_bits(sum)} >> 32 * dword;
    }
  }
  std::copy_n(result.begin(), in.operation->result.dwords, x.rows(in.destination));
}

template <class Sum, class Input>
constexpr Operation matrix(std::string_view name, Shape shape) {
  const Type input = dwords(shape.inputs_per_lane() * sizeof(Input) / 4);
  const Type sum{kTypeOf<Sum>.dwords == 2 ? Kind::Double : Kind::Float,
                 static_cast<uint8_t>(shape.outputs_per_lane() * sizeof(Sum) / 4)};
  return {name, mfma<Sum, Input>, sum, {input, input, sum}, Matrix | Unmodified, shape.pack()};
}

constexpr Operation kOperations[] = {
    matrix<float, float>("f32_32x32x1f32", {32, 1, 2}),
    matrix<float, float>("f32_16x16x1f32", {16, 1, 4}),
    matrix<float, float>("f32_4x4x1f32", {4, 1, 16}),
    matrix<float, float>("f32_32x32x2f32", {32, 2, 1}),
    matrix<float, float>("f32_16x16x4f32", {16, 4, 1}),
    matrix<float, Half>("f32_32x32x4f16", {32, 4, 2}),
    matrix<float, Half>("f32_16x16x4f16", {16, 4, 4}),
    matrix<float, Half>("f32_4x4x4f16", {4, 4, 16}),
    matrix<float, Half>("f32_32x32x8f16", {32, 8, 1}),
    matrix<float, Half>("f32_16x16x16f16", {16, 16, 1}),
    matrix<u32, i8>("i32_32x32x4i8", {32, 4, 2}),
    matrix<u32, i8>("i32_16x16x4i8", {16, 4, 4}),
    matrix<u32, i8>("i32_4x4x4i8", {4, 4, 16}),
    matrix<u32, i8>("i32_32x32x8i8", {32, 8, 1}),
    matrix<u32, i8>("i32_16x16x16i8", {16, 16, 1}),
    matrix<float, BrainFloat>("f32_32x32x2bf16", {32, 2, 2}),
    matrix<float, BrainFloat>("f32_16x16x2bf16", {16, 2, 4}),
    matrix<float, BrainFloat>("f32_4x4x2bf16", {4, 2, 16}),
    matrix<float, BrainFloat>("f32_32x32x4bf16", {32, 4, 1}),
    matrix<float, BrainFloat>("f32_16x16x8bf16", {16, 8, 1}),
    matrix<float, BrainFloat>("f32_32x32x4bf16_1k", {32, 4, 2}),
    matrix<float, BrainFloat>("f32_16x16x4bf16_1k", {16, 4, 4}),
    matrix<float, BrainFloat>("f32_4x4x4bf16_1k", {4, 4, 16}),
    matrix<float, BrainFloat>("f32_32x32x8bf16_1k", {32, 8, 1}),
    matrix<float, BrainFloat>("f32_16x16x16bf16_1k", {16, 16, 1}),
    matrix<double, double>("f64_16x16x4f64", {16, 4, 1}),
};

}  // namespace

void add_matrix(Catalogue& catalogue) { catalogue.add("v_mfma_", kOperations, ""); }

}  // namespace wavestep::vgpu
