// The C functions that ask for kernels.
#include "client/answer_check.h"
#include "client/c_boundary.h"
#include "client/named_arrays.h"
#include "client/target.h"
#include "common/text.h"
#include "workload/wire.h"

namespace hone {
namespace {

v1::GetBestRequest make_query(Store& store, const hone_query_options& given) {
  v1::GetBestRequest request;
  request.set_cache(given.cold_cache != 0 ? v1::CACHE_MODE_COLD : v1::CACHE_MODE_WARM);
  request.set_with_recipes(given.without_recipe == 0);
  request.set_allow_fallback(given.allow_fallback != 0);
  request.set_tune_on_miss(given.tune_on_miss != 0);
  v1::QueryOptions& options = *request.mutable_options();
  options.set_generated_only(given.generated_only != 0);
  options.set_deterministic_only(given.deterministic_only != 0);
  options.set_fresh_only(given.fresh_only != 0);
  if (given.max_workspace_bytes != nullptr) {
    options.set_max_workspace_bytes(*given.max_workspace_bytes);
  }
  check_default_device(text_or_empty(given.device));
  set_query_target(request, text_or_empty(given.device), store);
  if (given.any_environment == 0) add_local_environment(request);
  return request;
}

}  // namespace
}  // namespace hone

hone_client::hone_client(hone::StoreAddress address, hone::Catalogue catalogue)
    : address_(std::move(address)),
      catalogue_(std::move(catalogue)),
      store_(hone::open_store(address_, catalogue_)) {
  if (!address_.is_server()) closes_file_.emplace([this] { store_.reset(); });
}

hone::Store& hone_client::store() {
  const std::scoped_lock lock(mutex_);
  if (!store_) store_ = hone::open_store(address_, catalogue_);
  return *store_;
}

hone_answer::hone_answer(hone::v1::Answer received, const hone::Catalogue& catalogue)
    : message(std::move(received)), open_vendor(catalogue.vendors.open) {
  if (!message.record().invalid().empty()) message.clear_record();
  const hone::v1::Record& record = message.record();
  info = {.found = message.has_record(),
          .unmeasured = message.unmeasured(),
          .message = message.message().c_str(),
          .job = message.job(),
          .record = record.id(),
          .device = record.device().c_str(),
          .workload = record.workload().c_str(),
          .template_name = record.template_name().c_str(),
          .config = record.config().c_str(),
          .latency_us = record.result().latency_us(),
          .spread = record.result().spread(),
          .error = record.result().error(),
          .arithmetic = record.arithmetic().c_str(),
          .toolchain = record.toolchain().c_str(),
          .artifact_hash = record.artifact_hash().c_str(),
          .created_unix_ms = record.created_unix_ms(),
          .workspace_bytes = record.workspace_bytes(),
          .deterministic = record.deterministic(),
          .stale = record.stale(),
          .imported = record.imported(),
          .pinned = record.pinned(),
          .range = record.range().c_str()};
  if (!message.has_recipe()) return;
  workload = catalogue.operators.parse(message.recipe().workload());
  signature.emplace(workload.signature(), hone::from_proto(message.recipe()));
  own_signature = workload.signature();
  arrays = hone::describe_arrays(own_signature);
  recipe = message.recipe().SerializeAsString();
  info.private_workspace = message.recipe().zeroed_workspace();
  info.residual_may_be_output = message.recipe().residual_may_be_output();
  info.recipe = recipe.data();
  info.recipe_bytes = recipe.size();
  message.clear_recipe();
}

void hone_client_free(hone_client* client) { hone::release(client); }

hone_status hone_query(hone_client* client, const char* const* workloads, size_t count,
                       const hone_query_options* options, hone_answer** answers) {
  return hone::as_status([&] {
    hone::Store& store = hone::required(client, "client").store();
    if (count == 0) return;
    hone::required(workloads, "workloads");
    hone::required(answers, "answers");
    hone::v1::GetBestRequest request = hone::make_query(store, hone::read_options(options));
    for (size_t i = 0; i < count; ++i)
      request.add_workloads(hone::canonical_text(workloads[i], store.catalogue()));
    hone::v1::GetBestReply reply = store.best(request);
    hone::check_answers(request, reply, store.catalogue().operators);
    std::vector<std::unique_ptr<hone_answer>> made;
    for (hone::v1::Answer& answer : *reply.mutable_answers()) {
      made.push_back(std::make_unique<hone_answer>(std::move(answer), store.catalogue()));
    }
    for (size_t i = 0; i < count; ++i) answers[i] = made[i].release();
  });
}

hone_status hone_fetch(hone_client* client, int64_t record, hone_answer** answer) {
  return hone::as_status([&] {
    hone_answer*& result = hone::required(answer, "answer");
    hone::Store& store = hone::required(client, "client").store();
    hone::v1::Answer fetched = store.record(record);
    hone::check_fetched(record, fetched, store.catalogue().operators);
    result = new hone_answer(std::move(fetched), store.catalogue());
  });
}

hone_status hone_report_failure(hone_client* client, int64_t record, const char* message) {
  return hone::as_status([&] {
    hone::required(client, "client")
        .store()
        .change(hone::RecordChange::kReportFailure, record,
                hone::clean_text(hone::text_or_empty(message), hone::kMaxMessageBytes));
  });
}

const hone_answer_info* hone_answer_describe(const hone_answer* answer) {
  return answer == nullptr ? nullptr : &answer->info;
}

const hone_parameter* hone_answer_parameter(const hone_answer* answer, hone_buffer buffer) {
  return answer != nullptr && answer->signature ? answer->signature->find(buffer) : nullptr;
}

const hone_array_parameter* hone_answer_array(const hone_answer* answer, size_t index) {
  return answer != nullptr && index < answer->arrays.size() ? &answer->arrays[index] : nullptr;
}

void hone_answer_free(hone_answer* answer) { hone::release(answer); }
