// Stacks and the switch between them. swapcontext would cost a system call each time.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "runtime.h"

#if defined(__x86_64__)
constexpr int FRAME_WORDS = 7, RETURN_WORD = 6;
asm(R"(
  .pushsection .text
  .globl emu_switch, emu_start
emu_switch:
  .irp r, rbp, rbx, r12, r13, r14, r15
  push %\r
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp r, r15, r14, r13, r12, rbx, rbp
  pop %\r
  .endr
  ret
emu_start:
  .cfi_startproc
  .cfi_undefined rip
  call emu_run_thread
  .cfi_endproc
  .popsection
)");
#elif defined(__aarch64__)
constexpr int FRAME_WORDS = 20, RETURN_WORD = 11;
asm(R"(
  .pushsection .text
  .balign 4
  .globl emu_switch, emu_start
  .macro emu_registers move
  \move x19, x20, [sp, 0]
  \move x21, x22, [sp, 16]
  \move x23, x24, [sp, 32]
  \move x25, x26, [sp, 48]
  \move x27, x28, [sp, 64]
  \move x29, x30, [sp, 80]
  \move d8, d9, [sp, 96]
  \move d10, d11, [sp, 112]
  \move d12, d13, [sp, 128]
  \move d14, d15, [sp, 144]
  .endm
emu_switch:
  sub sp, sp, 160
  emu_registers stp
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  emu_registers ldp
  add sp, sp, 160
  ret
emu_start:
  .cfi_startproc
  .cfi_undefined x30
  bl emu_run_thread
  .cfi_endproc
  .popsection
)");
#endif

extern "C" void emu_start();

namespace emu {
namespace {

constexpr size_t STACK_BYTES = 256 << 10;  // a sanitizer writes its report on this stack too
constexpr size_t FIBERS = RESIDENT_BLOCKS * MAX_THREADS;

char* const stacks = static_cast<char*>(mmap(nullptr, FIBERS * STACK_BYTES, PROT_NONE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
bool mapped[FIBERS];

}  // namespace

void* fresh_stack(unsigned fiber) {
  char* bottom = stacks + fiber * STACK_BYTES;
  if (!mapped[fiber]) {
    size_t guard = getpagesize();
    if (mprotect(bottom + guard, STACK_BYTES - guard, PROT_READ | PROT_WRITE))
      fail("no memory for a thread's stack");
    mapped[fiber] = true;
  }
  // Stacks that all began at one offset in the page would share a few cache sets.
  char* top = bottom + STACK_BYTES - fiber % 64 * 448;
  void** frame = reinterpret_cast<void**>(top) - FRAME_WORDS;
  std::memset(frame, 0, FRAME_WORDS * sizeof *frame);
  frame[RETURN_WORD] = reinterpret_cast<void*>(emu_start);
  return frame;
}

bool on_a_stack(const void* address) {
  return uintptr_t(address) - uintptr_t(stacks) < FIBERS * STACK_BYTES;
}

}  // namespace emu
