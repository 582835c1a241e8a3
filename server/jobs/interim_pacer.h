// When a task that is still searching may hold a final: at once until it has a best, and then at
// gaps that double, and that keep such finals to about a tenth of its time.
#pragma once

#include <algorithm>
#include <utility>

namespace hone::server {

class InterimPacer {
 public:
  void hold_until(double first_s) { first_s_ = first_s; }
  void note_valid_trial() { has_new_results_ = true; }
  void note_final(double begun_s, double now_s) {
    has_new_results_ = true;
    gap_s_ *= 2;
    next_s_ = now_s + std::max(gap_s_, (now_s - begun_s) / kShareOfTime);
  }

  /// After it has said yes, it says no until there is another result.
  bool take_turn(bool has_best, double now_s) {
    if (now_s < first_s_) return false;
    return (!has_best || now_s >= next_s_) && std::exchange(has_new_results_, false);
  }

 private:
  static constexpr double kShareOfTime = 0.1;

  bool has_new_results_ = true;
  double first_s_ = 0;
  double next_s_ = 0;
  double gap_s_ = 1;
};

}  // namespace hone::server
