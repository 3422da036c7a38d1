// Hooks for g++'s -fsanitize=thread instrumentation, in place of its library. They find accesses
// that no barrier orders, whatever order the threads ran in, and they count traffic.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "runtime.h"

extern "C" char __executable_start, edata;  // the module's constants lie between these

namespace emu {
namespace {

enum class Use { read, copy, write, atomic, volatile_read, volatile_write };

struct Access {
  uint32_t tick;  // 0 if there was none
  uint32_t block, thread;
  uint32_t caller;  // the executable is not relocated, and its code lies low
};

// The latest access, and the most distant one that it does not follow. Whatever races with any
// access of the kind races with one of these two, as long as each __syncwarp names all lanes.
struct Accesses {
  Access latest, rival;
};

struct Cell {
  Access write;
  Accesses reads, atomics;
};

// One cell for each 2^shift bytes of a region, split when a narrower access comes.
struct Shadow {
  Region* region;
  bool shared;
  int shift = 3;
  std::vector<Cell> cells = {};
};

// Threads may store one value to one place, and a hook runs before the value is known.
struct Overwrite {
  const Shadow* shadow;
  const char* address;
  size_t size;
  Word before;
  Access earlier, later;
};

bool instrumented;
std::vector<Shadow> shadows[RESIDENT_BLOCKS], global_shadows;
Overwrite overwrite;

bool precedes_now(const Access& access) {
  if (!access.tick) return true;
  const Block& block = *current->block;
  if (access.block != block.index) return false;
  if (access.thread == current->index || access.tick <= block.synced) return true;
  if (access.thread / WARP != current->index / WARP) return false;
  const Warp& warp = *current->warp;
  return access.tick <= std::max(warp.synced, warp.linked[current->lane()][access.thread % WARP]);
}

int distance(const Access& a, const Access& b) {
  return a.block != b.block ? 2 : a.thread / WARP != b.thread / WARP;
}

void remember(Accesses& seen, const Access& now) {
  if (!precedes_now(seen.latest) &&
      (precedes_now(seen.rival) || distance(seen.latest, now) >= distance(seen.rival, now)))
    seen.rival = seen.latest;
  seen.latest = now;
}

[[noreturn]] void report_race(const Shadow& shadow, const char* address, const char* first,
                              const Access& earlier, const char* second, const Access& later) {
  fail("race at byte %td of %s: no barrier orders\n"
       "  the %s by thread %u of block %u at <code %x>\n"
       "  and the %s by thread %u of block %u at <code %x>",
       address - shadow.region->start, shadow.region->name.c_str(), first, earlier.thread,
       earlier.block, earlier.caller, second, later.thread, later.block, later.caller);
}

void check_cell(const Shadow& shadow, Cell& cell, const char* address, Use use, const Access& now) {
  const char* action = use == Use::write ? "write" : use == Use::atomic ? "atomic" : "read";
  auto follow = [&](const char* other, const Accesses& seen) {
    if (!precedes_now(seen.latest)) report_race(shadow, address, other, seen.latest, action, now);
    if (!precedes_now(seen.rival)) report_race(shadow, address, other, seen.rival, action, now);
  };
  if (use != Use::atomic) follow("atomic", cell.atomics);
  if (use == Use::write || use == Use::atomic) follow("read", cell.reads);
  if (use == Use::write) {
    cell.write = now;
    return;
  }
  if (!precedes_now(cell.write)) report_race(shadow, address, "write", cell.write, action, now);
  remember(use == Use::atomic ? cell.atomics : cell.reads, now);
}

void fit_cells(Shadow& shadow, size_t offset, size_t size) {
  int shift = std::min(shadow.shift, __builtin_ctzll(offset | size));
  if (shift == shadow.shift && !shadow.cells.empty()) return;
  std::vector<Cell> cells(((shadow.region->size - 1) >> shift) + 1);
  if (!shadow.cells.empty())
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = shadow.cells[i >> (shadow.shift - shift)];
  shadow.cells.swap(cells);
  shadow.shift = shift;
}

// Global memory outlives a launch, so only its contents show that it was never written.
bool looks_unwritten(const Shadow& shadow, const char* address, size_t size) {
  return shadow.shared || (size >= 4 && !std::memcmp(address, &POISON, 4) &&
                           !std::memcmp(address + size - 4, &POISON, 4));
}

void check_written(const Shadow& shadow, const char* address, size_t size, const Access& now) {
  if (looks_unwritten(shadow, address, size))
    fail("read of unwritten memory at byte %td of %s, at <code %x>", address - shadow.region->start,
         shadow.region->name.c_str(), now.caller);
}

void note_overwrite(const Shadow& shadow, const Cell& cell, const char* address, size_t size,
                    const Access& now) {
  if (precedes_now(cell.write)) return;
  if (size > sizeof(Word)) report_race(shadow, address, "write", cell.write, "write", now);
  overwrite = {&shadow, address, size, 0, cell.write, now};
  std::memcpy(&overwrite.before, address, size);
}

void check_cells(Shadow& shadow, const char* address, size_t size, Use use, const Access& now) {
  size_t offset = address - shadow.region->start;
  fit_cells(shadow, offset, size);
  for (size_t i = offset >> shadow.shift; i < (offset + size) >> shadow.shift; ++i) {
    Cell& cell = shadow.cells[i];
    if (use == Use::volatile_write) {
      if (!cell.write.tick) cell.write = now;
      continue;
    }
    if (use == Use::write) note_overwrite(shadow, cell, address, size, now);
    // A copied struct may have padding, or members that are filled in later.
    else if (use != Use::copy && !cell.write.tick) check_written(shadow, address, size, now);
    check_cell(shadow, cell, address, use, now);
  }
}

Shadow* find_shadow(const char* address, size_t size) {
  for (auto* list : {&shadows[current->block->slot], &global_shadows})
    for (Shadow& shadow : *list) {
      size_t offset = uintptr_t(address) - uintptr_t(shadow.region->start);
      if (offset < shadow.region->size && offset + size <= shadow.region->size) return &shadow;
    }
  return nullptr;
}

void watch(const void* pointer, size_t size, Use use, const void* caller) {
  const char* address = static_cast<const char*>(pointer);
  if (on_a_stack(address) || (address >= &__executable_start && address < &edata)) return;
  bool writes = use == Use::write || use == Use::atomic || use == Use::volatile_write;
  if (writes) settle_write();
  Access now{current->block->tick, current->block->index, current->index,
             uint32_t(uintptr_t(caller) - 1)};
  Shadow* shadow = find_shadow(address, size);
  if (!shadow) fail("access out of bounds at <code %x>", now.caller);
  Region& region = *shadow->region;
  (writes ? region.bytes_written : region.bytes_read) += size;
  ++current->warp->accesses[current->lane()];
  if (writes && !region.writable)
    fail("write to %s, which is const, at <code %x>", region.name.c_str(), now.caller);
  if (use == Use::volatile_read) return;
  if (region.writable) check_cells(*shadow, address, size, use, now);
  else if (use == Use::read) check_written(*shadow, address, size, now);
}

}  // namespace

void watch_launch() {
  global_shadows.clear();
  for (Region& buffer : launch.buffers) global_shadows.push_back({&buffer, false});
}

void watch_block(const Block& block) {
  shadows[block.slot].clear();
  for (Region& variable : shared_variables) shadows[block.slot].push_back({&variable, true});
}

void watch_atomic(const void* address, int size, const void* caller) {
  if (instrumented) watch(address, size, Use::atomic, caller);
}

void settle_write() {
  if (!overwrite.shadow) return;
  if (std::memcmp(&overwrite.before, overwrite.address, overwrite.size))
    report_race(*overwrite.shadow, overwrite.address, "write", overwrite.earlier, "write",
                overwrite.later);
  overwrite.shadow = nullptr;
}

// Between two meetings a warp takes as long as its busiest lane.
void count_lanes(Warp& warp) {
  if (!instrumented) return;
  launch.lane_slots += Word(WARP) * *std::max_element(warp.accesses, warp.accesses + WARP);
  for (uint32_t& count : warp.accesses) {
    launch.busy_lanes += count;
    count = 0;
  }
}

#define HOOK(name, size, use) \
  void __tsan_##name(void* address) { watch(address, size, use, __builtin_return_address(0)); }
#define HOOKS(size)                                          \
  HOOK(read##size, size, size > 8 ? Use::copy : Use::read)   \
  HOOK(write##size, size, Use::write)                        \
  HOOK(volatile_read##size, size, Use::volatile_read)        \
  HOOK(volatile_write##size, size, Use::volatile_write)

extern "C" {
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void __tsan_init() { instrumented = true; }

void __tsan_read_range(void* address, size_t size) {
  watch(address, size, Use::copy, __builtin_return_address(0));
}

void __tsan_write_range(void* address, size_t size) {
  watch(address, size, Use::write, __builtin_return_address(0));
}
}

}  // namespace emu
