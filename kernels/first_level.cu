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
sweep(const double* __restrict__ matrix, const unsigned char* __restrict__ dependent, i64 size,
      double bound, const int* __restrict__ strong, const double* __restrict__ strong_r,
      i64 first_row, int* __restrict__ pairs, u64* pair_count, u64* test_count) {
    const i64 x = first_row + blockIdx.x;
    const double* row = matrix + x * size;
    i64 tests = 0;
    for (i64 y = x + 1 + threadIdx.x; y < size; y += THREADS) {
        bool left = dependent[x * size + y];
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
extern "C" __global__ void __launch_bounds__(THREADS)
scan(const double* __restrict__ matrix, const unsigned char* __restrict__ dependent, i64 size,
     double bound, const int* __restrict__ pairs, i64 pair_count, i64* __restrict__ keys,
     u64* test_count) {
    constexpr int IN_FLIGHT = 4;  // loads per row and lane between votes
    const i64 pair = grid_warp();
    if (pair >= pair_count) return;
    const i64 x_row = pairs[2 * pair] * size, y_row = pairs[2 * pair + 1] * size;
    const double r_xy = matrix[x_row + pairs[2 * pair + 1]];
    i64 weakest = UNANSWERED, tests = 0;
    for (i64 start = 0; start < size; start += IN_FLIGHT * WARP) {
        Test found[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; ++i) {
            const i64 wanted = start + i * WARP + lane(), k = min(wanted, size - 1);
            found[i] = given_one(r_xy, matrix[x_row + k], matrix[y_row + k]);
            found[i].defined &= (k == wanted) & ((dependent[x_row + k] | dependent[y_row + k]) != 0);
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; ++i) {
            tests += found[i].defined;
            if (found[i].reaches(from_key(weakest))) weakest = found[i].key();
        }
        if (__any_sync(ALL_LANES, from_key(weakest) <= bound)) break;
    }
    weakest = warp_min(weakest);
    if (lane() == 0) keys[pair] = weakest;
    count_tests(test_count, tests);
}
