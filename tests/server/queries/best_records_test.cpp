#include "server/queries/best_records.h"

#include <random>
#include <set>

#include "hone/v1/query_service.pb.h"
#include "schedule_db/serving.h"
#include "schedule_db/sql.h"
#include "tests/server/rig.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "workload/wire.h"

namespace hone::server {
namespace {

v1::GetBestRequest query_of(std::initializer_list<int> rows) {
  v1::GetBestRequest request;
  *request.mutable_workloads() = dense_job(rows).workloads();
  return request;
}

struct ReadAheadRig : Rig {
  /// Whether the reply is at hand. If so, it must be the database's.
  bool knows(const v1::GetBestRequest& request) { return knows(request, records); }
  bool knows(const v1::GetBestRequest& request, const BestRecords& from) {
    const std::optional<v1::GetBestReply> reply = from.answer(request);
    if (reply) REQUIRE(reply->DebugString() == answer_query(*db, request).DebugString());
    return reply.has_value();
  }

  /// Pretend workers make no recipes, so this stores a task that has one, with a binary.
  void store_with_recipe(int rows, int64_t workspace_bytes = 0) {
    const Workload workload = parse_workload(query_of({rows}).workloads(0));
    const Candidate candidate = settings.catalogue.fallback(workload, typical_device(90));
    const Record record{.key = {device_name(typical_device(90)), workload},
                        .template_name = std::string(candidate.family->name()),
                        .template_hash = candidate.family->hash(),
                        .config = candidate.config,
                        .result = {.latency_us = 10},
                        .toolchain = "nvrtc 13.0",
                        .workspace_bytes = workspace_bytes};
    const Recipe recipe{.workload = to_text(workload), .source = "source", .binary = "binary"};
    db->put_device(typical_device(90));
    const FinalEntry entry{db->add_trial(record), record.template_name,
                           db->put_artifact(to_artifact(recipe)), record.result};
    db->add_final(record.key, 0, record.toolchain, std::span(&entry, 1));
    db->commit();
  }

  ReaderPool readers{settings.database, settings.catalogue};
  BestRecords records{db->change_marks(), readers, builtin_operators()};
};

}  // namespace

TEST_CASE_METHOD(ReadAheadRig, "records that were read ahead answer any spelling and any batch") {
  add_worker();
  tune(dense_job({100, 200}));
  CHECK_FALSE(knows(query_of({100})));
  records.read_ahead();
  v1::GetBestRequest request = query_of({200, 100, 200});
  request.add_workloads(to_text(parse_workload(request.workloads(0))));
  for (const std::string& name :
       {std::string(), std::string("cuda"), device_name(typical_device(90))}) {
    request.set_device(name);
    CHECK(knows(request));
  }
  CHECK_FALSE(knows(query_of({100, 300})));
}

TEST_CASE_METHOD(ReadAheadRig, "a query for what is not at hand is left to the database") {
  add_worker();
  tune(dense_job({100}));
  records.read_ahead();
  const auto knows_with = [&](const std::function<void(v1::GetBestRequest&)>& change) {
    v1::GetBestRequest request = query_of({100});
    change(request);
    return knows(request);
  };
  CHECK(knows_with([](auto& request) { request.set_allow_fallback(true); }));
  CHECK_FALSE(knows_with([](auto& request) { request.set_with_standings(true); }));
  CHECK_FALSE(knows_with([](auto& request) { request.set_device("cpu"); }));
  CHECK_FALSE(knows_with([](auto& request) { request.set_cache(v1::CACHE_MODE_COLD); }));
  CHECK_FALSE(knows_with([](auto& request) { request.mutable_options()->mutable_environment(); }));
  CHECK_THROWS_WITH(knows_with([](auto& request) {
                      request.GetReflection()->MutableUnknownFields(&request)->AddVarint(99, 1);
                    }),
                    "the query has options that this server does not know; upgrade the server");
}

TEST_CASE_METHOD(ReadAheadRig, "options are answered at once only if the best record suits them") {
  PretendWorker worker;
  worker.info.libraries = {"cudnn"};
  worker.info.sweep_slots = 1;
  add_worker(worker);
  tune(dense_job({100}));
  v1::GetBestRequest request = query_of({100});
  request.mutable_options()->set_generated_only(true);
  request.mutable_options()->set_fresh_only(true);
  const TaskKey key{device_name(typical_device(90)), parse_workload("dense m=100 n=64 k=64")};
  std::set<bool> seen;
  for (const Record& entry : db->standing(key).entries) {
    if (entry.role != RecordRole::kCandidate) continue;
    db->pin(entry);
    db->commit();
    records.read_ahead();
    const bool is_generated = !is_vendor_library(entry.template_name);
    CHECK(knows(request) == is_generated);
    seen.insert(is_generated);
  }
  CHECK(seen.size() == 2);
}

TEST_CASE_METHOD(ReadAheadRig, "a record at hand is not given past a cap on its workspace") {
  store_with_recipe(100, 64);
  records.read_ahead();
  v1::GetBestRequest request = query_of({100});
  request.mutable_options()->set_max_workspace_bytes(64);
  CHECK(knows(request));
  request.mutable_options()->set_max_workspace_bytes(0);
  CHECK_FALSE(knows(request));
}

TEST_CASE_METHOD(ReadAheadRig, "a record at hand gets its recipe, if the client can launch that") {
  store_with_recipe(100);
  store_with_recipe(200);
  records.read_ahead();
  v1::GetBestRequest request = query_of({200, 100});
  const auto last_answer = [&] {
    REQUIRE(knows(request));
    return records.answer(request).value().answers(1);
  };
  v1::Environment& environment = *request.mutable_options()->mutable_environment();
  environment.set_driver_version(13000);
  CHECK_FALSE(last_answer().has_recipe());
  request.set_with_recipes(true);
  CHECK(last_answer().recipe().binary() == "binary");

  environment.set_driver_version(12000);  // It cannot load that binary.
  CHECK_FALSE(knows(request));
  environment.set_nvrtc_version(12000);
  CHECK(last_answer().recipe().binary().empty());
  CHECK(last_answer().recipe().source() == "source");
}

TEST_CASE_METHOD(ReadAheadRig, "a damaged recipe is left to the database, which passes it over") {
  store_with_recipe(100);
  records.read_ahead();
  v1::GetBestRequest request = query_of({100});
  request.set_with_recipes(true);
  REQUIRE(knows(request));
  sql::Connection(settings.database, sql::Access::kWrite)
      .run_script("UPDATE artifacts SET zstd = x'00'");
  CHECK_FALSE(knows(request));
}

TEST_CASE_METHOD(ReadAheadRig, "no final, pin or revocation leaves an old record at hand") {
  add_worker();
  const int64_t job = submit(dense_job({100}));
  std::mt19937 dice(1);
  int known = 0;
  const auto look = [&] {
    known += knows(query_of({100})) ? 1 : 0;
    if (dice() % 2 == 0) records.read_ahead();
  };
  run_until([&] { return look(), scheduler->has_job_ended(job); });
  CHECK(known > 0);

  const TaskKey key{device_name(typical_device(90)), parse_workload("dense m=100 n=64 k=64")};
  const std::vector<Record> entries = db->standing(key).entries;
  const auto follows = [&] {
    db->commit();
    CHECK_FALSE(knows(query_of({100})));
    records.read_ahead();
    return knows(query_of({100}));
  };
  records.read_ahead();
  db->pin(entries.back());
  CHECK(follows());
  for (const Record& entry : entries) {
    db->revoke_by_hand(db->finalist(entry.id), "a test");
    CHECK(follows() == (entry.id != entries.back().id));
  }
}

TEST_CASE_METHOD(ReadAheadRig, "a second GPU makes a query that names none ambiguous at once") {
  add_worker();
  tune(dense_job({100}));
  records.read_ahead();
  db->put_device(typical_device(80));
  db->commit();
  CHECK_FALSE(records.answer(query_of({100})));
  records.read_ahead();
  v1::GetBestRequest request = query_of({100});
  CHECK_FALSE(records.answer(request));
  request.set_device(device_name(typical_device(90)));
  CHECK(knows(request));
}

TEST_CASE_METHOD(ReadAheadRig, "no more tasks are read ahead than the limit, the latest first") {
  add_worker();
  tune(dense_job({100}));
  tune(dense_job({200}));
  BestRecords one(db->change_marks(), readers, builtin_operators(), 1);
  one.read_ahead();
  tune(dense_job({300}));
  one.read_ahead();
  CHECK_FALSE(knows(query_of({100}), one));
  CHECK(knows(query_of({200}), one));
  CHECK_FALSE(knows(query_of({300}), one));
}

}  // namespace hone::server
