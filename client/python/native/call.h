// Calling the C functions: with the GIL released, and with statuses as hone.errors' exceptions.
#pragma once

#include <hone/c_api.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <vector>

extern "C" int32_t hone_python_is_being_captured(void* stream);

namespace hone::python {

namespace nb = nanobind;

template <class... Values>
[[noreturn]] void fail(hone_status status, const char* format, const Values&... values) {
  const nb::object error_of = nb::module_::import_("hone.errors").attr("error_of");
  const nb::object error = error_of(static_cast<int>(status), nb::str(format).format(values...));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

/// Python ends a daemon thread that wants the GIL back during shutdown by unwinding its stack.
/// With nb::gil_scoped_release that aborts the process, so here the thread sleeps until the exit.
void without_gil(const auto& work) {
  PyThreadState* const thread = PyEval_SaveThread();
  work();
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    while (true) pause();
  }
}

void call(auto function, auto... arguments) {
  hone_status status = HONE_OK;
  without_gil([&] { status = function(arguments...); });
  if (status != HONE_OK) fail(status, "{}", hone_last_error());
}

/// What a function gives through its last parameter.
template <class Result>
Result result_of(auto function, auto... arguments) {
  Result result{};
  call(function, arguments..., &result);
  return result;
}

/// Owns a C object. One that lives until Python's shutdown is left, since CUDA may have gone.
template <class Object, void (*kFree)(Object*)>
class Handle {
 public:
  explicit Handle(Object* object) : object_(object, release) {}
  static Handle from(auto... call) { return Handle(result_of<Object*>(call...)); }
  Object* get() const { return object_.get(); }

 private:
  static void release(Object* object) {
    if (Py_IsInitialized() != 0) without_gil([&] { kFree(object); });
  }
  std::unique_ptr<Object, void (*)(Object*)> object_;
};

using Answer = Handle<hone_answer, hone_answer_free>;

/// An empty option asks for the default.
inline const char* option(const nb::bytes& text) {
  return text.size() == 0 ? nullptr : text.c_str();
}

inline void* pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }
inline nb::object gpu_or_none(int32_t gpu) { return gpu < 0 ? nb::none() : nb::cast(gpu); }

/// With a zeroed element after the last, which is how a C list of texts ends.
template <class Element>
std::vector<Element> listed(const auto& items, const auto& convert) {
  std::vector<Element> list;
  list.reserve(items.size() + 1);
  for (const auto& item : items) list.push_back(convert(item));
  list.emplace_back();
  return list;
}

void bind_client(nb::module_& module);
void bind_launches(nb::module_& module);
void bind_engines(nb::module_& module);

}  // namespace hone::python
