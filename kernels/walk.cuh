// The walk over conditioning sets, shared by the deeper levels, colliders and separating sets.
//
// A persistent grid takes items from a queue. A thread block packs 32 of its item's unsettled
// targets into lanes and gathers their neighbourhood; its warps then share out the prefixes.
//
// A reducer is one lane's view of one target:
//   Reducer(job, slot, number)   for the sets from `number` (prefix rank * degree + last) on
//   bool settled()               no further set can change the answer
//   void start(prefix)           before the sets of each prefix
//   void see(test, k, number)    for each set
//   void flush()                 merge into job.answers, atomically
#pragma once
#include "prefix.cuh"

struct Item {
    i64 first_rank, stop_rank;
};

// The sets of one prefix, 32 last members at a time: a lane prepares each, then all test with it.
template <typename Reducer>
__device__ __forceinline__ int try_last_members(Prefix& prefix, Reducer& reducer, i64 rank,
                                                double y_variance, double covariance) {
    __shared__ LastMember prepared[WARPS][WARP];
    const int degree = prefix.around.degree;
    int tests = 0;
    prefix.condition(y_variance, covariance);
    reducer.start(prefix);
#pragma unroll 1
    for (int first = prefix.first_last(); first < degree; first += WARP) {
        const int count = min(WARP, degree - first);
        if (lane() < count) prepared[warp()][lane()] = prefix.last_member(first + lane());
        __syncwarp();
#pragma unroll 2
        for (int i = 0; i < count; ++i) {
            const LastMember last = prepared[warp()][i];
            const double with_k = prefix.with_candidate(first + i);
            // A target that is in the set has no variance left, so it needs no check of its own.
            const double left = y_variance - with_k * with_k * last.inverse_variance;
            const Test test{covariance - with_k * last.slope, left * last.x_variance,
                            left >= DETERMINED};
            tests += test.defined;
            reducer.see(test, first + i, rank * degree + first + i);
        }
        __syncwarp();  // before `prepared` or the factor is written again
    }
    return tests;
}

// This warp's part of an item. Early prefixes have more sets, so the warps take short runs in turn.
template <typename Reducer>
__device__ __forceinline__ i64 walk_prefixes(Prefix& prefix, Item item, i64 slot, bool padding) {
    const Job& job = prefix.job;
    const Neighbourhood& around = prefix.around;
    const double r_xy = job.matrix[around.x * job.size + job.targets[slot]];
    const i64 run = (item.stop_rank - item.first_rank - 1) / (4 * WARPS) + 1;
    i64 tests = 0;
    for (i64 first = item.first_rank + warp() * run; first < item.stop_rank; first += WARPS * run) {
        Reducer reducer(job, slot, first * around.degree);
        const i64 stop = min(first + run, item.stop_rank);
        prefix.seek(first);
        for (i64 rank = first; rank < stop; ++rank) {
            if (__all_sync(ALL_LANES, padding || reducer.settled())) break;
            prefix.refactor(rank == first ? 0 : prefix.advance());
            tests += try_last_members(prefix, reducer, rank, padding ? 0.0 : 1.0, r_xy);
        }
        if (!padding) reducer.flush();
    }
    return tests;
}

struct Packed {
    i64 slots[WARP];
    int count;
};

// One warp: fill the lanes with unsettled targets from `cursor` on. Returns where to go on from.
template <typename Reducer>
__device__ __forceinline__ i64 pack_targets(const Job& job, i64 cursor, i64 end, i64 number,
                                            Packed& packed) {
    int count = 0;
    for (; cursor < end && count < WARP; cursor += WARP) {
        const i64 slot = cursor + lane();
        const bool wanted = slot < end && !Reducer(job, slot, number).settled();
        const unsigned votes = __ballot_sync(ALL_LANES, wanted);
        const int place = count + __popc(votes & ((1u << lane()) - 1));
        if (wanted && place < WARP) packed.slots[place] = slot;
        count += __popc(votes);
    }
    if (lane() == 0) packed.count = min(count, WARP);
    __syncwarp();
    return count > WARP ? packed.slots[WARP - 1] + 1 : cursor;
}

__device__ __forceinline__ void gather(const Job& job, const Neighbourhood& around, int y) {
    for (int k = warp(); k < around.degree; k += WARPS) {
        const double* row = job.matrix + around.candidates[k] * job.size;
        around.with_targets[k * WARP + lane()] = row[y];
        if (lane() == 0) around.with_x[k] = row[around.x];
    }
}

template <typename Reducer>
__device__ __forceinline__ i64 walk_item(const Job& job, i64 number, double* scratch) {
    __shared__ Packed packed;
    const Block& block = job.block_of(number);
    const int degree = int(block.degree);
    const i64 first_rank = (number - block.first_item) * block.stride;
    const Item item{first_rank, min(first_rank + block.stride, block.prefixes)};
    const Neighbourhood around{int(block.node), degree, job.candidates + block.candidate_start,
                               scratch, scratch + degree * WARP};
    Prefix prefix(job, around,
                  around.with_x + degree + warp() * Prefix::scratch_size(job.level(), degree));
    i64 cursor = block.target_start, tests = 0;
    while (true) {
        if (warp() == 0)
            cursor = pack_targets<Reducer>(job, cursor, block.target_start + block.target_count,
                                           first_rank * degree, packed);
        __syncthreads();
        if (packed.count == 0) return tests;
        const bool padding = lane() >= packed.count;
        const i64 slot = packed.slots[padding ? 0 : lane()];
        gather(job, around, job.targets[slot]);
        __syncthreads();
        tests += walk_prefixes<Reducer>(prefix, item, slot, padding);
        __syncthreads();  // before the lanes are packed and gathered again
    }
}

// `queue` holds the next item's number.
template <typename Reducer>
__device__ __forceinline__ void walk(const Job& job, u64* queue, i64 stop_item, double* scratch,
                                     u64* test_count) {
    __shared__ i64 item;
    i64 tests = 0;
    while (true) {
        if (threadIdx.x == 0) item = i64(atomicAdd(queue, 1ULL));
        __syncthreads();
        if (item >= stop_item) break;
        // Its first barrier also keeps thread 0 from replacing `item` before all have read it.
        tests += walk_item<Reducer>(job, item, scratch);
    }
    count_tests(test_count, tests);
}

#define DEFINE_WALK_KERNEL(name, Reducer)                                                         \
    extern "C" __global__ void __launch_bounds__(THREADS, 2)                                      \
    name(const double* __restrict__ matrix, i64 size, const i64* __restrict__ blocks,             \
         i64 block_count, const int* __restrict__ candidates, const int* __restrict__ targets,    \
         const i64* __restrict__ tags, const i64* __restrict__ binomials, i64 binomial_width,     \
         int level, double bound, i64* answers, i64 answer_width, u64* queue, i64 stop_item,      \
         double* scratch, i64 scratch_per_block, u64* test_count) {                               \
        const Job job{matrix, size, reinterpret_cast<const Block*>(blocks), block_count,          \
                      candidates, targets, tags, binomials, binomial_width, level, bound,         \
                      answers, answer_width};                                                     \
        walk<Reducer>(job, queue, stop_item, scratch + blockIdx.x * scratch_per_block,            \
                      test_count);                                                                \
    }
