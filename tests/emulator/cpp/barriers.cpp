// __syncthreads and the warp collectives, and the ways in which threads fail to meet at them.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "runtime.h"

namespace emu {
namespace {

bool same_site(Site a, Site b) {
  return a.line == b.line && (a.file == b.file || !std::strcmp(a.file, b.file));
}

void release_block(Block& block) {
  block.at_barrier = 0;
  block.synced = block.tick++;
  for (int w = 0; w < warp_count(); ++w) {
    block.warps[w].ready = block.warps[w].alive;
    count_lanes(block.warps[w]);
  }
}

// A lane that waits under another mask belongs to another collective, and may still come.
bool all_arrived(const Warp& warp, const Thread& last) {
  if (last.mask & ~warp.meeting) return false;
  bool arrived = true;
  each_lane(last.mask, [&](int lane) {
    const Thread& other = warp.lanes[lane];
    if (other.mask != last.mask) arrived = false;
    else if (other.kind != last.kind || !same_site(other.site, last.site))
      fail("lanes meet at different collectives: this one at %s:%d, lane %d at %s:%d",
           last.site.file, last.site.line, lane, other.site.file, other.site.line);
  });
  return arrived;
}

// Of the collectives, only __syncwarp orders memory.
void order_memory(Block& block, Warp& warp, unsigned mask) {
  uint32_t tick = block.tick++;
  if (mask == ~0u) {
    warp.synced = tick;
    return;
  }
  for (int other = 0; other < WARP; ++other) {
    uint32_t known = mask >> other & 1 ? tick : 0;
    each_lane(mask, [&](int lane) { known = std::max(known, warp.linked[lane][other]); });
    each_lane(mask, [&](int lane) { warp.linked[lane][other] = known; });
  }
}

void release_lanes(Warp& warp, const Thread& last) {
  Thread* lanes = warp.lanes;
  unsigned mask = last.mask, votes = 0;
  switch (last.kind) {
    case Collective::sync:
      order_memory(*last.block, warp, mask);
      break;
    case Collective::vote:
      each_lane(mask, [&](int lane) { votes |= lanes[lane].value << lane; });
      each_lane(mask, [&](int lane) { lanes[lane].result = votes; });
      break;
    case Collective::shuffle:
      each_lane(mask, [&](int lane) { lanes[lane].result = lanes[lanes[lane].source].value; });
  }
  warp.meeting &= ~mask;
  warp.ready |= mask;
  if (mask == warp.alive) count_lanes(warp);
}

void check_mask(const Thread& thread, Collective kind, unsigned mask, int source, Site site) {
  if (!(mask & thread.bit()))
    fail("mask %08x at %s:%d leaves out the calling lane", mask, site.file, site.line);
  if (mask & ~thread.warp->alive)
    fail("mask %08x at %s:%d names lanes that have exited", mask, site.file, site.line);
  if (kind == Collective::shuffle && !(mask >> source & 1))
    fail("the shuffle at %s:%d reads lane %d, outside its mask", site.file, site.line, source);
}

}  // namespace

void sync_block(Site site) {
  settle_write();
  Block& block = *current->block;
  if (block.alive < int(launch.threads))
    fail("divergent barrier: threads have exited before __syncthreads at %s:%d", site.file,
         site.line);
  if (block.at_barrier && !same_site(site, block.barrier))
    fail("divergent barrier: __syncthreads at %s:%d, while others wait at %s:%d", site.file,
         site.line, block.barrier.file, block.barrier.line);
  current->site = block.barrier = site;
  current->warp->ready &= ~current->bit();
  if (++block.at_barrier == block.alive) release_block(block);
  suspend();
}

Word meet(Collective kind, unsigned mask, Word value, int source, Site site) {
  settle_write();
  Thread& thread = *current;
  Warp& warp = *thread.warp;
  check_mask(thread, kind, mask, source, site);
  thread.site = site;
  thread.kind = kind;
  thread.mask = mask;
  thread.source = source;
  thread.value = value;
  warp.ready &= ~thread.bit();
  warp.meeting |= thread.bit();
  if (all_arrived(warp, thread)) release_lanes(warp, thread);
  suspend();
  return thread.result;
}

void check_exit(const Thread& thread) {
  const Block& block = *thread.block;
  if (block.at_barrier)
    fail("divergent barrier: this thread has exited while others wait at %s:%d",
         block.barrier.file, block.barrier.line);
  each_lane(thread.warp->meeting, [&](int lane) {
    const Thread& other = thread.warp->lanes[lane];
    if (other.mask & thread.bit())
      fail("mask %08x at %s:%d names lanes that have exited", other.mask, other.site.file,
           other.site.line);
  });
}

void report_deadlock(const Block& block) {
  const Thread* shown = nullptr;
  for (unsigned i = 0; i < launch.threads; ++i) {
    const Thread& thread = block.threads[i];
    if (!(thread.warp->alive & thread.bit())) continue;
    if (shown && same_site(shown->site, thread.site) && shown->mask == thread.mask) continue;
    std::fprintf(stderr, "from thread %u: waiting at %s:%d\n", i, thread.site.file,
                 thread.site.line);
    shown = &thread;
  }
  current = nullptr;
  fail("deadlock in block %u", block.index);
}

}  // namespace emu
