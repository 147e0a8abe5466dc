#include "vgpu/isa/memory_steps.h"

#include <utility>

#include "vgpu/isa/ops/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/memory_steps.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/simd-inl.h"

#if HWY_TARGET == HWY_AVX2
#include "vgpu/isa/lane_addresses-inl.h"
#include "vgpu/isa/lent_moves-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
namespace {

template <Route Via, Direction Way, unsigned Size>
Step* access(Execution& x, Step* step);

/// Takes the place of `access` for as long as the instruction keeps to a paged clearing.
template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] HWY_FLATTEN Step* access_paged(Execution& x, Step* step) {
  if (x.exec() == 0) return next(x, step);
  const unsigned first = std::countr_zero(x.exec());
  const Lanes<Via> lanes(x, *step, first);
  if (!x.memory.clearing(step->site, Way).has_paged(lanes.address(lanes.low[first]), Size)) {
    step->run = access<Via, Way, Size>;
    return step->run(x, step);
  }
  return move_lent_evenly<Via, Way, Size>(x, *step, lanes) ? next(x, step) : by_handler(x, step);
}

/// Leaves this access to the handler, and prepares the way for the next.
template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] Step* miss(Execution& x, Step* step, uint64_t address) {
  x.memory.clear(step->site, Way, address);
  if (x.memory.clearing(step->site, Way).has_paged(address, Size))
    step->run = access_paged<Via, Way, Size>;
  return by_handler(x, step);
}

template <Direction Way, unsigned Size, Route Via>
HWY_INLINE Step* give_up(Execution& x, Step* step, const Lanes<Via>& lanes, uint32_t dword) {
  if constexpr (!Lanes<Via>::kIsLocal) {
    if (!lanes.is_in(*step, kLocalAperture) && !lanes.is_in(*step, kPrivateAperture))
      return miss<Via, Way, Size>(x, step, lanes.address(dword));
  }
  return by_handler(x, step);
}

/// Waves run too many instructions between their accesses for the processor to overlap them, and
/// its own prefetching ends with each page. So fetch what the next waves are likely to want, and
/// what this one will if it keeps its stride.
HWY_INLINE void prefetch(Clearing& clearing, const std::byte* host, size_t size) {
  constexpr uintptr_t kAhead = 1024, kLine = 64;
  const auto address = reinterpret_cast<uintptr_t>(host);
  const uintptr_t stride = address - std::exchange(clearing.last_access, address);
  const bool leaps = stride == std::exchange(clearing.last_stride, stride) && stride > 16 * kAhead;
  const uintptr_t wanted = address + (leaps ? 4 * stride : kAhead + size);
  WAVESTEP_UNROLLED for (uintptr_t line = 0; line < size; line += kLine)
      __builtin_prefetch(reinterpret_cast<const void*>(wanted + line));  // NOLINT(*-int-to-ptr)
}

/// Each lane has the same dwords of its own private memory, where they make whole rows.
template <Direction Way, unsigned Size>
HWY_INLINE Step* move_private_rows(Execution& x, Step* step, uint64_t base, uint32_t offset) {
  const WaveState& wave = *x.wave;
  constexpr unsigned kDwords = Size / 4;
  const uint64_t row_size = swizzle_private(4, 0, wave.lane_count);
  std::byte* const host = x.memory.find_private(base + offset / 4 * row_size, kDwords * row_size);
  if (offset % 4 != 0) return by_handler(x, step);
  if (host == nullptr) {
    x.memory.clear_private();
    return by_handler(x, step);
  }
  for (unsigned dword = 0; dword != kDwords; ++dword) {
    std::byte* const row = host + dword * row_size;
    if constexpr (Way == Direction::Store) {
      store_row_alone(wave, row, (&step->sources[kData].row(x))[dword]);
    } else {
      load_rows<1, 0>(wave, &step->results[0].row(x) + dword,
                      [&](size_t piece, U(&value)[1])
                          HWY_ATTR { Layout<4, 4>::load(row + piece * sizeof(U), value); });
    }
  }
  return next(x, step);
}

template <Route Via, Direction Way, unsigned Size>
HWY_FLATTEN Step* private_access(Execution& x, Step* step) {
  const WaveState& wave = *x.wave;
  const Instruction& in = *step->instruction;
  const LaneMask exec = wave.exec();
  if (exec == 0) return next(x, step);
  uint64_t base = wave.pair(kFlatScratch);
  uint32_t offset = step->number;
  if constexpr (Via == Route::Buffer) {
    const BufferDescriptor descriptor(wave, in.scalar);
    if (!descriptor.is_private()) return by_handler(x, step);
    base = descriptor.base() + x.scalar(in.sources[2]);
  } else if (in.has_base) {
    offset += wave.scalars[in.scalar];
  }
  if (holds_rows(step->sources[kAddress].file())) {
    const Row& offsets = step->sources[kAddress].row(x);
    const uint32_t first = offsets[std::countr_zero(exec)];
    if (!lies_on_line(wave, offsets, first, 0)) return by_handler(x, step);
    offset += first;
  }
  return move_private_rows<Way, Size>(x, step, base, offset);
}

/// The lanes lie anywhere in one clearing.
template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] HWY_FLATTEN Step* access_anywhere(Execution& x, Step* step) {
  constexpr unsigned kDwords = (Size + 3) / 4, kElements = elements_of(Via);
  const WaveState& wave = *x.wave;
  const LaneMask exec = wave.exec();
  const Lanes<Via> lanes(x, *step, std::countr_zero(exec));
  Row& dwords = x.temporaries[0];
  const auto extremes = lanes.survey(wave, std::countr_zero(exec), dwords);
  if (!extremes || extremes->second - extremes->first > INT32_MAX) return by_handler(x, step);
  const uint32_t least = extremes->first;
  // Whole dwords are gathered, even for less.
  const uint64_t size = extremes->second - least + 4 * kDwords + reach_of<Via>(*step);
  std::byte* const lowest = lanes.find(x, *step, Way, lanes.address(least), size);
  if (lowest == nullptr) return give_up<Way, Size>(x, step, lanes, least);

  for (unsigned element = 0; element < kElements; ++element) {
    std::byte* const start = lowest + offset_of<Via>(*step, element);
    if constexpr (Way == Direction::Store) {
      const Row* rows = &step->sources[kData + element].row(x);
      for (LaneMask left = exec; left != 0; left &= left - 1) {
        const unsigned lane = std::countr_zero(left);
        Layout<Size, Size>::store_lane(start + (dwords[lane] - least), rows, lane);
      }
    } else {
      for (unsigned dword = 0; dword < kDwords; ++dword) {
        Row* const row = &step->results[0].row(x) + element * kDwords + dword;
        load_rows<1, 0>(wave, row, [&](size_t piece, U(&value)[1]) HWY_ATTR {
          const I offsets = as<I>(piece_of(dwords, piece) - splat(least));
          value[0] =
              hn::GatherOffset(kU32, reinterpret_cast<const uint32_t*>(start) + dword, offsets);
          if constexpr (Size < 4) value[0] &= splat((1U << 8 * Size) - 1);
        });
      }
    }
  }
  return next(x, step);
}

/// For a wave whose lanes are all active, and lie evenly: in one line, or else each piece wherever
/// it is, as two-dimensional workgroups give. An instruction keeps to its pattern, so one of these
/// that has worked takes the place of `access`, and hands over to it when it does not.
template <Route Via, Direction Way, unsigned Size, unsigned Stride, unsigned Width, bool InLine>
[[gnu::noinline]] HWY_FLATTEN Step* access_whole(Execution& x, Step* step) {
  constexpr uint64_t kExtent = Layout<Size, Stride>::extent(InLine ? Width : kPieceLanes);
  const Lanes<Via> lanes(x, *step, 0);
  const auto [least, greatest] =
      InLine ? std::pair(lanes.low[0], lanes.low[0]) : lanes.template extremes<Width>();
  const LaneMask exec = Width == kLanes ? x.wave->pair(kExec) : x.wave->scalars[kExec];
  const uint64_t size = greatest - least + kExtent + reach_of<Via>(*step);
  std::byte* const lowest = lanes.find(x, *step, Way, lanes.address(least), size);
  constexpr StepFunction kSelf = access_whole<Via, Way, Size, Stride, Width, InLine>;
  if (exec != first_lanes(Width) || !lanes.template lie_evenly<Width, Stride, InLine>() ||
      greatest > UINT32_MAX - kExtent || lowest == nullptr) [[unlikely]] {
    if (step->run != kSelf) return access_anywhere<Via, Way, Size>(x, step);
    // Without all its lanes it says nothing of the pattern.
    if (exec == first_lanes(Width)) step->run = access<Via, Way, Size>;
    return access<Via, Way, Size>(x, step);
  }
  if constexpr (!InLine) step->run = kSelf;
  if constexpr (!Lanes<Via>::kIsLocal && InLine)
    prefetch(x.memory.clearing(step->site, Way), lowest, kExtent);
  move<Via, Way, Size, Stride, Width>(x, *step, [&, least = least](size_t piece) {
    return InLine ? lowest + piece * kPieceLanes * Stride
                  : lowest - least + lanes.low[piece * kPieceLanes];
  });
  return next(x, step);
}

template <Route Via, Direction Way, unsigned Size, unsigned Stride, bool InLine>
HWY_INLINE StepFunction whole_for(const WaveState& wave) {
  return wave.lane_count == kLanes ? access_whole<Via, Way, Size, Stride, kLanes, InLine>
                                   : access_whole<Via, Way, Size, Stride, kHalfLanes, InLine>;
}

template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] Step* access_unevenly(Execution& x, Step* step) {
  if (x.exec() != x.wave->all_lanes) return access_anywhere<Via, Way, Size>(x, step);
  const Row& low = step->sources[kAddress].row(x);
  const uint32_t stride = low[1] - low[0];
  if (stride == Size) return whole_for<Via, Way, Size, Size, false>(*x.wave)(x, step);
  if constexpr (Way == Direction::Load) {
    if (stride == 0) return whole_for<Via, Way, Size, 0, false>(*x.wave)(x, step);
  }
  return access_anywhere<Via, Way, Size>(x, step);
}

/// All the lanes lie evenly. The places of those that are inactive must be cleared too.
template <Route Via, Direction Way, unsigned Size, unsigned Stride>
HWY_INLINE Step* access_line(Execution& x, Step* step, unsigned first) {
  using Pieces = Layout<Size, Stride>;
  const WaveState& wave = *x.wave;
  const Lanes<Via> lanes(x, *step, first);
  const uint32_t dword = lanes.low[first], before = first * Stride;
  if (!lanes.lie_on_line(wave, dword - before, Stride))
    return access_unevenly<Via, Way, Size>(x, step);
  if constexpr (Stride == 0 && Size >= 4) {
    if (const uint64_t address = lanes.address(dword); lanes.is_in(*step, kPrivateAperture)) {
      if (!kPrivateAperture.contains(address)) return by_handler(x, step);
      return move_private_rows<Way, Size>(x, step, wave.pair(kFlatScratch), address);
    }
  }
  const uint64_t size = Pieces::extent(wave.lane_count);
  std::byte* const host =
      lanes.find(x, *step, Way, lanes.address(dword) - before, size + reach_of<Via>(*step));
  if (host == nullptr) return give_up<Way, Size>(x, step, lanes, dword);
  if constexpr (Size == 4 && Stride == 4) step->run = whole_for<Via, Way, Size, Stride, true>(wave);
  if constexpr (!Lanes<Via>::kIsLocal && Stride != 0)
    prefetch(x.memory.clearing(step->site, Way), host, size);
  if constexpr (Via == Route::Local && Way == Direction::Store && Stride == 4) {
    store_row_alone(wave, host, step->sources[kData].row(x));
  } else {
    move<Via, Way, Size, Stride, 0>(
        x, *step, [&](size_t piece) { return host + piece * Pieces::kPieceStride; });
  }
  return next(x, step);
}

/// Guesses the pattern from the first and the last active lane.
template <Route Via, Direction Way, unsigned Size>
[[gnu::noinline]] HWY_FLATTEN Step* access(Execution& x, Step* step) {
  const LaneMask exec = x.exec();
  if (exec == 0) return next(x, step);
  const Row& low = step->sources[kAddress].row(x);
  const unsigned first = std::countr_zero(exec), last = std::bit_width(exec) - 1;
  const int64_t span = int64_t{low[last]} - low[first], gaps = last - first;
  if (span == 0) return access_line<Via, Way, Size, 0>(x, step, first);
  if (span == Size * gaps) return access_line<Via, Way, Size, Size>(x, step, first);
  if constexpr (Way == Direction::Load && Size > 4) {
    if (span == 4 * gaps) return access_line<Via, Way, Size, 4>(x, step, first);
  }
  return access_unevenly<Via, Way, Size>(x, step);
}

[[gnu::noinline]] Step* miss_scalars(Execution& x, Step* step, uint64_t address, unsigned size) {
  if (!x.memory.clearing(step->site, Direction::Load).has_paged(address, size)) {
    x.memory.clear(step->site, Direction::Load, address);
  } else if (const std::byte* bytes = x.memory.lender()->lend_to_scalars(address, size)) {
    std::memcpy(step->results[0].in(x), bytes, size);
    return next(x, step);
  }
  return by_handler(x, step);
}

template <unsigned Size>
Step* scalar_load(Execution& x, Step* step) {
  const uint64_t address = (pair_of(x, step->sources[kBase]) + step->number) & ~uint64_t{3};
  const std::byte* host = x.memory.clearing(step->site, Direction::Load).find(address, Size);
  if (host == nullptr) return miss_scalars(x, step, address, Size);
  std::memcpy(step->results[0].in(x), host, Size);
  return next(x, step);
}

template <unsigned... Sizes, class Choose>
StepFunction for_size(unsigned size, Choose choose) {
  StepFunction chosen = nullptr;
  ((chosen = size == Sizes ? choose(std::integral_constant<unsigned, Sizes>()) : chosen), ...);
  return chosen;
}

template <Route Via, Direction Way>
StepFunction function_for(unsigned size) {
  if constexpr (Via == Route::Buffer || Via == Route::Scratch) {
    return for_size<4, 8, 12, 16>(size, [](auto n) { return private_access<Via, Way, n>; });
  } else if constexpr (Via == Route::LocalPair) {
    return for_size<4, 8>(size, [](auto n) { return access<Via, Way, n>; });
  } else {
    return for_size<1, 2, 4, 8, 12, 16>(size, [](auto n) { return access<Via, Way, n>; });
  }
}

template <Direction Way>
StepFunction function_for(Route route, unsigned size) {
  switch (route) {
    case Route::Flat:
    case Route::Global: return function_for<Route::Global, Way>(size);
    case Route::Based: return function_for<Route::Based, Way>(size);
    case Route::Local: return function_for<Route::Local, Way>(size);
    case Route::LocalPair: return function_for<Route::LocalPair, Way>(size);
    case Route::Scratch: return function_for<Route::Scratch, Way>(size);
    case Route::Buffer: return function_for<Route::Buffer, Way>(size);
    default: return nullptr;
  }
}

}  // namespace

Step step_for_target(const Instruction& in) {
  const Movement& movement = in.operation->movement;
  const auto operand = [](const Source& source) { return Operand(source.file, source.value); };
  Step step{.instruction = &in, .number = in.offset};
  step.results[0] = {in.destination.file, in.destination.index};
  step.sources[kBase] = {File::Scalar, in.scalar};
  if (movement.route == Route::Scalar) {
    if (in.sources[2].file != File::Constant || in.sources[2].value != 0) return {};
    step.run = for_size<4, 8, 16, 32, 64>(movement.size, [](auto n) { return scalar_load<n>; });
    return step;
  }
  step.sources[kAddress] = operand(in.sources[0]);
  step.sources[kData] = operand(in.sources[1]);
  if (movement.route == Route::LocalPair) {
    step.sources[kSecondData] = operand(in.sources[2]);
    const int unit = static_cast<int>(movement.size / 4 * in.operation->variant);
    step.number = (in.offset & 0xff) * unit | (in.offset >> 8) * unit << 16;
  }
  const Route route =
      movement.route == Route::Global && in.has_base ? Route::Based : movement.route;
  step.run = movement.direction == Direction::Load
                 ? function_for<Direction::Load>(route, movement.size)
                 : function_for<Direction::Store>(route, movement.size);
  return step;
}
#else
Step step_for_target(const Instruction&) { return {}; }
#endif

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(step_for_target);

std::optional<Step> memory_step(const Instruction& in) {
  const Movement& movement = in.operation->movement;
  const bool needs_fence = movement.direction == Direction::Load && in.coherent;
  if (movement.route == Route::None || movement.direction == Direction::Atomic || needs_fence ||
      movement.sign_extends || movement.part != Part::Whole || in.has_index) {
    return std::nullopt;
  }
  const Step step = HWY_DYNAMIC_DISPATCH(step_for_target)(in);
  return step.run != nullptr ? std::optional(step) : std::nullopt;
}

}  // namespace wavestep::vgpu
#endif
