// Deduces a kernel's parameters, and calls it with arguments that arrive as 64-bit words.
#pragma once
#include "calls.h"

namespace emu {

template <class T>
constexpr Parameter describe(const char* passing) {
  if constexpr (__is_same(T, void)) return {passing, 'V', 1};
  else if constexpr (__is_class(T) || __is_union(T)) return {passing, 'V', sizeof(T)};
  else if constexpr (__is_same(T, bool)) return {passing, 'b', 1};
  else if constexpr (__is_same(T, float) || __is_same(T, double)) return {passing, 'f', sizeof(T)};
  else return {passing, T(-1) < T(0) ? 'i' : 'u', sizeof(T)};
}

template <class T>
constexpr Parameter parameter = describe<T>("value");
template <class T>
constexpr Parameter parameter<T*> = describe<T>("mutable");
template <class T>
constexpr Parameter parameter<const T*> = describe<T>("const");
template <class T>
constexpr Parameter parameter<volatile T*> = describe<T>("mutable");
template <class T>
constexpr Parameter parameter<const volatile T*> = describe<T>("const");

template <class T>
T unpack(Word word) {
  static_assert(sizeof(T) <= sizeof word, "kernel parameters must be pointers or scalars");
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

template <auto kernel>
struct Entry;

template <class... Types, void (*kernel)(Types...)>
struct Entry<kernel> {
  static constexpr Parameter parameters[] = {parameter<Types>..., {}};

  template <int... index>
  static void expand([[maybe_unused]] const Word* arguments) {
    kernel(unpack<Types>(arguments[index])...);
  }

  template <int count = sizeof...(Types)>
  static void call(const Word* arguments) {
    expand<__integer_pack(count)...>(arguments);
  }

  // The trailing arguments are those of __launch_bounds__.
  static constexpr Kernel named(const char* name, int max_threads = 1024, int = 0) {
    return {name, max_threads, parameters, call<>};
  }
};

}  // namespace emu
