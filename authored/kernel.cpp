#include "authored/kernel.h"

#include <algorithm>

#include "authored/config_rules.h"
#include "authored/kernel_recipe.h"
#include "common/hash.h"

namespace hone::authored {
namespace {

constexpr size_t kSampleSize = 8'192;

std::shared_ptr<const Definition> parse_definition(const std::string& bytes,
                                                   const Operators& operators) {
  const auto definition = std::make_shared<Definition>();
  if (!definition->ParseFromString(bytes)) bad_input("the kernel's definition is damaged");
  if (!Definition::GetReflection()->GetUnknownFields(*definition).empty()) {
    bad_input("the kernel uses what this Hone does not know; upgrade it");
  }
  check_definition(*definition, operators);
  return definition;
}

class DefinedKernel final : public AuthoredKernel {
 public:
  DefinedKernel(std::string bytes, const Operators& operators)
      : bytes_(std::make_shared<const std::string>(std::move(bytes))),
        bytes_hash_(content_hash(*bytes_)),
        kernel_(parse_definition(*bytes_, operators)),
        hash_(template_hash(*kernel_)) {
    if (const OpenOperator* open = implemented_operator(*kernel_, operators)) open_ = *open;
    subject_ = open_ ? open_->name : judge_hash(*kernel_);
    if (!open_) workloads_ = {make_workload(kernel_, bytes_, subject_, default_sizes(*kernel_))};
    const Workload example = open_ ? operators.parse(open_->example) : workloads_.front();
    std::vector<std::string> names;
    for (const NamedConstant& each : constants(example)) names.emplace_back(each.name);
    rules_.emplace(*kernel_, names);
    for (const Text& text : kernel_->applies())
      applies_.push_back(expression_of(*kernel_, text, names));
    for (const Text& text : kernel_->workloads()) {
      try {
        workloads_.push_back(operators.parse(text.text()));
      } catch (const Error& error) {
        refuse_at(*kernel_, text, "{}", error.what());
      }
    }
  }

  std::string_view name() const override { return kernel_->name().text(); }
  const std::string& hash() const override { return hash_; }
  /// A mended kernel has another hash, and the database gives one that it does not know this.
  int epoch() const override { return 0; }
  const std::string& definition() const override { return *bytes_; }
  const std::string& definition_hash() const override { return bytes_hash_; }
  DeviceKind device_kind() const override {
    return kernel_->for_cpu() ? DeviceKind::kCpu : DeviceKind::kCuda;
  }
  const std::string& subject() const override { return subject_; }
  bool implements() const override { return open_.has_value(); }
  std::vector<Workload> workloads() const override { return workloads_; }

  Workload with_reference(const Workload& workload) const override {
    if (open_ || !is_for(workload)) return workload;
    if (workload == workloads_.front()) return workloads_.front();
    Workload made =
        make_workload(kernel_, bytes_, subject_, workload.as<KernelOperator>()->fields.sizes);
    return made == workload ? made : workload;
  }

  Objection why_not_applicable(const Workload& workload, const Device& device) const override {
    if (!is_for(workload)) return open_ ? "it is for " + subject_ : "it is for its own workload";
    if (device.kind != device_kind())
      return kernel_->for_cpu() ? "it is for the CPU" : "it is for a GPU";
    if (!open_) return why_unlike_own(workload);
    Values values;
    for (const NamedConstant& each : constants(workload)) values.push_back(each.value);
    for (const Expression& condition : applies_) {
      if (const double value = condition(values); !(value > 0 || value < 0)) {
        return condition.label() + " does not hold" + condition.with(values);
      }
    }
    return why_arguments_differ(*kernel_, *open_, workload);
  }

  void check_rules(const Workload& workload) const override {
    rules_->check_soundness(values_of(workload, typical_device(90), nullptr));
  }
  std::vector<Knob> knobs(const Workload&, const Device&) const override { return rules_->knobs(); }
  Objection check(const Workload& workload, const Device& device,
                  const Config& config) const override {
    return rules_->why_illegal(values_of(workload, device, &config), device);
  }

  std::vector<Config> sample(const Workload& workload, const Device& device) const override {
    const std::vector<Knob>& all = rules_->knobs();

    std::vector<Config> configs;
    for (const Values& values :
         rules_->draw(values_of(workload, device, nullptr), device, kSampleSize)) {
      Config& config = configs.emplace_back();
      for (size_t i = 0; i < all.size(); ++i) config[all[i].name] = static_cast<int64_t>(values[i]);
    }
    return configs;
  }

  Estimate estimate(const Workload& workload, const Device& device,
                    const Config& config) const override {
    const Kernel shape = rules_->launch_shape(values_of(workload, device, &config));
    const auto product = [](const std::array<int64_t, 3>& extents) {
      return static_cast<double>(extents[0]) * static_cast<double>(extents[1] * extents[2]);
    };
    return {.latency_us = kUnknownLatencyUs,
            .blocks = product(shape.grid),
            .threads = product(shape.block),
            .shared_bytes = static_cast<double>(shape.shared_bytes)};
  }

  Recipe recipe(const Workload& workload, const Device& device,
                const Config& config) const override {
    const std::vector<Passed> arguments =
        open_ ? implementing_arguments(*kernel_, *open_, workload)
              : passed_arguments(*kernel_, workload.as<KernelOperator>()->fields.sizes);
    return make_recipe(*kernel_, {workload, device, config, constants(workload), arguments},
                       rules_->launch_shape(values_of(workload, device, &config)));
  }

 private:
  bool is_for(const Workload& workload) const {
    if (subject_of(workload) != subject_) return false;
    const auto* own = workload.as<KernelOperator>();
    return open_ ||
           (own->fields.name == name() && std::ranges::equal(own->fields.sizes, kernel_->sizes(),
                                                             [](const auto& a, const auto& b) {
                                                               return a.first == b.name().text();
                                                             }));
  }

  /// A workload's text may claim any arrays, and a kernel would overrun smaller ones.
  Objection why_unlike_own(const Workload& workload) const {
    try {
      if (with_reference(workload).as<KernelOperator>()->judge) return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
    return "its file gives another workload at these sizes";
  }

  std::vector<NamedConstant> constants(const Workload& workload) const {
    if (open_) return open_->constants(workload);
    std::vector<NamedConstant> sizes;
    for (const auto& [size, value] : workload.as<KernelOperator>()->fields.sizes) {
      sizes.push_back({size, static_cast<double>(value)});
    }
    return sizes;
  }

  Values values_of(const Workload& workload, const Device& device, const Config* config) const {
    Values values;
    for (const Knob& knob : rules_->knobs()) {
      values.push_back(config == nullptr ? 0 : static_cast<double>(config->at(knob.name)));
    }
    for (const NamedConstant& each : constants(workload)) values.push_back(each.value);
    values.push_back(device.multiprocessors);
    return values;
  }

  std::shared_ptr<const std::string> bytes_;
  std::string bytes_hash_;
  std::shared_ptr<const Definition> kernel_;
  std::string hash_, subject_;
  std::optional<OpenOperator> open_;
  std::vector<Workload> workloads_;
  std::optional<ConfigRules> rules_;
  std::vector<Expression> applies_;
};

}  // namespace

SharedKernel load_kernel(std::string definition, const Operators& operators) {
  return std::make_shared<const DefinedKernel>(std::move(definition), operators);
}

std::string subject_of(const Workload& workload) {
  const auto* own = workload.as<KernelOperator>();
  return own != nullptr ? own->fields.judge_hash : std::string(workload.op().name());
}

Catalogue with_kernels(Catalogue catalogue, std::span<const SharedKernel> kernels) {
  for (const SharedKernel& kernel : kernels) {
    const std::string_view name = kernel->name();
    if (catalogue.find_template(name) != nullptr || name == "cudnn" || name == "cublaslt") {
      bad_input("another template has the name \"{}\"; give the kernel one of its own", name);
    }
    catalogue.templates.push_back(kernel.get());
    catalogue.owned.push_back(kernel);
  }
  return catalogue;
}

std::vector<SharedKernel> kernels_in(const Catalogue& catalogue) {
  std::vector<SharedKernel> kernels;
  for (const auto& own : catalogue.owned)
    kernels.push_back(std::dynamic_pointer_cast<const AuthoredKernel>(own));
  return kernels;
}

Workload with_reference(Workload workload, std::span<const SharedKernel> kernels) {
  for (const SharedKernel& kernel : kernels) workload = kernel->with_reference(workload);
  return workload;
}

}  // namespace hone::authored
