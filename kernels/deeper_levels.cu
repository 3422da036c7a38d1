// Levels 2 and up: each edge's weakest test, or any that separates it. A target's tag is its edge.
#include "walk.cuh"

struct Weakest {
    i64 key;
    double bound;

    __device__ __forceinline__ Weakest(const Job& job, i64 slot, i64, int)
        : key(peek(job.answers + job.tags[slot])), bound(job.bound) {}

    __device__ __forceinline__ bool settled() const { return from_key(key) <= bound; }
    __device__ __forceinline__ void start(Prefix&) {}

    // Comparing with the weakest so far, not with the bound, finds p_max at no extra cost.
    __device__ __forceinline__ void see(const Job&, const Test& test, int) {
        if (test.reaches(from_key(key))) key = test.key();
    }

    __device__ __forceinline__ void flush(const Job& job, i64 slot) const {
        lower(job.answers + job.tags[slot], key);
    }
};

DEFINE_WALK_KERNEL(weakest, Weakest)
