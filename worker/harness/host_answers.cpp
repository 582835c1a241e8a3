#include "worker/harness/host_answers.h"

#include "worker/harness/guarded.h"
#include "workload/host_reference.h"

namespace hone {
namespace {

/// Unlike the usual poison, it is no likely answer in any type of two bytes or more.
constexpr unsigned char kUnwrittenByte = 0x7B;

template <class... Args>
[[noreturn]] void blame_reference(fmt::format_string<Args...> format, Args&&... args) {
  throw ReferenceFailure(fmt::format(format, std::forward<Args>(args)...));
}

void check_written(const Parameter& output, uint64_t address) {
  const auto type = static_cast<portable::Type>(output.type);
  const int bytes = portable::bytes_of(type);
  if (bytes == 1 || output.role == ParameterRole::kInOut) return;
  for (int64_t i = 0, count = output.elements(); i < count; ++i) {
    if (portable::load_bits(type, address, i) != portable::repeated_byte(kUnwrittenByte, bytes))
      continue;
    blame_reference(
        "it did not set element {} of {}; an array that is added to, or set in part, has the role "
        "\"inout\"",
        i, output.name);
  }
}

HostAnswer answer_at(const Parameter& output, uint64_t address) {
  const auto type = static_cast<portable::Type>(output.type);
  HostAnswer answer{
      std::string(output.elements() * portable::bytes_of(portable::reference_type(type)), '\0')};
  answer.usual_size = portable::store_answer(
      type, address, reinterpret_cast<uint64_t>(answer.elements.data()), output.elements());
  if (answer.usual_size < 0) {
    blame_reference(
        "no element of {} is finite, so any kernel might pass; give the inputs a `range`",
        output.name);
  }
  return answer;
}

}  // namespace

Recipe reference_recipe(const Workload& workload) {
  const HostReference& reference = *workload.op().host_reference();
  Recipe recipe{.kind = RecipeKind::kCpu,
                .workload = to_text(workload),
                .source = reference.source,
                .compile_flags = reference.compile_flags,
                .launch = {{.entry = std::string(HostReference::kEntry)}}};
  // Otherwise it would get the inline variables of an earlier reference.
  recipe.compile_flags.emplace_back("-fvisibility=hidden");
  const Signature signature = workload.signature();
  for (const Parameter& each : signature.parameters)
    recipe.launch[0].arguments.emplace_back(each.buffer);
  return recipe;
}

const std::map<Buffer, HostAnswer>& HostAnswers::of(const Workload& workload, Rig& rig,
                                                    const Bindings& bindings) {
  if (workload == workload_) return answers_;
  workload_ = {};
  answers_.clear();
  const HostReference& reference = *workload.op().host_reference();
  const Signature signature = workload.signature();
  const std::unique_ptr<Rig> host = make_cpu_rig();
  std::map<Buffer, GuardedBuffer> copies;
  Bindings on_host;
  for (const Parameter& each : signature.parameters) {
    const GuardedBuffer& copy = copies[each.buffer] = GuardedBuffer(*host, each.bytes(), {});
    copy.reset(*host, kUnwrittenByte);
    on_host[each.buffer] = copy.binding();
    if (each.role == ParameterRole::kOutput) continue;
    rig.read(reinterpret_cast<void*>(copy.binding().address), bindings[each.buffer].address,
             each.bytes());
  }
  if (!reference.source.empty()) run(workload, on_host);
  for (const Parameter& each : signature.parameters) {
    const GuardedBuffer& copy = copies.at(each.buffer);
    const portable::Findings bands =
        host->inspect(nullptr, {{copy.front_band(), copy.back_band()}, 2});
    if (bands.digests[0] != 0 || bands.digests[1] != 0)
      blame_reference("it wrote outside {}", each.name);
    if (!each.is_output()) continue;
    const uint64_t address = copy.binding().address;
    if (const auto given = reference.expected.find(each.buffer);
        given != reference.expected.end()) {
      host->write(address, given->second.data(), given->second.size());
    } else {
      check_written(each, address);
    }
    answers_[each.buffer] = answer_at(each, address);
  }
  workload_ = workload;
  return answers_;
}

void HostAnswers::run(const Workload& workload, const Bindings& on_host) {
  Recipe recipe = reference_recipe(workload);
  Compilation compilation = cache_.compile(recipe).compilation;
  if (!compilation.ok) blame_reference("it does not compile:\n{}", compilation.log);
  recipe.binary = std::move(compilation.binary);
  try {
    Launcher(recipe, workload.signature()).launch(on_host, nullptr);
  } catch (const std::exception& error) {
    blame_reference("{}", error.what());
  }
}

}  // namespace hone
