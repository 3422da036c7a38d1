// The state of a launch, shared by the parts of the runtime.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "calls.h"

namespace emu {

constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;
constexpr int MAX_ARGUMENTS = 64;
constexpr int RESIDENT_BLOCKS = 4;
// A NaN as a float and, twice over, as a double; a wild index as an integer.
constexpr uint32_t POISON = 0x7FFDA5A5;

struct Block;
struct Warp;

struct Thread {
  void* stack;
  Block* block;
  Warp* warp;
  unsigned index;
  // The barrier or collective that it waits at.
  Site site;
  Collective kind;
  unsigned mask;
  int source;
  Word value, result;

  unsigned lane() const { return index % WARP; }
  unsigned bit() const { return 1u << lane(); }
};

struct Warp {
  Thread* lanes;
  unsigned alive, ready, meeting;  // one bit a lane
  // The block's tick at the last __syncwarp of all lanes, and at the last to link a pair.
  uint32_t synced, linked[WARP][WARP];
  uint32_t accesses[WARP];  // since the lanes last met
};

struct Block {
  unsigned index, slot;
  int alive, at_barrier;
  Site barrier;
  uint32_t tick, synced;     // a tick passes at each barrier of any kind
  std::vector<char> shared;  // its shared memory, while another block runs
  Warp warps[MAX_THREADS / WARP];
  Thread threads[MAX_THREADS];
};

// A buffer in global memory, or one __shared__ variable.
struct Region {
  std::string name;
  char* start;
  size_t size;
  bool writable = true;
  Word bytes_read = 0, bytes_written = 0;
};

struct Launch {
  const Kernel* kernel;
  unsigned blocks, threads;
  Word seed;
  Word arguments[MAX_ARGUMENTS];
  std::vector<Region> buffers;
  Word switches, busy_lanes, lane_slots;
};

inline Launch launch;
inline std::vector<Region> shared_variables;
inline Thread* current;

template <class Visit>
void each_lane(unsigned mask, Visit visit) {
  for (; mask; mask &= mask - 1) visit(__builtin_ctz(mask));
}

// main.cpp
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

// fibers.cpp
extern "C" void emu_switch(void** save, void* resume);
extern "C" [[noreturn]] void emu_run_thread();
void* fresh_stack(unsigned fiber);
bool on_a_stack(const void* address);

// scheduler.cpp
void run_grid();
void suspend();
int warp_count();

// barriers.cpp
void check_exit(const Thread& thread);
[[noreturn]] void report_deadlock(const Block& block);

// races.cpp
void watch_launch();
void watch_block(const Block& block);
void watch_atomic(const void* address, int size, const void* caller);
void settle_write();
void count_lanes(Warp& warp);

}  // namespace emu
