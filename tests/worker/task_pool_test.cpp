#include "worker/pools/task_pool.h"

#include <future>
#include <string>

#include "tests/support/catch.h"

namespace hone::test {

TEST_CASE("finals go first, and then the vendor and the search take turns") {
  std::string order;
  std::promise<void> all_posted;
  TaskPool pool(1);
  pool.post(Urgency::kFinal, [&](size_t) { all_posted.get_future().wait(); });
  const auto post_each = [&](Urgency urgency, std::string_view names) {
    for (const char name : names) pool.post(urgency, [&order, name](size_t) { order += name; });
  };
  post_each(Urgency::kSearch, "12");
  post_each(Urgency::kVendor, "abcd");
  post_each(Urgency::kFinal, "FG");
  all_posted.set_value();
  pool.finish();
  CHECK(order == "FGa1b2cd");
}

}  // namespace hone::test
