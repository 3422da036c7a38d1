// Level 1: a sweep with strong neighbours separates nearly every doomed pair, then a warp scans
// both rows of each pair that is left. Neither writes to a p x p matrix.
#include "common.cuh"

__device__ __forceinline__ Test given_one(double r_xy, double r_xk, double r_yk) {
    const double x_variance = 1 - r_xk * r_xk, y_variance = 1 - r_yk * r_yk;
    return {r_xy - r_xk * r_yk, x_variance * y_variance,
            x_variance >= DETERMINED && y_variance >= DETERMINED};
}

// A block per row x, a thread per later column y. Appends the pairs left to `pairs`, in any order.
extern "C" __global__ void __launch_bounds__(THREADS)
sweep(const double* __restrict__ matrix, const i64* __restrict__ dependent, i64 size,
      double bound, const int* __restrict__ strong, const double* __restrict__ strong_r,
      i64 first_row, int* __restrict__ pairs, u64* pair_count, u64* test_count) {
    const i64 x = first_row + blockIdx.x;
    const double* row = matrix + x * size;
    i64 tests = 0;
    for (i64 y = x + 1 + threadIdx.x; y < size; y += THREADS) {
        bool left = flag(dependent + x * row_words(size), y);
        for (int rank = 0; left && rank < STRONG; ++rank) {
            // x's neighbour costs a coalesced read of its row, and y's a lookup in x's cached row.
            const i64 of_x = rank * size + x, of_y = rank * size + y;
            const Test near_x = given_one(row[y], strong_r[of_x], matrix[strong[of_x] * size + y]);
            const Test near_y = given_one(row[y], row[strong[of_y]], strong_r[of_y]);
            tests += near_x.defined + near_y.defined;
            left = !near_x.reaches(bound) && !near_y.reaches(bound);
        }
        if (left) {
            const u64 place = atomicAdd(pair_count, 1ULL);
            pairs[2 * place] = int(x);
            pairs[2 * place + 1] = int(y);
        }
    }
    count_tests(test_count, tests);
}

// A warp per pair: the key of its weakest test over all its neighbours, or of a separating one.
//
// k can bring r(x,y)^2 down to t only if r(x,k)^2 reaches (r(x,y)^2 - t) / (1 - t). The strong
// neighbours give a t so low that little of row y is read.
extern "C" __global__ void __launch_bounds__(THREADS)
scan(const double* __restrict__ matrix, const i64* __restrict__ dependent, i64 size,
     double bound, const int* __restrict__ strong, const int* __restrict__ pairs, i64 pair_count,
     i64* __restrict__ keys, u64* test_count) {
    constexpr int IN_FLIGHT = 8;  // loads per lane between votes
    const i64 pair = grid_warp();
    if (pair >= pair_count) return;
    const i64 x = pairs[2 * pair], y = pairs[2 * pair + 1];
    const double *x_row = matrix + x * size, *y_row = matrix + y * size;
    const i64 *x_flags = dependent + x * row_words(size), *y_flags = dependent + y * row_words(size);
    const double r_xy = x_row[y];

    const int near = strong[lane() / 2 % STRONG * size + (lane() % 2 ? y : x)];
    const Test first = given_one(r_xy, x_row[near], y_row[near]);
    i64 weakest = warp_min(first.defined ? first.key() : UNANSWERED), tests = 0;
    const double lowest = fmin(from_key(weakest), r_xy * r_xy);
    const double needed = (r_xy * r_xy - lowest) / (1 - lowest) - PRUNING_SLACK;

    for (i64 start = lane(); start - lane() < size; start += IN_FLIGHT * WARP) {
        if (__any_sync(ALL_LANES, from_key(weakest) <= bound)) break;
        double r_xk[IN_FLIGHT], r_yk[IN_FLIGHT];  // 1 makes a test undefined
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; ++i)
            r_xk[i] = start + i * WARP < size ? x_row[start + i * WARP] : 1;
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; ++i) {
            const bool wanted = start + i * WARP < size && r_xk[i] * r_xk[i] >= needed;
            r_yk[i] = wanted ? y_row[start + i * WARP] : 1;
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; ++i) {
            if (r_yk[i] == 1) continue;  // most cards are slow at float64
            const i64 k = start + i * WARP;
            const Test test = given_one(r_xy, r_xk[i], r_yk[i]);
            tests += test.defined;
            if (test.reaches(from_key(weakest)) && (flag(x_flags, k) || flag(y_flags, k)))
                weakest = test.key();
        }
    }
    weakest = warp_min(weakest);
    if (lane() == 0) keys[pair] = weakest;
    count_tests(test_count, tests);
}
