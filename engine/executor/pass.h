// One program on one context's memory, recorded. All is for within Processor::enter.
#pragma once

#include <set>
#include <span>

#include "engine/executor/kernels.h"
#include "engine/executor/shapes.h"

namespace hone::engine {

struct DevicePort {
  std::string name, type;
  std::vector<int64_t> shape;
  bool counted = false;  ///< The data decides some extents, and `shape` is their bound.
  int64_t bytes = 0;
  /// The context's own buffer, the same for its life. A pass leaves its inputs as they are.
  void* address = nullptr;
};

class Pass {
 public:
  /// All must outlive this.
  Pass(const v1::Executable::Program& program, const Kernels& kernels, Blocks& blocks,
       const Queue& queue);

  const v1::Executable::Program& program() const { return program_; }
  const std::vector<DevicePort>& inputs() const { return inputs_; }
  const std::vector<DevicePort>& outputs() const { return outputs_; }
  /// On the context's own buffers.
  const std::vector<Work>& steps() const { return steps_; }

  /// A launch does this too, if it has to.
  void record();
  /// For when other memory is lent to its steps.
  void drop_recording();
  /// Gives the ports their shapes at a point of the program.
  void resize(const Choice& choice);
  /// Queues the copy of that point's sizes to the device.
  void send_sizes(void* stream);

  /// Each list is empty, or has the caller's memory for each port, with null for the port's own.
  /// The kernels use that memory in place where they can, and otherwise it is copied.
  void launch(std::span<const void* const> inputs, std::span<void* const> outputs, void* stream);

 private:
  /// A port, and what it takes to put the caller's memory in its place. Inputs come first.
  struct Socket {
    const DevicePort* port = nullptr;
    int block = 0;
    int alignment_bytes = 0;   ///< 0 if it is always copied.
    std::vector<int> steps;    ///< That touch it.
    void* recorded = nullptr;  ///< What the recording has in its place.
    void* given = nullptr;     ///< For this launch, as is the next.
    void* in_place = nullptr;
  };

  void add_socket(const DevicePort& port, const v1::Executable::Region& region);
  bool can_use_in_place(size_t socket) const;
  void update_recording();

  const v1::Executable::Program& program_;
  const Kernels& kernels_;
  Blocks& blocks_;
  const Queue& queue_;
  std::vector<DevicePort> inputs_, outputs_;
  std::vector<Socket> sockets_;
  std::vector<Work> steps_;
  std::unique_ptr<Recording> recording_;
  std::vector<int> stale_steps_;  ///< Whose addresses the recording has yet to be told.
  Extents sizes_;
  std::set<Extents> captured_sizes_;  ///< Which a caller's graph reads at each replay.
};

}  // namespace hone::engine
