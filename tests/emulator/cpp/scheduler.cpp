// Runs a grid in a seeded order that is as unkind as CUDA allows: lanes take turns at random,
// a warp runs far ahead of its neighbours, and a few blocks overlap.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime.h"

namespace emu {
namespace {

Block slots[RESIDENT_BLOCKS];
std::vector<Block*> resident;
std::vector<unsigned> unstarted;
Block* loaded;  // the block whose contents the __shared__ variables hold
void* main_stack;
int turns_left;  // until another warp is drawn
Word random_state;

unsigned random_below(unsigned bound) {
  random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (random_state >> 32) * bound >> 32;
}

unsigned random_bit(unsigned bits) {
  unsigned turn = random_below(32);
  unsigned rotated = bits >> turn | bits << (-turn & 31);
  return (__builtin_ctz(rotated) + turn) % 32;
}

void poison_shared(Block& block) {
  size_t words = 0;
  for (const Region& variable : shared_variables) words += (variable.size + 3) / 4;
  block.shared.resize(4 * words);
  for (size_t i = 0; i < words; ++i) std::memcpy(&block.shared[4 * i], &POISON, 4);
}

void load_shared(Block& block) {
  if (loaded == &block) return;
  size_t offset = 0;
  for (const Region& variable : shared_variables) {
    if (loaded) std::memcpy(&loaded->shared[offset], variable.start, variable.size);
    std::memcpy(variable.start, &block.shared[offset], variable.size);
    offset += (variable.size + 3) / 4 * 4;
  }
  loaded = &block;
}

void start_block(Block& block) {
  block.index = unstarted.back();
  unstarted.pop_back();
  block.slot = &block - slots;
  block.alive = launch.threads;
  block.at_barrier = block.synced = 0;
  block.tick = 1;
  for (int w = 0; w < warp_count(); ++w) block.warps[w] = Warp{block.threads + w * WARP};
  for (unsigned i = 0; i < launch.threads; ++i) {
    Warp& warp = block.warps[i / WARP];
    block.threads[i] = Thread{fresh_stack(block.slot * MAX_THREADS + i), &block, &warp, i};
    warp.ready = warp.alive |= block.threads[i].bit();
  }
  poison_shared(block);
  watch_block(block);
  resident.push_back(&block);
}

Warp& draw_warp(Block& block) {
  unsigned ready = 0;
  for (int w = 0; w < warp_count(); ++w) ready |= unsigned(block.warps[w].ready != 0) << w;
  if (!ready) report_deadlock(block);
  turns_left = 16 << random_below(12);
  return block.warps[random_bit(ready)];
}

Thread* draw_lane(Warp& warp) { return warp.lanes + random_bit(warp.ready); }

Thread* draw_from_any_block() {
  Block& block = *resident[random_below(resident.size())];
  load_shared(block);
  return draw_lane(draw_warp(block));
}

// Changing block copies its shared memory, so that is the rarer move.
Thread* draw_next() {
  if (current->warp->ready && --turns_left > 0) return draw_lane(*current->warp);
  if (random_below(8) == 0) return draw_from_any_block();
  return draw_lane(draw_warp(*current->block));
}

void switch_to(Thread* next) {
  Thread* previous = current;
  if (next == previous) return;
  ++launch.switches;
  current = next;
  emu_switch(&previous->stack, next->stack);
}

}  // namespace

int warp_count() { return (launch.threads + WARP - 1) / WARP; }

Dim thread_index() { return {current->index, 0, 0}; }
Dim block_index() { return {current->block->index, 0, 0}; }
Dim block_size() { return {launch.threads, 1, 1}; }
Dim grid_size() { return {launch.blocks, 1, 1}; }

void suspend() { switch_to(draw_next()); }

// Atomics are where blocks compete, so this is where one most needs to lose its turn.
void before_atomic(const void* address, int size, const void* caller) {
  settle_write();
  if (random_below(2)) switch_to(draw_from_any_block());
  watch_atomic(address, size, caller);
}

void emu_run_thread() {
  Word arguments[MAX_ARGUMENTS];  // on the stack, where the race check lets threads read
  std::memcpy(arguments, launch.arguments, sizeof arguments);
  launch.kernel->call(arguments);
  settle_write();
  check_exit(*current);
  Warp& warp = *current->warp;
  warp.alive &= ~current->bit();
  warp.ready &= ~current->bit();
  if (!warp.alive) count_lanes(warp);
  if (--current->block->alive) suspend();
  emu_switch(&current->stack, main_stack);
  __builtin_unreachable();
}

void run_grid() {
  random_state = launch.seed;
  unstarted.resize(launch.blocks);
  std::iota(unstarted.begin(), unstarted.end(), 0);
  for (unsigned i = launch.blocks; i > 1; --i)
    std::swap(unstarted[i - 1], unstarted[random_below(i)]);
  for (Block& block : slots)
    if (!unstarted.empty()) start_block(block);
  while (!resident.empty()) {
    current = draw_from_any_block();
    emu_switch(&main_stack, current->stack);
    // The last thread of a block comes back here, so that its stack is free to be reused.
    resident.erase(std::find(resident.begin(), resident.end(), current->block));
    loaded = nullptr;
    if (!unstarted.empty()) start_block(*current->block);
  }
  current = nullptr;
}

}  // namespace emu
