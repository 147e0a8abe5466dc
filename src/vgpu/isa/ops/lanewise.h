#pragma once

#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/signature.h"

// Makes a vector operation of a function on one lane's values. The loop covers the whole row
// without a branch, so that the compiler can vectorise it; inactive lanes are left out afterwards.

namespace wavestep::vgpu {

/// The rows of an instruction's sources, as values of any type.
class LaneSources {
 public:
  LaneSources(Execution& x, const Instruction& in);

  template <class T>
  T get(unsigned index, size_t lane) const {
    const u64 high = sizeof(T) == 8 ? (*rows_[index][1])[lane] : 0;
    return from_bits<T>((*rows_[index][0])[lane] | high << 32);
  }

 private:
  std::array<std::array<const Row*, 2>, 3> rows_;
};

class LaneResults {
 public:
  template <class T>
  void set(size_t lane, T value) {
    const auto bits = to_bits(value);
    rows_[0][lane] = bits;
    if constexpr (sizeof(T) == 8) rows_[1][lane] = bits >> 32;
  }

  /// Writes the active lanes to the destination.
  void commit(Execution& x, const Instruction& in) const;

 private:
  std::array<Row, 2> rows_;
};

template <class Function, size_t... Index>
[[gnu::always_inline]] inline void apply_to_lanes(Execution& x, const Instruction& in,
                                                  std::index_sequence<Index...>) {
  using Types = SignatureOf<Function>;
  const LaneSources sources(x, in);
  LaneResults results;
  for (size_t first = 0, end = x.wave->lane_count; first < end; first += kLanes / 2) {
    for (size_t i = 0; i < kLanes / 2; ++i) {
      results.set(first + i, Function{}(sources.get<typename Types::template Argument<Index>>(
                                 Index, first + i)...));
    }
  }
  results.commit(x, in);
}

template <class Function>
void execute_lanewise(Execution& x, const Instruction& in) {
  apply_to_lanes<Function>(x, in, typename SignatureOf<Function>::Indexes{});
}

template <class Function>
constexpr Operation lanewise(std::string_view name, Function, unsigned traits = 0) {
  using Types = SignatureOf<Function>;
  return {name, execute_lanewise<Function>, kTypeOf<typename Types::Result>, Types::kSources,
          traits};
}

/// The same function on both elements of packed operands.
template <class Function, class Types = SignatureOf<Function>>
struct OnBoth;

template <class Function, class R, class... Args>
struct OnBoth<Function, Signature<R, Args...>> {
  Packed<R> operator()(Packed<Args>... values) const {
    return {Function{}(values.low...), Function{}(values.high...)};
  }
};

template <class Function>
constexpr Operation packed(std::string_view name, Function, unsigned traits = 0) {
  return lanewise(name, OnBoth<Function>{}, traits);
}

/// A function of two values, applied to three.
template <class Function>
struct OfThree {
  using T = typename SignatureOf<Function>::Result;
  T operator()(T a, T b, T c) const { return Function{}(Function{}(a, b), c); }
};

}  // namespace wavestep::vgpu
