#include "server/jobs/interim_pacer.h"

#include "tests/support/catch.h"

namespace hone::server {

TEST_CASE("a task with no best may hold a final after each new result, and only then") {
  InterimPacer pacer;
  pacer.note_final(0, 1);
  CHECK(pacer.take_turn(false, 1));
  CHECK_FALSE(pacer.take_turn(false, 100));
  pacer.note_valid_trial();
  CHECK(pacer.take_turn(false, 100));
}

TEST_CASE("a task that is held has no interim final until then, even with no best") {
  InterimPacer pacer;
  pacer.hold_until(60);
  CHECK_FALSE(pacer.take_turn(false, 59));
  CHECK(pacer.take_turn(false, 60));
}

TEST_CASE("the gap between interim finals doubles, and is at least ten times the last one") {
  InterimPacer pacer;
  const auto is_next_at = [&](double now_s) {
    return !pacer.take_turn(true, now_s - 0.01) && pacer.take_turn(true, now_s + 0.01);
  };
  pacer.note_final(0, 0);
  CHECK(is_next_at(2));
  pacer.note_final(10, 10);
  CHECK(is_next_at(14));
  pacer.note_final(20, 23);
  CHECK(is_next_at(53));
}

}  // namespace hone::server
