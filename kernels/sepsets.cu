// The number of each target's first separating set. A target's tag is its place in the answers.
#include "walk.cuh"

struct First {
    i64* answer;
    double bound;
    i64 found = UNANSWERED;
    bool found_earlier;

    __device__ __forceinline__ First(const Job& job, i64 slot, i64 number)
        : answer(job.answers + job.tags[slot]), bound(job.bound),
          found_earlier(peek(answer) < number) {}

    __device__ __forceinline__ bool settled() const { return found_earlier || found != UNANSWERED; }
    __device__ __forceinline__ void start(Prefix&) {}

    __device__ __forceinline__ void see(const Test& test, int, i64 number) {
        if (test.reaches(bound)) found = min(found, number);
    }

    __device__ __forceinline__ void flush() {
        if (found != UNANSWERED) atomicMin(answer, found);
    }
};

DEFINE_WALK_KERNEL(first, First)
