// What one thread needs to run passes on an engine: working memory, and a recording of each program
// on it. Use one from one thread at a time, and let its passes not overlap.
#pragma once

#include <map>

#include "engine/executor/caches.h"
#include "engine/executor/engine.h"
#include "engine/executor/loans.h"
#include "engine/executor/pass.h"
#include "runtime/timing.h"

namespace hone::engine {

class Context {
 public:
  explicit Context(std::shared_ptr<const Engine> engine);
  /// With an engine of its own.
  Context(const Executable& executable, const EngineOptions& options)
      : Context(std::make_shared<const Engine>(executable, options)) {}
  Context(const Context&) = delete;
  ~Context();

  const std::shared_ptr<const Engine>& engine() const { return engine_; }

  /// Chooses the program for the passes that follow, by a shape for each input. Null keeps a shape,
  /// and at first each is the greatest. Throws kBadInput, with the input's name and the shapes that
  /// it may have, and then nothing has changed.
  void choose(std::span<const int64_t* const> input_shapes);
  Caches& caches() { return caches_; }
  /// Gives the passes that follow an address for each lent block, in their order. Throws kBadInput.
  void lend(std::span<void* const> weights);
  // These are the chosen program's, and live as long as the context.
  const v1::Executable::Program& program() const { return chosen_->program(); }
  const std::vector<DevicePort>& inputs() const { return chosen_->inputs(); }
  const std::vector<DevicePort>& outputs() const { return chosen_->outputs(); }
  /// A counted output's is that of the pass before the latest finish.
  std::span<const int64_t> output_shape(size_t output) const;

  /// Queues one pass on a cudaStream_t; on the CPU, does it. The lists are as Pass::launch's.
  void launch(std::span<const void* const> inputs, std::span<void* const> outputs, void* stream);
  /// Queues a copy between a port and the caller's memory, on the host or the device.
  void copy_in(const DevicePort& port, const void* from, void* stream) const;
  void copy_out(const DevicePort& port, void* to, void* stream) const;
  /// Waits for the stream. Throws kBadInput if the data held an index that was out of range.
  void finish(void* stream);

  // These use the context's own stream and buffers, and wait.
  void write(const DevicePort& port, std::string_view bytes) const;
  void run();
  /// As many bytes as output_shape holds.
  std::string read(size_t output) const;
  /// Of whole passes, in microseconds. No timing changes the caches, or what finish reports.
  SampleSummary time();

  // These leave the outputs wrong until the next pass.
  /// Of some of the program's steps by themselves.
  SampleSummary time(std::span<const size_t> steps);
  /// What each step adds to a pass; see time_steps_us.
  std::vector<double> profile_us();

 private:
  /// All that must be released with the device's context current.
  struct Loaded {
    explicit Loaded(const Engine& engine);

    std::unique_ptr<Queue> queue;
    Blocks blocks;
    /// Those that were chosen, by their loan's number and their program.
    std::map<std::pair<size_t, const v1::Executable::Program*>, Pass> passes;
  };

  const Processor& processor() const { return *engine_->processor(); }
  void* own_stream() const { return loaded_->queue->stream(); }
  void rehearse() const;
  void choose_for(std::vector<Extents> shapes);
  void without_trace(const std::function<void()>& timing);
  void fetch_counts(void* stream);
  void clear_faults(void* stream) const;

  std::shared_ptr<const Engine> engine_;
  std::unique_ptr<Loaded> loaded_;
  Caches caches_;
  Loans loans_;
  std::vector<Extents> shapes_;
  Choice choice_;
  Pass* chosen_ = nullptr;
  std::vector<std::vector<int64_t>> counted_shapes_;  ///< By output; empty for the others.
};

}  // namespace hone::engine
