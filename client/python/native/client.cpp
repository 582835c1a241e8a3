// Queries, their answers, and jobs.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "client/python/native/tensor.h"

namespace hone::python {
namespace {

using Client = Handle<hone_client, hone_client_free>;

nb::str text_of(auto... call) {
  const std::unique_ptr<char, void (*)(char*)> text(result_of<char*>(call...), hone_text_free);
  return nb::str(text.get());
}

std::vector<Answer> query(const Client& client, const std::vector<nb::bytes>& workloads,
                          const nb::bytes& device, bool cold_cache,
                          std::optional<int64_t> max_workspace_bytes, const nb::dict& flags) {
  const auto flag = [&](const char* name) {
    return flags.contains(name) && nb::bool_(flags[name]);
  };
  const hone_query_options options{sizeof options,
                                   option(device),
                                   cold_cache,
                                   flag("generated_only"),
                                   flag("deterministic_only"),
                                   flag("fresh_only"),
                                   flag("allow_fallback"),
                                   flag("tune_on_miss"),
                                   flag("without_recipe"),
                                   flag("any_environment"),
                                   max_workspace_bytes ? &*max_workspace_bytes : nullptr};
  std::vector<const char*> texts;
  for (const nb::bytes& workload : workloads) texts.push_back(workload.c_str());
  std::vector<hone_answer*> answers(texts.size());
  call(hone_query, client.get(), texts.data(), texts.size(), &options, answers.data());
  return std::vector<Answer>(answers.begin(), answers.end());
}

nb::dict parameters_of(const Answer& answer) {
  nb::dict found;
  constexpr size_t kBufferNumbers = 24;
  for (size_t number = 1; number <= kBufferNumbers; ++number) {
    if (const auto* each = hone_answer_parameter(answer.get(), static_cast<hone_buffer>(number))) {
      const hone_tensor& tensor = each->tensor;
      found[each->name] =
          nb::make_tuple(kTypes.at(tensor.type), tuple_of(tensor.shape, tensor.rank),
                         tuple_of(tensor.strides, tensor.rank), each->bytes, each->alignment_bytes,
                         each->at_pack != 0);
    }
  }
  return found;
}

nb::list written_arrays(const Answer& answer) {
  nb::list names;
  for (size_t index = 0; const hone_array_parameter* each = hone_answer_array(answer.get(), index);
       ++index) {
    if (each->is_written != 0) names.append(each->array.name);
  }
  return names;
}

nb::object fields_of(const Answer& answer) {
  using namespace nb::literals;  // NOLINT(google-build-using-namespace)
  const hone_answer_info& info = *hone_answer_describe(answer.get());
  const auto id = [](int64_t number) { return number == 0 ? nb::none() : nb::cast(number); };
  const auto measured = [&](double value) {
    return info.found == 0 || info.unmeasured != 0 ? nb::none() : nb::cast(value);
  };
  return nb::builtins()["dict"](
      "found"_a = info.found != 0, "unmeasured"_a = info.unmeasured != 0,
      "message"_a = info.message, "job"_a = id(info.job), "record"_a = id(info.record),
      "device"_a = info.device, "workload"_a = info.workload, "template"_a = info.template_name,
      "config"_a = info.config, "latency_us"_a = measured(info.latency_us),
      "spread"_a = measured(info.spread), "error"_a = measured(info.error),
      "arithmetic"_a = info.arithmetic, "toolchain"_a = info.toolchain,
      "artifact_hash"_a = info.artifact_hash, "created_unix_ms"_a = info.created_unix_ms,
      "workspace_bytes"_a = info.workspace_bytes, "deterministic"_a = info.deterministic != 0,
      "stale"_a = info.stale != 0, "imported"_a = info.imported != 0, "pinned"_a = info.pinned != 0,
      "range"_a = info.range, "private_workspace"_a = info.private_workspace != 0,
      "residual_may_be_output"_a = info.residual_may_be_output != 0);
}

}  // namespace

void bind_client(nb::module_& module) {
  module.def("version", hone_version);
  module.def("canonical",
             [](const nb::bytes& text) { return text_of(hone_workload_canonical, text.c_str()); });
  module.def("kernel_file_workload", [](const nb::bytes& path, const nb::bytes& sizes) {
    return text_of(hone_kernel_file_workload, path.c_str(), option(sizes));
  });
  nb::class_<Answer>(module, "Answer")
      .def("fields", fields_of)
      .def("parameters", parameters_of)
      .def("written_arrays", written_arrays)
      .def("recipe", [](const Answer& answer) {
        const hone_answer_info& info = *hone_answer_describe(answer.get());
        return nb::bytes(info.recipe, info.recipe_bytes);
      });
  nb::class_<Client>(module, "Client")
      .def(nb::new_([](const nb::bytes& server, const nb::bytes& database, const nb::bytes& token,
                       const nb::bytes& ca_file) {
        const hone_client_options options{sizeof options, option(server), option(database),
                                          option(token), option(ca_file)};
        return Client::from(hone_client_open, &options);
      }))
      .def("query", query)
      .def("fetch", [](const Client& client,
                       int64_t record) { return Answer::from(hone_fetch, client.get(), record); })
      .def("report_failure",
           [](const Client& client, int64_t record, const nb::bytes& message) {
             call(hone_report_failure, client.get(), record, message.c_str());
           })
      .def("devices", [](const Client& client) { return text_of(hone_devices, client.get()); })
      .def("submit",
           [](const Client& client, const char* spec, const std::optional<nb::bytes>& model) {
             return result_of<int64_t>(hone_submit, client.get(), spec,
                                       model ? model->c_str() : nullptr);
           })
      .def("job_status", [](const Client& client,
                            int64_t job) { return text_of(hone_job_status, client.get(), job); })
      .def("cancel_job",
           [](const Client& client, int64_t job) { call(hone_job_cancel, client.get(), job); });
}

}  // namespace hone::python

NB_MODULE(_native, module) {
  nanobind::set_leak_warnings(false);  // A program may well hold an object until it exits.
  hone::python::bind_client(module);
  hone::python::bind_launches(module);
}
