// Runs a whole model with its tuned kernels. docs/engine.md is the guide. The rules of
// hone/c_api.h hold, those for threads and forks too. C++ gets a class at the end.
//
// libhone_runtime has all of these but hone_engine_build, with hone_last_error and hone_version.
#ifndef HONE_ENGINE_H
#define HONE_ENGINE_H

#include <hone/c_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hone_engine hone_engine;

/// Each is as the flag of `tunectl run`. A list ends with NULL.
typedef struct hone_engine_options {
  size_t size;
  const hone_client_options* records;  // Where the kernels come from.
  const char* device;
  const char* precision;
  const char* layout;
  const char* weights;
  const char* const* precision_for;
  // Such as "image=1x3x416x416" or "ids=1..32x1..512". An input that has a default is a port only
  // if it is named here.
  const char* const* inputs;
  const char* const* outputs;
  int64_t batch;
  int32_t random_weights;  // Also of inputs that stand for weights; else those are ports.
  int32_t no_dependent_launch;
  int32_t no_vendor;
  int32_t reserved;     // Zero. It leaves no padding for a later field to hide in.
  const char* batches;  // Such as "1..32" or "1,8", in place of `batch`.
} hone_engine_options;

/// An input or output: contiguous, and in the model's own layout and type.
typedef struct hone_port {
  const char* name;
  const char* type;  // As NumPy names it, or "bfloat16".
  size_t rank;
  const int64_t* shape;  // If it varies, the greatest; of a list, the last.
  void* data;            // The engine's own buffer for it, on the device.
} hone_port;

typedef struct hone_engine_info {
  int32_t gpu;              // -1 for the CPU.
  int32_t fallback_layers;  // That have no tuned record.
  size_t input_count, output_count;
  const hone_port *inputs, *outputs;
  // For each output, whether the data decides its shape. The port then has the bound.
  const int32_t* counted;
  int32_t shapes_vary;  // Whether it was built for ranges or lists of shapes.
  int32_t buckets;      // The static plans among which the inputs' shapes choose.
  int64_t past_tokens;  // The most that the cache may hold before a pass; 0 if there is none.
} hone_engine_info;

/// From a model; or from a saved engine, with no options but the device and the dependent launch.
hone_status hone_engine_build(const char* model, const hone_engine_options* options,
                              hone_engine** engine);
/// From a file that `tunectl build` wrote. It holds machine code: trust it as you would a program.
hone_status hone_engine_load(const char* file, const hone_load_options* options,
                             hone_engine** engine);
/// Another handle on the same weights and kernels, with buffers of its own. Passes of different
/// contexts may run at once, and they may be freed in any order.
hone_status hone_engine_new_context(const hone_engine* engine, hone_engine** context);
/// It lives as long as the engine.
const hone_engine_info* hone_engine_describe(const hone_engine* engine);
/// Sets the shapes of the passes that follow; at first they are the greatest. `shapes` has for each
/// input NULL, which keeps its shape, or as many extents as its port. One that the engine was not
/// built for is refused by its name. The ports' elements are contiguous at these shapes.
hone_status hone_engine_set_shapes(const hone_engine* engine, const int64_t* const* shapes);
/// A decoder's pass adds its tokens to the context's cache. This keeps only the first of them; 0
/// starts a new text.
hone_status hone_engine_rewind(const hone_engine* engine, int64_t tokens);
hone_status hone_engine_cached_tokens(const hone_engine* engine, int64_t* tokens);
/// Queues one pass. Each list has an address for each port, on the host or the device, that is
/// copied from or to. NULL, for a list or an address, uses the port's own buffer with no copy.
/// Passes take turns, on any threads and streams. It is for the caller to keep apart its own uses
/// of the ports' buffers, and the replays of graphs.
hone_status hone_engine_launch(const hone_engine* engine, const void* const* inputs,
                               void* const* outputs, void* stream);
/// The same, but that the kernels read and write the caller's memory in place wherever they can, so
/// the ports' own buffers may stay as they were. Unless `shapes` is NULL it first sets those. Both
/// launches can be captured in a CUDA graph, which must not outlive the engine; a decoder's cannot.
hone_status hone_engine_launch_in_place(const hone_engine* engine, const void* const* inputs,
                                        const int64_t* const* shapes, void* const* outputs,
                                        void* stream);
/// Waits for the stream. Gives HONE_BAD_INPUT if the data of any pass since the last finish
/// held an index that was out of range.
hone_status hone_engine_finish(const hone_engine* engine, void* stream);
/// Writes an output's extents at the latest shapes; a counted one's are known after the finish. Its
/// elements are contiguous at this shape.
hone_status hone_engine_output_shape(const hone_engine* engine, size_t output, int64_t* shape);
/// The median time of a pass, on the inputs that the engine holds. It waits for earlier passes, and
/// changes neither a decoder's cache nor what the next finish reports.
hone_status hone_engine_time(const hone_engine* engine, double* latency_us);
void hone_engine_free(hone_engine* engine);

#ifdef __cplusplus
}

#include <hone/client.h>

namespace hone::client {

class Engine {
 public:
  /// It sets the options' size.
  explicit Engine(const std::string& model, hone_engine_options options = {}) {
    options.size = sizeof options;
    handle_ = detail::own(hone_engine_free, [&](hone_engine** engine) {
      return hone_engine_build(model.c_str(), &options, engine);
    });
  }

  /// It sets the options' size, and needs only libhone_runtime.
  static Engine load(const std::string& file, hone_load_options options = {}) {
    options.size = sizeof options;
    return Engine(detail::own(hone_engine_free, [&](hone_engine** engine) {
      return hone_engine_load(file.c_str(), &options, engine);
    }));
  }

  /// For another thread. A copy of an Engine is the same context.
  Engine new_context() const {
    return Engine(detail::own(hone_engine_free, [&](hone_engine** context) {
      return hone_engine_new_context(handle_.get(), context);
    }));
  }

  const hone_engine_info& info() const { return *hone_engine_describe(handle_.get()); }

  void set_shapes(const std::vector<std::vector<int64_t>>& shapes) const {
    if (shapes.size() != info().input_count) {
      throw Error(HONE_BAD_INPUT, "set_shapes takes one shape for each input");
    }
    std::vector<const int64_t*> lists;
    for (const std::vector<int64_t>& shape : shapes) {
      if (shape.size() != info().inputs[lists.size()].rank) {
        throw Error(HONE_BAD_INPUT, "a shape needs one extent for each axis of its input");
      }
      lists.push_back(shape.data());
    }
    detail::check(hone_engine_set_shapes(handle_.get(), lists.data()));
  }
  void rewind(int64_t tokens = 0) const {
    detail::check(hone_engine_rewind(handle_.get(), tokens));
  }
  int64_t cached_tokens() const {
    int64_t tokens = 0;
    detail::check(hone_engine_cached_tokens(handle_.get(), &tokens));
    return tokens;
  }

  /// An empty list uses the ports' own buffers.
  void launch(const std::vector<const void*>& inputs = {}, const std::vector<void*>& outputs = {},
              void* stream = nullptr) const {
    detail::check(hone_engine_launch(handle_.get(), for_each_port(inputs, info().input_count),
                                     for_each_port(outputs, info().output_count), stream));
  }
  void launch_in_place(const std::vector<const void*>& inputs, const std::vector<void*>& outputs,
                       void* stream = nullptr,
                       const std::vector<const int64_t*>& shapes = {}) const {
    detail::check(hone_engine_launch_in_place(handle_.get(),
                                              for_each_port(inputs, info().input_count),
                                              for_each_port(shapes, info().input_count),
                                              for_each_port(outputs, info().output_count), stream));
  }
  std::vector<int64_t> output_shape(size_t output) const {
    std::vector<int64_t> shape(output < info().output_count ? info().outputs[output].rank : 0);
    detail::check(hone_engine_output_shape(handle_.get(), output, shape.data()));
    return shape;
  }
  void finish(void* stream = nullptr) const {
    detail::check(hone_engine_finish(handle_.get(), stream));
  }
  double latency_us() const {
    double median = 0;
    detail::check(hone_engine_time(handle_.get(), &median));
    return median;
  }

 private:
  explicit Engine(std::shared_ptr<hone_engine> handle) : handle_(std::move(handle)) {}

  /// Null for an empty list.
  template <class Element>
  static const Element* for_each_port(const std::vector<Element>& list, size_t count) {
    if (list.empty()) return nullptr;
    if (list.size() == count) return list.data();
    throw Error(HONE_BAD_INPUT, "a pass takes one address for each input and each output");
  }

  std::shared_ptr<hone_engine> handle_;
};

}  // namespace hone::client
#endif

#endif
