// Lets the calling thread give way to more urgent ones, for good.
#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace hone {

/// The thread gets about a quarter of a core that an ordinary one wants too.
inline void lower_thread_priority() {
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);  // On Linux, 0 is this thread.
}

/// The thread gets little but idle time, and any other that wakes up may take its core at once.
inline void use_idle_time_only() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
}

}  // namespace hone
