// Each target's first separating set, as prefix rank * degree + last member. Tags are not used.
#include "walk.cuh"

struct First {
    i64 number;  // of the set that was found, or else of the current prefix's with last member 0
    bool found = false, found_earlier;

    __device__ __forceinline__ First(const Job& job, i64 slot, i64 rank, int degree)
        : number((rank - 1) * degree), found_earlier(peek(job.answers + slot) < rank * degree) {}

    __device__ __forceinline__ bool settled() const { return found || found_earlier; }

    __device__ __forceinline__ void start(Prefix& prefix) {
        if (!found) number += prefix.around.degree;
    }

    __device__ __forceinline__ void see(const Job& job, const Test& test, int k) {
        if (found || !test.reaches(job.bound)) return;
        found = true;
        number += k;
    }

    __device__ __forceinline__ void flush(const Job& job, i64 slot) const {
        if (found) lower(job.answers + slot, number);
    }
};

DEFINE_WALK_KERNEL(first, First)
