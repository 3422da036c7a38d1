// The collider tally. For a triple x - m - y, the target is y and its tag is m's position among
// x's candidates. The answers are the smallest key and the number of separating sets, first
// without m in the set and then with it.
#include "walk.cuh"

struct Side {
    i64 smallest = UNANSWERED;
    int separating = 0;  // a run has far fewer than 2^31 sets

    __device__ __forceinline__ void see(const Test& test, double bound) {
        if (test.reaches(from_key(smallest))) smallest = test.key();
        separating += test.reaches(bound);
    }

    __device__ __forceinline__ void flush(i64* key, i64* count) const {
        lower(key, smallest);
        if (separating > 0) atomicAdd(reinterpret_cast<u64*>(count), u64(separating));
    }
};

struct Tally {
    int middle;
    bool in_prefix = false;
    Side without, with;

    __device__ __forceinline__ Tally(const Job& job, i64 slot, i64, int)
        : middle(int(job.tags[slot])) {}

    __device__ __forceinline__ bool settled() const { return false; }

    __device__ __forceinline__ void start(Prefix& prefix) {
        in_prefix = false;
#pragma unroll
        for (int depth = 0; depth < prefix.length(); ++depth)
            in_prefix |= prefix.members[depth] == middle;
    }

    __device__ __forceinline__ void see(const Job& job, const Test& test, int k) {
        if (in_prefix || k == middle) with.see(test, job.bound);
        else without.see(test, job.bound);
    }

    __device__ __forceinline__ void flush(const Job& job, i64 slot) const {
        i64* column = job.answers + slot;
        without.flush(column, column + 2 * job.answer_width);
        with.flush(column + job.answer_width, column + 3 * job.answer_width);
    }
};

DEFINE_WALK_KERNEL(tally, Tally)
