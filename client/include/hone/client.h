// Hone for C++17 and later: owners and exceptions over hone/c_api.h, which states the rules. Each
// object is a handle, so copies are cheap and share what they refer to.
//
//   const hone::client::Client client;
//   const hone::client::Kernel kernel(client.query("dense m=8 n=64 k=32"));
//   const auto layer = kernel.pack({tensor(HONE_WEIGHTS, w, HONE_F32, {64, 32})}, stream);
//   layer.launch({tensor(HONE_INPUT, x, HONE_F32, {8, 32}),
//                 tensor(HONE_OUTPUT, y, HONE_F32, {8, 64})}, stream);
#pragma once

#include <hone/c_api.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hone::client {

class Error : public std::runtime_error {
 public:
  Error(hone_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  hone_status status() const { return status_; }

 private:
  hone_status status_;
};

namespace detail {

inline void check(hone_status status) {
  if (status != HONE_OK) throw Error(status, hone_last_error());
}

/// Owns what `make` puts in its argument.
template <class Object, class Make>
std::shared_ptr<Object> own(void (*release)(Object*), Make make) {
  Object* object = nullptr;
  check(make(&object));
  return {object, release};
}

}  // namespace detail

/// With no strides it is contiguous.
inline hone_tensor tensor(hone_buffer buffer, const void* data, hone_type type,
                          const std::vector<int64_t>& shape,
                          const std::vector<int64_t>& strides = {}) {
  if (shape.size() > HONE_MAX_RANK || (!strides.empty() && strides.size() != shape.size())) {
    throw Error(HONE_BAD_INPUT, "a tensor has up to 4 axes, and a stride for each or for none");
  }
  hone_tensor made{};
  made.buffer = buffer;
  made.data = const_cast<void*>(data);
  made.type = type;
  made.rank = static_cast<int32_t>(shape.size());
  std::copy(shape.begin(), shape.end(), made.shape);
  std::copy(strides.begin(), strides.end(), made.strides);
  return made;
}

inline std::string canonical(const std::string& workload) {
  const auto make = [&](char** text) { return hone_workload_canonical(workload.c_str(), text); };
  return detail::own(hone_text_free, make).get();
}

inline std::string kernel_file_workload(const std::string& path, const std::string& sizes = "") {
  const auto make = [&](char** text) {
    return hone_kernel_file_workload(path.c_str(), sizes.c_str(), text);
  };
  return detail::own(hone_text_free, make).get();
}

class Answer {
 public:
  explicit Answer(std::shared_ptr<hone_answer> handle) : handle_(std::move(handle)) {}

  /// False on a miss.
  explicit operator bool() const { return info().found != 0; }
  const hone_answer_info& info() const { return *hone_answer_describe(get()); }
  /// Null if the kernel has no such argument.
  const hone_parameter* parameter(hone_buffer buffer) const {
    return hone_answer_parameter(get(), buffer);
  }
  /// A serialised hone.v1.Recipe.
  std::string_view recipe() const {
    return {static_cast<const char*>(info().recipe), info().recipe_bytes};
  }
  const hone_answer* get() const { return handle_.get(); }

 private:
  std::shared_ptr<hone_answer> handle_;
};

/// A kernel with one layer's constants.
class Layer {
 public:
  explicit Layer(std::shared_ptr<hone_layer> handle) : handle_(std::move(handle)) {}

  void launch(const std::vector<hone_tensor>& arguments, void* stream = nullptr) const {
    detail::check(hone_layer_launch(handle_.get(), arguments.data(), arguments.size(), stream));
  }

 private:
  std::shared_ptr<hone_layer> handle_;
};

struct LoadOptions {
  std::optional<int32_t> gpu;
  bool dependent_launch = true;
};

class Kernel {
 public:
  /// Throws HONE_NOT_FOUND, with the reason, for a miss.
  explicit Kernel(const Answer& answer, const LoadOptions& options = {}) {
    const hone_load_options plain{sizeof plain, options.gpu ? &*options.gpu : nullptr,
                                  options.dependent_launch ? 0 : 1, 0};
    handle_ = detail::own(hone_kernel_free, [&](hone_kernel** kernel) {
      return hone_kernel_load(answer.get(), &plain, kernel);
    });
  }

  /// -1 for the CPU.
  int gpu() const { return hone_kernel_gpu(handle_.get()); }
  Layer pack(const std::vector<hone_tensor>& constants, void* stream = nullptr) const {
    return Layer(detail::own(hone_layer_free, [&](hone_layer** layer) {
      return hone_kernel_pack(handle_.get(), constants.data(), constants.size(), stream, layer);
    }));
  }

  /// For a kernel that a user wrote.
  void launch(const std::vector<hone_array>& arrays, void* stream = nullptr) const {
    detail::check(hone_kernel_launch(handle_.get(), arrays.data(), arrays.size(), stream));
  }

 private:
  std::shared_ptr<hone_kernel> handle_;
};

struct ClientOptions {
  std::string server;
  std::string database;
  std::string token;
  std::string ca_file;
};

struct QueryOptions {
  std::string device;
  bool cold_cache = false;
  bool generated_only = false;
  bool deterministic_only = false;
  bool fresh_only = false;
  bool allow_fallback = false;
  bool tune_on_miss = false;
  bool without_recipe = false;
  bool any_environment = false;
  std::optional<int64_t> max_workspace_bytes;
};

class Client {
 public:
  explicit Client(const ClientOptions& options = {}) {
    const hone_client_options plain{sizeof plain, options.server.c_str(), options.database.c_str(),
                                    options.token.c_str(), options.ca_file.c_str()};
    handle_ = detail::own(hone_client_free,
                          [&](hone_client** client) { return hone_client_open(&plain, client); });
  }

  Answer query(const std::string& workload, const QueryOptions& options = {}) const {
    return query_all({workload}, options).front();
  }

  std::vector<Answer> query_all(const std::vector<std::string>& workloads,
                                const QueryOptions& options = {}) const {
    const std::optional<int64_t>& cap = options.max_workspace_bytes;
    const hone_query_options plain{sizeof plain,
                                   options.device.c_str(),
                                   options.cold_cache,
                                   options.generated_only,
                                   options.deterministic_only,
                                   options.fresh_only,
                                   options.allow_fallback,
                                   options.tune_on_miss,
                                   options.without_recipe,
                                   options.any_environment,
                                   cap ? &*cap : nullptr};
    std::vector<const char*> texts;
    for (const std::string& workload : workloads) texts.push_back(workload.c_str());
    std::vector<hone_answer*> found(texts.size());
    detail::check(hone_query(get(), texts.data(), texts.size(), &plain, found.data()));
    std::vector<Answer> answers;
    for (hone_answer* answer : found) {
      answers.emplace_back(std::shared_ptr<hone_answer>(answer, hone_answer_free));
    }
    return answers;
  }

  Answer fetch(int64_t record) const {
    return Answer(detail::own(
        hone_answer_free, [&](hone_answer** answer) { return hone_fetch(get(), record, answer); }));
  }

  void report_failure(int64_t record, const std::string& message) const {
    detail::check(hone_report_failure(get(), record, message.c_str()));
  }

  /// For the C calls that submit and follow jobs.
  hone_client* get() const { return handle_.get(); }

 private:
  std::shared_ptr<hone_client> handle_;
};

}  // namespace hone::client
