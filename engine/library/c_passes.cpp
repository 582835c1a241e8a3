// The functions of hone/engine.h that need no compiler.
#include "engine/executor/saved_file.h"
#include "engine/library/handle.h"

namespace hone::engine {
namespace {

template <class Element>
std::span<const Element> list_or_none(const Element* list, size_t count) {
  return {list, list == nullptr ? 0 : count};
}

}  // namespace
}  // namespace hone::engine

hone_status hone_engine_load(const char* file, const hone_load_options* options,
                             hone_engine** engine) {
  return hone::as_status([&] {
    hone_engine*& result = hone::required(engine, "engine");
    const hone_load_options given = hone::read_options(options);
    const auto gpu = given.gpu != nullptr ? std::optional(*given.gpu) : std::nullopt;
    const auto saved = hone::engine::read_executable(&hone::required(file, "file"));
    if (gpu && saved.description.target().compute_capability() == 0) {
      hone::bad_input("the engine is for the CPU, not for GPU {}", *gpu);
    }
    result = hone::engine::new_handle(saved, gpu, given.no_dependent_launch == 0);
  });
}

hone_status hone_engine_new_context(const hone_engine* engine, hone_engine** context) {
  return hone::as_status([&] {
    hone_engine*& result = hone::required(context, "context");
    hone::required(engine, "engine").owner.check();
    result = new hone_engine(engine->context.engine());
  });
}

const hone_engine_info* hone_engine_describe(const hone_engine* engine) {
  return engine == nullptr ? nullptr : &engine->info;
}

hone_status hone_engine_set_shapes(const hone_engine* engine, const int64_t* const* shapes) {
  return hone::as_status([&] {
    const size_t count = hone::required(engine, "engine").info.input_count;
    engine->on_host([&] { engine->context.choose(hone::engine::list_or_none(shapes, count)); });
  });
}

hone_status hone_engine_rewind(const hone_engine* engine, int64_t tokens) {
  return hone::as_status([&] {
    hone::required(engine, "engine").on_host([&] { engine->context.caches().rewind(tokens); });
  });
}

hone_status hone_engine_cached_tokens(const hone_engine* engine, int64_t* tokens) {
  return hone::as_status([&] {
    int64_t& result = hone::required(tokens, "tokens");
    hone::required(engine, "engine").on_host([&] { result = engine->context.caches().tokens(); });
  });
}

hone_status hone_engine_launch(const hone_engine* engine, const void* const* inputs,
                               void* const* outputs, void* stream) {
  return hone::as_status([&] {
    hone::engine::Context& context = hone::required(engine, "engine").context;
    engine->in_turn(stream, [&] {
      for (size_t i = 0; inputs != nullptr && i < context.inputs().size(); ++i) {
        if (inputs[i] != nullptr) context.copy_in(context.inputs()[i], inputs[i], stream);
      }
      context.launch({}, {}, stream);
      for (size_t i = 0; outputs != nullptr && i < context.outputs().size(); ++i) {
        if (outputs[i] != nullptr) context.copy_out(context.outputs()[i], outputs[i], stream);
      }
    });
  });
}

hone_status hone_engine_launch_in_place(const hone_engine* engine, const void* const* inputs,
                                        const int64_t* const* shapes, void* const* outputs,
                                        void* stream) {
  using hone::engine::list_or_none;
  return hone::as_status([&] {
    const hone_engine_info& info = hone::required(engine, "engine").info;
    engine->in_turn(stream, [&] {
      if (shapes != nullptr) engine->context.choose({shapes, info.input_count});
      engine->context.launch(list_or_none(inputs, info.input_count),
                             list_or_none(outputs, info.output_count), stream);
    });
  });
}

hone_status hone_engine_finish(const hone_engine* engine, void* stream) {
  return hone::as_status([&] {
    hone::required(engine, "engine").in_turn(stream, [&] { engine->context.finish(stream); });
  });
}

hone_status hone_engine_output_shape(const hone_engine* engine, size_t output, int64_t* shape) {
  return hone::as_status([&] {
    const size_t count = hone::required(engine, "engine").info.output_count;
    if (output >= count) hone::bad_input("there is no output {}; the engine has {}", output, count);
    if (engine->outputs[output].rank == 0) return;
    int64_t* extents = &hone::required(shape, "shape");
    engine->on_host([&] { std::ranges::copy(engine->context.output_shape(output), extents); });
  });
}

hone_status hone_engine_time(const hone_engine* engine, double* latency_us) {
  return hone::as_status([&] {
    double& result = hone::required(latency_us, "latency_us");
    hone::required(engine, "engine").in_turn(nullptr, [&] {
      // For the turn before, since it times on its own stream.
      engine->context.engine()->processor()->wait(nullptr);
      result = engine->context.time().median;
    });
  });
}

void hone_engine_free(hone_engine* engine) {
  if (engine != nullptr && engine->owner.is_this_process()) hone::release(engine);
}
