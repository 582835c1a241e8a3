// What the tasks' host code shares. Each function returns null, or a message.
#pragma once

#include <cstring>

#include "arguments.h"

namespace hone_export {

inline void* slot(const void* address) { return const_cast<void*>(address); }
inline void* slot(long long integer) { return reinterpret_cast<void*>(integer); }

template <class... Arguments>
const char* launch(void (*kernel)(void* const*), Arguments... arguments) {
  void* const addresses[] = {slot(arguments)...};
  kernel(addresses);
  return nullptr;
}

inline const char* clear(void* address, size_t bytes, void* /*stream*/) {
  std::memset(address, 0, bytes);
  return nullptr;
}

inline const char* finish(void* /*stream*/) { return nullptr; }

}  // namespace hone_export
