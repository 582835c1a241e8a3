// The operators, templates and vendor libraries that a program is handed by its main function.
#pragma once

#include <functional>
#include <memory>

#include "catalogue/configs.h"
#include "workload/operators.h"
#include "workload/vendor.h"

namespace hone {

/// A recipe, with what it was made from.
struct NamedRecipe {
  std::string template_name;
  Config config;
  Recipe recipe;
};

using RecipeFilter = std::function<bool(const Recipe&)>;

/// All or none are set.
struct VendorLibraries {
  OpenVendor open = nullptr;
  /// Of a config that a library's `choices` listed for the workload. Needs no library.
  VendorRole (*role)(const Workload&, const Config&) = nullptr;
  /// Adds the kernels that a built recipe needs beside the library's call, which computes `done`.
  void (*add_glue)(Recipe&, const Workload&, const Workload& done, const Device&) = nullptr;
  /// The few of a library's `choices` that soon give a time near its best. Needs no library.
  std::vector<VendorChoice> (*first_picks)(const std::vector<VendorChoice>&) = nullptr;
};

/// Cheap to copy. Any thread may call it.
struct Catalogue {
  Operators operators;
  std::vector<const Template*> templates;  ///< They outlive every copy.
  VendorLibraries vendors;
  /// The text of a small workload, which a worker builds to show that its compiler is sound.
  std::string probe;
  std::vector<std::shared_ptr<const Template>> owned;  ///< Keeps authored templates alive.

  /// Null if there is none of that name.
  const Template* find_template(std::string_view name) const;
  /// Changes whenever any template's hash or epoch does.
  std::string templates_hash() const;
  /// Nothing if there is no such template, or the config is not legal.
  std::optional<Recipe> recipe(std::string_view template_name, const Workload& workload,
                               const Device& device, const Config& config) const;

  /// The legal candidate with the least estimated time. Throws kBadInput, with each template's
  /// reason, if there is none.
  Candidate fallback(const Workload& workload, const Device& device) const;
  /// The same, among those whose recipe `accept` takes.
  NamedRecipe fallback_recipe(const Workload& workload, const Device& device,
                              const RecipeFilter& accept) const;
};

}  // namespace hone
