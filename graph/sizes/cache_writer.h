// Turns the joins of a decoder's pasts into writes to its caches.
#pragma once

#include "graph/sizes/site.h"
#include "graph/sizes/space.h"

namespace hone::sizes {

/// Writes its first input into a cache, along `axis` from the position that its second gives, and
/// gives the whole cache. That has the attributes `shape` and `type`, and the name `cache`.
inline constexpr std::string_view kAppendOp = "hone.Append";

/// How each cache is held, by its past.
using CacheForms = std::map<TensorId, TensorInfo>;

struct CacheUse {
  size_t variable = 0;       ///< The tokens before a pass.
  Size tokens;               ///< After it.
  std::vector<Size> others;  ///< The first cache's other extents.
};

class CacheWriter {
 public:
  CacheWriter(const Space& space, const CacheForms& forms, Padder& padder)
      : space_(space), forms_(forms), padder_(padder) {}

  bool holds(TensorId input) const;
  /// Whether the node's result is one of the pasts again, which it then stands for.
  bool hands_on(const Node& node);
  /// Null unless the node joins a past to new tokens.
  const Past* added_to_by(const Node& node) const;
  /// The padding rule of such a node.
  void append(Site& site, const Past& past);

  /// Empty until the first of those.
  const std::optional<CacheUse>& use() const { return use_; }

 private:
  const Space& space_;
  const CacheForms& forms_;
  Padder& padder_;
  std::optional<CacheUse> use_;
};

}  // namespace hone::sizes
