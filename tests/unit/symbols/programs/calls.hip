// Calls of every shape that a compiler gives a prologue to. It needs no HIP header and no runtime.

#define DEVICE __attribute__((device, noinline))

static DEVICE int leaf(int x) { return x * 3 + 1; }

static DEVICE int leaf_with_array(int x) {
  volatile int cells[5] = {1, 2, 3, 4, 5};
  return cells[x % 5];
}

// Takes registers in which its callers keep their return addresses.
static DEVICE int greedy(int x) {
  asm volatile("v_mov_b32 v40, 7\nv_mov_b32 v41, 7\nv_mov_b32 v42, 7\ns_mov_b32 s36, 7"
               ::: "v40", "v41", "v42", "s36");
  if (x & 1) asm volatile("v_mov_b32 v43, 9" ::: "v43");
  return x + 2;
}

static DEVICE int recursive(int n) { return n < 2 ? greedy(n) : recursive(n - 1) * recursive(n - 2); }

static DEVICE int realigned(int x) {
  alignas(128) volatile int cells[3] = {x, 2, 3};
  return cells[x % 3] + leaf_with_array(x) + cells[1];
}

static DEVICE int tail_call(int x) { return realigned(x + 1); }

static DEVICE int divergent(int x) {
  int sum = 0;
  for (int i = 0; i < x % 3; ++i) {
    if ((x + i) & 2) {
      sum += greedy(i);
      if (sum > 2 && x > 9) break;
    } else {
      sum -= leaf(sum);
    }
  }
  return sum;
}

struct Wide {
  int cells[40];
};

static DEVICE int takes_stack_arguments(Wide wide, int x) { return wide.cells[x % 40] + leaf(x); }

static DEVICE int passes_stack_arguments(int x) {
  return takes_stack_arguments({{x, 1, 2}}, x) + 1;
}

// Its frame is beyond the reach of an instruction's offset.
static DEVICE int large_frame(int x) {
  volatile int cells[1200];
  cells[x] = x;
  return leaf(cells[x]) + greedy(x) + cells[x];
}

static DEVICE int indirect(int x) {
  int (*const volatile function)(int) = x & 4 ? greedy : divergent;
  return function(x) + x;
}

#if __clang_major__ >= 20
static DEVICE int variable_frame(int x) {
  volatile int* cells = static_cast<int*>(__builtin_alloca(4 * (x % 7 + 1)));
  alignas(64) volatile int aligned = x;
  cells[0] = x;
  return leaf(cells[0]) + aligned + cells[0];
}
#else
static DEVICE int variable_frame(int x) { return x; }
#endif

static DEVICE int all(int x) {
  int sum = recursive(x % 4) + divergent(x);
  if (x % 5 != 1) sum += tail_call(x) + passes_stack_arguments(x) + indirect(x);
  return sum + large_frame(x) + variable_frame(x);
}

// Lanes 0 and 2, where callers' return addresses lie, are on in some calls and off in others.
extern "C" DEVICE __attribute__((used)) int start(int lane) {
  const int sum = all(lane);
  return lane % 2 == 1 ? sum + all(lane) : sum;
}

// A code object tells the size of its waves only through its kernels.
__attribute__((global)) void kernel() {}
