// What a compiled module and the runtime ask of each other.
#pragma once

namespace emu {

using Word = unsigned long long;

struct Dim {
  unsigned x, y, z;
};

struct Site {
  const char* file;
  int line;
};

enum class Collective { sync, vote, shuffle };

// Each is constant for the life of the fiber that asks.
__attribute__((const)) Dim thread_index();
__attribute__((const)) Dim block_index();
__attribute__((const)) Dim block_size();
__attribute__((const)) Dim grid_size();

void sync_block(Site site);
Word meet(Collective kind, unsigned mask, Word value, int source, Site site);
void before_atomic(const void* address, int size, const void* caller);

struct Parameter {
  const char* passing;  // "value", "const" or "mutable"; null ends a list
  char kind;            // as in a NumPy dtype, with 'V' for a struct or void
  int size;
};

struct Kernel {
  const char* name;
  int max_threads;
  const Parameter* parameters;
  void (*call)(const Word* arguments);
};

// Null ends the list. It is all that a module exports.
extern const Kernel* const kernels[] __attribute__((externally_visible));

}  // namespace emu
