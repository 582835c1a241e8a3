// What the C functions share: the objects behind their handles, and errors as statuses.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>

#include "client/forking.h"
#include "client/public_signature.h"
#include "client/store.h"
#include "common/error.h"

struct hone_client {
 public:
  hone_client(hone::StoreAddress address, hone::Catalogue catalogue);

  /// Valid until the C function returns.
  hone::Store& store();

 private:
  hone::StoreAddress address_;
  hone::Catalogue catalogue_;
  std::mutex mutex_;
  std::unique_ptr<hone::Store> store_;
  /// SQLite's connections and locks must not cross a fork, so each side opens the file anew.
  std::optional<hone::BeforeFork> closes_file_;
};

struct hone_answer {
  hone_answer(hone::v1::Answer received, const hone::Catalogue& catalogue);
  hone_answer(const hone_answer&) = delete;

  hone::v1::Answer message;  ///< Less its recipe.
  std::string recipe;
  hone::Workload workload;  ///< Only with the recipe, as is the next.
  std::optional<hone::PublicSignature> signature;
  hone::Signature own_signature;
  std::vector<hone_array_parameter> arrays;  ///< Point into that.
  hone::OpenVendor open_vendor;
  hone_answer_info info{};  ///< Points into the rest.
};

namespace hone {

/// Runs `call`, and keeps the message of whatever it throws for hone_last_error.
hone_status as_status(const std::function<void()>& call) noexcept;

/// Frees a handle, unless that could hang or harm the parent of a forked child.
template <class Object>
void release(Object* object) {
  const LibraryCall call;
  if (call.may_proceed()) delete object;
}

/// CUDA cannot be used at all in a child of the process that started it.
class GpuOwner {
 public:
  /// -1 for the CPU, whose objects any child may use.
  explicit GpuOwner(int gpu) : on_gpu_(gpu >= 0) {}
  bool is_this_process() const { return !on_gpu_ || birthplace_.is_here(); }
  /// Throws kUnavailable in a child.
  void check() const;

 private:
  bool on_gpu_;
  Birthplace birthplace_;
};

/// Throws if `device` is empty and a fork has lost the GPU, where it would quietly mean the CPU.
void check_default_device(std::string_view device);

/// For hone_text_free.
char* copy_for_caller(const std::string& text);

template <class Pointee>
Pointee& required(Pointee* pointer, std::string_view name) {
  if (pointer == nullptr) bad_input("{} is NULL", name);
  return *pointer;
}

inline std::string canonical_text(const char* workload, const Catalogue& catalogue) {
  return to_text(catalogue.operators.parse(&required(workload, "a workload")));
}

inline std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

/// A caller's options, which may be of an earlier or a later version, as this version's.
template <class Options>
Options read_options(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  constexpr size_t kMostBytes = 4096;
  if (given->size < sizeof given->size || given->size > kMostBytes) {
    bad_input("set the options' size to their sizeof");
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  const size_t known = std::min(given->size, sizeof options);
  if (std::any_of(bytes + known, bytes + given->size, [](char byte) { return byte != 0; })) {
    bad_input("an option is from a later version of Hone than {}", HONE_VERSION);
  }
  std::memcpy(&options, given, known);
  return options;
}

inline client::ClientOptions read_client_options(const hone_client_options* options) {
  const hone_client_options given = read_options(options);
  return {text_or_empty(given.server), text_or_empty(given.database), text_or_empty(given.token),
          text_or_empty(given.ca_file)};
}

}  // namespace hone
