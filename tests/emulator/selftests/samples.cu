// Small kernels for the emulator's own tests. `bug` switches on one mistake.
constexpr unsigned ALL = ~0u;

namespace samples {

constexpr int THREADS = 64;

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int flip = 16; flip; flip /= 2) value += __shfl_xor_sync(ALL, value, flip);
  return value;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    reverse_blocks(const double* __restrict__ in, double* __restrict__ out, int bug) {
  __shared__ double tile[THREADS];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = in[i];
  if (bug == 0) __syncthreads();
  if (bug == 2) __syncwarp();
  out[i] = tile[THREADS - 1 - threadIdx.x];
}

}  // namespace samples

using samples::warp_sum;

extern "C" __global__ void pass_along(int* out, int bug) {
  __shared__ int ring[32];
  int lane = threadIdx.x;
  ring[lane] = -1;
  __syncwarp();
  ring[lane] = lane;
  if (bug == 0) __syncwarp();
  if (bug == 2) __ballot_sync(ALL, 1);
  if (bug == 3) __syncwarp(lane < 16 ? 0xffff : 0xffff0000);
  out[lane] = ring[(lane + 1) % 32];
}

extern "C" __global__ void swap_pairs(int* values) {
  int lane = threadIdx.x, other = values[lane ^ 1];
  __syncwarp(3u << (lane & ~1));
  values[lane] = other;
}

extern "C" __global__ void collectives(const long long* in, long long* out, double* sums) {
  int lane = threadIdx.x % 32;
  long long value = in[threadIdx.x], *row = out + 8 * threadIdx.x;
  row[0] = __shfl_sync(ALL, value, 35);
  row[1] = __shfl_up_sync(ALL, value, 1);
  row[2] = __shfl_down_sync(ALL, value, 2, 8);
  row[3] = __ballot_sync(ALL, value & 1);
  row[4] = __any_sync(ALL, threadIdx.x == 40);
  row[5] = __all_sync(ALL, threadIdx.x != 40);
  row[6] = lane < 4 ? __ballot_sync(0xf, 1) : 0;
  row[7] = warp_sum(lane);
  sums[threadIdx.x] = warp_sum(0.5 * lane);
}

// A persistent grid: each item is its own number, summed through the block's scratch.
extern "C" __global__ void drain(unsigned long long* next, long long items, int* scratch,
                                 int* owner, long long* least, int bug) {
  __shared__ long long item;
  int* mine = scratch + (bug == 1 ? 0 : blockIdx.x * blockDim.x);
  for (;;) {
    if (threadIdx.x == 0) item = atomicAdd(next, 1);
    __syncthreads();
    long long taken = item;
    if (taken >= items) return;
    mine[threadIdx.x] = blockIdx.x;
    if (-taken < *static_cast<volatile long long*>(least)) atomicMin(least, -taken);
    if (bug != 2) __syncthreads();
    if (threadIdx.x == 0) owner[taken] = mine[0];
  }
}

template <int SIZE>
__device__ __noinline__ int* tile() {
  __shared__ int cells[SIZE];
  return cells;
}

__device__ __noinline__ int pick(const int* values, int index) { return values[index]; }

extern "C" __global__ void peek(const int* in, int* out, int space, int index) {
  int local[4] = {1, 2, 3, 4};
  for (int i = 0; i < 3; ++i) tile<4>()[i] = i + 1;
  *out = pick(space == 0 ? in : space == 1 ? tile<4>() : local, index);
}

extern "C" __global__ void scale(const double* in, double* out, int count, long long shift,
                                 double factor) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i] * factor + shift;
}

extern "C" __global__ void square(int* value) { *value *= *value; }

extern "C" __global__ void store(unsigned char* flags, int stride, int step) {
  flags[threadIdx.x * stride] = 1 + threadIdx.x * step;
}

extern "C" __global__ void tally(int* out, int bug) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 1);
  if (!bug) __syncthreads();
  out[threadIdx.x] = count;
}

extern "C" __global__ void miss(int bug) {
  bool odd = threadIdx.x % 2;
  if (bug == 0 && odd) __syncthreads();
  if (bug == 1 && odd) __syncthreads();
  if (bug == 1 && !odd) __syncthreads();
  if (bug == 2 && odd) __syncwarp();
  if (bug == 3 && odd) __ballot_sync(ALL, 1);
  if (bug == 3 && !odd) __shfl_sync(ALL, 1, 0);
  if (bug == 4) odd ? __syncthreads() : __syncwarp();
  if (bug == 5) __syncwarp(1);
  if (bug == 6 && odd) __shfl_sync(0xaaaaaaaa, 1, 0);
  for (volatile int spin = bug; spin == 7;) continue;
}

extern "C" __global__ void churn(int* out, int rounds) {
  int total = 0;
  for (int i = 0; i < rounds; ++i) total += warp_sum(1);
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
