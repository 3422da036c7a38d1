// Level 0, a warp per row. The same pass picks the strong neighbours that level 1 tries first.
#include "common.cuh"

// The lane's place when the warp's values are sorted, largest first.
__device__ __forceinline__ int rank_in_warp(double value) {
    int rank = 0;
    for (int other = 0; other < WARP; ++other) {
        const double theirs = __shfl_sync(ALL_LANES, value, other);
        rank += theirs > value || (theirs == value && other < lane());
    }
    return rank;
}

// `strong[j, x]` ranks the best neighbour that each lane saw, which is nearly the true ranking and
// needs no sort. Where there are too few, x stands in with r = 1, whose tests are undefined.
extern "C" __global__ void __launch_bounds__(THREADS)
marginal(const double* __restrict__ matrix, i64 size, double bound,
         unsigned char* __restrict__ dependent, i64* __restrict__ degrees,
         int* __restrict__ strong, double* __restrict__ strong_r) {
    const i64 x = grid_warp();
    if (x >= size) return;
    const double* row = matrix + x * size;
    i64 degree = 0, best = x;
    double best_r2 = 0;
#pragma unroll 4
    for (i64 y = lane(); y < size; y += WARP) {
        const double r2 = row[y] * row[y];
        const bool adjacent = r2 > bound && y != x;
        dependent[x * size + y] = adjacent;
        degree += adjacent;
        if (adjacent && r2 > best_r2) {
            best = y;
            best_r2 = r2;
        }
    }
    degree = warp_sum(degree);
    if (lane() == 0) degrees[x] = degree;
    const int rank = rank_in_warp(best_r2);
    if (rank < STRONG) {
        strong[rank * size + x] = int(best);
        strong_r[rank * size + x] = row[best];
    }
}
