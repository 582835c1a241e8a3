// Engines. A pass's tensors come as one list, with the inputs first.
#include <hone/engine.h>
#include <nanobind/stl/vector.h>

#include "client/framework_calls.h"
#include "client/python/native/tensor.h"

namespace hone::python {
namespace {

using Engine = Handle<hone_engine, hone_engine_free>;
using Texts = std::vector<nb::bytes>;

Engine build_engine(const nb::bytes& model, const nb::bytes& server, const nb::bytes& database,
                    const nb::bytes& device, const nb::bytes& precision, const nb::bytes& layout,
                    const nb::bytes& weights, const Texts& precision_for, const Texts& inputs,
                    const Texts& outputs, const nb::bytes& batches, bool random_weights,
                    bool dependent, bool vendor, bool borrows_weights) {
  const auto texts = [](const Texts& given) {
    return listed<const char*>(given, [](const nb::bytes& each) { return each.c_str(); });
  };
  const std::array lists{texts(precision_for), texts(inputs), texts(outputs)};
  const hone_client_options records{sizeof records, option(server), option(database)};
  const hone_engine_options options{sizeof options,  &records,
                                    option(device),  option(precision),
                                    option(layout),  option(weights),
                                    lists[0].data(), lists[1].data(),
                                    lists[2].data(), 0,
                                    random_weights,  !dependent,
                                    !vendor,         0,
                                    option(batches)};
  return Engine::from(hone_python_build, model.c_str(), &options, borrows_weights);
}

nb::str review(const nb::bytes& model, const nb::bytes& device, const nb::bytes& precision,
               const Texts& inputs, bool borrows_weights) {
  const auto shapes =
      listed<const char*>(inputs, [](const nb::bytes& each) { return each.c_str(); });
  const hone_engine_options options{.size = sizeof options,
                                    .device = option(device),
                                    .precision = option(precision),
                                    .inputs = shapes.data()};
  const std::unique_ptr<char, void (*)(char*)> lines(
      result_of<char*>(hone_python_review, model.c_str(), &options, borrows_weights),
      hone_text_free);
  return nb::str(lines.get());
}

nb::list lent_weights(const Engine& engine) {
  nb::list names;
  for (size_t block = 0; const char* name = hone_python_lent_weights(engine.get(), block);
       ++block) {
    if (*name != '\0') names.append(name);
  }
  return names;
}

void lend(const Engine& engine, const std::vector<uintptr_t>& addresses) {
  call(hone_python_lend, engine.get(), listed<void*>(addresses, pointer).data(), addresses.size());
}

nb::tuple describe(const Engine& engine) {
  const auto ports = [](const hone_port* port, size_t count) {
    nb::dict found;
    for (; count-- > 0; ++port) {
      found[port->name] = nb::make_tuple(tuple_of(port->shape, port->rank), port->type);
    }
    return found;
  };
  const hone_engine_info& info = *hone_engine_describe(engine.get());
  return nb::make_tuple(
      gpu_or_none(info.gpu), info.fallback_layers, ports(info.inputs, info.input_count),
      ports(info.outputs, info.output_count), tuple_of(info.counted, info.output_count));
}

/// Callers mostly keep the ports' order, so the search starts at `guess`.
size_t index_of(const Tensor& tensor, std::span<const hone_port> ports, size_t guess) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const size_t index = (guess + i) % ports.size();
    if (tensor.name() == ports[index].name) return index;
  }
  fail(HONE_BAD_INPUT, "the engine has no port {}", tensor.name().data());
}

std::vector<int64_t> extents_of(const Engine& engine, size_t output) {
  const hone_engine_info& info = *hone_engine_describe(engine.get());
  std::vector<int64_t> shape(output < info.output_count ? info.outputs[output].rank : 0);
  call(hone_engine_output_shape, engine.get(), output, shape.data());
  return shape;
}

/// If the engine's shapes vary, this sets them.
struct PassArguments {
  PassArguments(const Engine& engine, const nb::list& tensors)
      : info(*hone_engine_describe(engine.get())),
        inputs(info.input_count),
        shapes(info.input_count),
        outputs(info.output_count) {
    for (size_t i = 0; i < info.input_count; ++i) {
      const Tensor& tensor = nb::cast<const Tensor&>(tensors[i]);
      const size_t index = index_of(tensor, {info.inputs, info.input_count}, i);
      const hone_port& port = info.inputs[index];
      // The library checks the extents.
      const bool has_rank = tensor.shape().size() == port.rank;
      inputs[index] = tensor.address_as(port.type, has_rank ? tensor.shape() : shape_of(port));
      shapes[index] = tensor.shape().data();
    }
    if (info.shapes_vary != 0) call(hone_engine_set_shapes, engine.get(), shapes.data());
    for (size_t i = info.input_count; i < tensors.size(); ++i) {
      const Tensor& tensor = nb::cast<const Tensor&>(tensors[i]);
      const size_t index = index_of(tensor, {info.outputs, info.output_count}, i - inputs.size());
      const hone_port& port = info.outputs[index];
      outputs[index] = info.shapes_vary != 0
                           ? tensor.address_as(port.type, extents_of(engine, index))
                           : tensor.address_as(port.type, shape_of(port));
    }
  }

  static std::span<const int64_t> shape_of(const hone_port& port) {
    return {port.shape, port.rank};
  }

  const hone_engine_info& info;
  std::vector<const void*> inputs;
  std::vector<const int64_t*> shapes;
  std::vector<void*> outputs;
};

/// Says whether it waited, which it cannot within a capture.
bool run(const Engine& engine, const nb::list& tensors, uintptr_t stream, bool wait) {
  const PassArguments pass(engine, tensors);
  call(hone_engine_launch_in_place, engine.get(), pass.inputs.data(), pass.shapes.data(),
       pass.outputs.data(), pointer(stream));
  if (wait) without_gil([&] { wait = hone_python_is_being_captured(pointer(stream)) == 0; });
  if (wait) call(hone_engine_finish, engine.get(), pointer(stream));
  return wait;
}

nb::tuple output_shape(const Engine& engine, size_t output) {
  const std::vector<int64_t> shape = extents_of(engine, output);
  return tuple_of(shape.data(), shape.size());
}

/// Gives those of the outputs.
nb::list set_shapes(const Engine& engine, const nb::list& inputs) {
  const PassArguments pass(engine, inputs);
  nb::list shapes;
  for (size_t i = 0; i < pass.outputs.size(); ++i) shapes.append(output_shape(engine, i));
  return shapes;
}

nb::tuple describe_sizes(const Engine& engine) {
  const hone_engine_info& info = *hone_engine_describe(engine.get());
  return nb::make_tuple(info.shapes_vary != 0, info.buckets, info.past_tokens);
}

/// With no tensors, on the inputs that the engine holds.
double latency_us(const Engine& engine, const nb::list& tensors, uintptr_t stream) {
  if (nb::len(tensors) != 0) {
    const PassArguments pass(engine, tensors);
    call(hone_engine_set_shapes, engine.get(), pass.shapes.data());
    call(hone_engine_launch, engine.get(), pass.inputs.data(), nullptr, pointer(stream));
  }
  return result_of<double>(hone_engine_time, engine.get());
}

}  // namespace

void bind_engines(nb::module_& module) {
  module.def("review", review);
  nb::class_<Engine>(module, "Engine")
      .def(nb::new_(&build_engine))
      .def("new_context",
           [](const Engine& engine) { return Engine::from(hone_engine_new_context, engine.get()); })
      .def("describe", describe)
      .def("describe_sizes", describe_sizes)
      .def("set_shapes", set_shapes)
      .def("rewind", [](const Engine& engine,
                        int64_t tokens) { call(hone_engine_rewind, engine.get(), tokens); })
      .def("cached_tokens",
           [](const Engine& engine) {
             return result_of<int64_t>(hone_engine_cached_tokens, engine.get());
           })
      .def("lent_weights", lent_weights)
      .def("lend", lend)
      .def("run", run)
      .def("output_shape", output_shape)
      .def("latency_us", latency_us);
}

}  // namespace hone::python
