// Writes a plan's steps and ports into a program, and gives each storage its block.
#pragma once

#include "engine/compiler/assembly/shared_parts.h"

namespace hone::engine {

class Assembler {
 public:
  Assembler(const Plan& plan, SharedParts& shared, v1::Executable::Program& program);

  /// The steps that fold constants which no earlier plan has, and an output for each of those.
  void add_preparation();
  void add_pass(const KernelSource& kernels);

 private:
  using Region = v1::Executable::Region;

  void add_arena(const KernelSource& kernels);
  void add_cache(const Cache& cache);
  void add_generic_step(const Step& step);
  void add_layer(const Step& step, const KernelSource& kernels, double weights_us);
  /// Before the latest fence. Gives the packed buffer.
  Region add_packing(v1::Executable::Step step, const Signature& signature);
  Region region_of(const View& view, int64_t bytes);
  void describe(const Port& port, v1::Executable::Port& described);

  const Plan& plan_;
  SharedParts& shared_;
  v1::Executable::Program& program_;
  std::map<StorageId, Region> regions_;  ///< Of all but the constants.
  std::map<int, int> calls_of_code_;
  int fence_ = 0;                        ///< The latest, among the program's steps.
  std::map<std::string, int> packings_;  ///< Of each layout, since then.
};

}  // namespace hone::engine
