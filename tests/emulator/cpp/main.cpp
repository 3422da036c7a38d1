// Serves launches over standard input and output. process.py is the other end.
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "runtime.h"

namespace emu {
namespace {

FILE* replies;

void receive(void* into, size_t size) {
  if (std::fread(into, 1, size, stdin) != size) _exit(0);
}

Word receive_word() {
  Word word;
  receive(&word, sizeof word);
  return word;
}

std::string receive_text() {
  std::string text(receive_word(), ' ');
  receive(text.data(), text.size());
  return text;
}

void send_word(Word word) { std::fwrite(&word, sizeof word, 1, replies); }

void send_signatures() {
  for (const Kernel* const* kernel = kernels; *kernel; ++kernel) {
    std::fprintf(replies, "%s %d", (*kernel)->name, (*kernel)->max_threads);
    for (const Parameter* p = (*kernel)->parameters; p->passing; ++p)
      std::fprintf(replies, " %s:%c%d", p->passing, p->kind, p->size);
    std::fputc(';', replies);
  }
  std::fputc('\n', replies);
  std::fflush(replies);
}

void receive_shared_variables() {
  shared_variables.resize(receive_word());
  for (Region& variable : shared_variables) {
    variable.name = receive_text();
    variable.start = reinterpret_cast<char*>(receive_word());
    variable.size = receive_word();
  }
}

// Each buffer has a heap block of exactly its size, so that one byte too far is caught.
void receive_buffers() {
  launch.buffers.resize(receive_word());
  for (Region& buffer : launch.buffers) {
    buffer.name = receive_text();
    buffer.writable = receive_word();
    buffer.size = receive_word();
    buffer.start = static_cast<char*>(std::malloc(buffer.size));
    receive(buffer.start, buffer.size);
  }
}

// An argument is a word added to the start of a buffer, counted from 1, or to nothing.
void receive_arguments() {
  Word count = receive_word();
  if (count > MAX_ARGUMENTS) fail("more than %d arguments", MAX_ARGUMENTS);
  for (Word i = 0; i < count; ++i) {
    Word buffer = receive_word();
    Word base = buffer ? Word(launch.buffers[buffer - 1].start) : 0;
    launch.arguments[i] = base + receive_word();
  }
}

void send_results() {
  for (Word count : {launch.switches, launch.busy_lanes, launch.lane_slots}) send_word(count);
  for (Region& buffer : launch.buffers) {
    send_word(buffer.bytes_read);
    send_word(buffer.bytes_written);
    if (buffer.writable) std::fwrite(buffer.start, 1, buffer.size, replies);
    std::free(buffer.start);
  }
  std::fflush(replies);
}

// Processor time, so that a busy machine does not set it off.
void set_watchdog(Word milliseconds) {
  itimerval timer{{}, {time_t(milliseconds / 1000), suseconds_t(milliseconds % 1000 * 1000)}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void serve_launch() {
  launch = {};
  launch.kernel = kernels[receive_word()];
  launch.blocks = receive_word();
  launch.threads = receive_word();
  launch.seed = receive_word();
  set_watchdog(receive_word());
  receive_buffers();
  receive_arguments();
  watch_launch();
  run_grid();
  set_watchdog(0);
  send_results();
}

void name_thread() {
  if (!current) return;
  std::fprintf(stderr, "thread %u of block %u: ", current->index, current->block->index);
}

}  // namespace

void fail(const char* format, ...) {
  name_thread();
  va_list values;
  va_start(values, format);
  std::vfprintf(stderr, format, values);
  _exit(1);
}

}  // namespace emu

extern "C" void __asan_on_error() { emu::name_thread(); }
extern "C" void __ubsan_on_report() { emu::name_thread(); }

int main() {
  // A kernel's printf joins the report, and stays out of the replies.
  emu::replies = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  signal(SIGINT, SIG_IGN);  // Ctrl-C is for the parent to handle
  signal(SIGVTALRM, [](int) { emu::fail("the kernel did not finish"); });
  emu::receive_shared_variables();
  emu::send_signatures();
  for (;;) emu::serve_launch();
}
