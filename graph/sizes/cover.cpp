#include "graph/sizes/cover.h"

#include <algorithm>

#include "common/parallel.h"
#include "graph/sizes/ladder.h"

namespace hone::sizes {
namespace {

constexpr size_t kCoarseBuckets = 48;
/// By here a ladder has only its ends.
constexpr int kCoarsest = 11;

int64_t width_of(ExtentRange range) { return range.most - range.least + 1; }

/// The boxes that stand for one that is unproven. Empty if they are more than `limit`.
std::vector<Box> parts_of(const Box& box, Unproven unproven, size_t limit) {
  VariableSet& variables = unproven.variables;
  std::erase_if(variables, [&](size_t variable) { return box[variable].is_single(); });
  const bool names_none = variables.empty();
  for (size_t i = 0; names_none && i < box.size(); ++i) {
    if (!box[i].is_single()) variables.insert(i);
  }
  if (variables.empty()) return {};
  std::vector<Box> parts{box};
  if (unproven.cure == Unproven::kHalves) {
    const size_t widest =
        std::ranges::max(variables, {}, [&](size_t i) { return width_of(box[i]); });
    parts.push_back(box);
    parts[1][widest].least = box[widest].least + width_of(box[widest]) / 2;
    parts[0][widest].most = parts[1][widest].least - 1;
    return parts;
  }
  for (const size_t variable : variables) {
    if (parts.size() * width_of(box[variable]) > limit) return {};
    for (const Box& part : std::exchange(parts, {})) {
      for (int64_t size = box[variable].least; size <= box[variable].most; ++size) {
        parts.emplace_back(part)[variable] = {size, size};
      }
    }
  }
  return parts;
}

class Cover {
 public:
  Cover(const CoverJob& job, size_t limit)
      : job_(job), needed_(needed_tensors(job.model, job.outputs)), limit_(limit) {
    const auto top = unpadded_bucket(job.model, job.outputs, job.space, job.space.box());
    for (const TensorId id : job.outputs) {
      const int cause = top->shaped.info(id).cause;
      if (cause < 0 || top->shaped.info(id).has_shape()) continue;
      if (top->shaped.causes[cause].kind == ShapeCause::kInput) {
        bad_input("{}", top->shaped.causes[cause].text);
      }
    }
    shapeless_ = shapeless_in(*top);
  }

  std::vector<std::any> run(size_t wanted, int coarseness) {
    for (size_t fewer = SIZE_MAX;; wanted /= 4) {
      const std::vector<Box> boxes = boxes_between(job_.space, ladders(wanted, coarseness));
      if (boxes.size() < std::exchange(fewer, boxes.size()) && try_boxes(boxes)) break;
      if (wanted > 1) continue;
      bad_input(
          "{} needs more than {} buckets{}; list the shapes that you need, or narrow the range",
          job_.space.text(job_.model, job_.space.box()), limit_,
          reason_.empty() ? "" : ", as sizes cannot share one at " + reason_);
    }
    std::vector<std::any> results;
    for (auto& [tops, result] : done_) results.push_back(std::move(result));
    return results;
  }

 private:
  int64_t shapeless_in(const Bucket& bucket) const {
    int64_t count = 0;
    for (TensorId id = 0; id < std::ssize(needed_); ++id) {
      if (needed_[id] && !bucket.shaped.info(id).has_shape()) ++count;
    }
    return count;
  }

  /// Null if the model cannot run at the top of the box.
  std::unique_ptr<Bucket> top_of(const Box& box) const {
    try {
      auto top = unpadded_bucket(job_.model, job_.outputs, job_.space, box);
      return shapeless_in(*top) <= shapeless_ ? std::move(top) : nullptr;
    } catch (const Error&) {
      return nullptr;
    }
  }

  /// Without the tops that the model cannot take, as when it halves an image and joins it again.
  std::vector<Integers> ladders(size_t wanted, int coarseness) const {
    const std::vector<Variable>& variables = job_.space.variables;
    std::vector<int> levels(variables.size(), coarseness);
    std::vector<Integers> tops;
    for (const Variable& variable : variables) tops.push_back(ladder(variable, coarseness));
    while (true) {
      Scalar count = 1;
      std::optional<size_t> longest;
      for (size_t i = 0; i < tops.size(); ++i) {
        count *= tops[i].size();
        if (levels[i] < kCoarsest && (!longest || tops[i].size() > tops[*longest].size()))
          longest = i;
      }
      if (count <= wanted || (!longest && count <= limit_)) break;
      if (!longest) bad_input("too many extents vary; the limit is {} buckets", limit_);
      tops[*longest] = ladder(variables[*longest], ++levels[*longest]);
    }
    for (size_t variable = 0; variable < tops.size(); ++variable) {
      if (variables[variable].is_batch) continue;
      Integers& own = tops[variable];
      in_parallel(own.size() - 1, [&](size_t i) {
        Box box = job_.space.box();
        box[variable] = {own[i], own[i]};
        if (!top_of(box)) own[i] = -1;
      });
      std::erase(own, -1);
    }
    return tops;
  }

  struct Outcome {
    std::optional<std::any> result;
    std::optional<Unproven> unproven;
  };

  /// Neither, for a box in which only the batch varies and the model cannot run.
  Outcome try_box(const Box& box) const {
    std::unique_ptr<Bucket> top = top_of(box);
    if (!top) {
      VariableSet others;
      for (size_t i = 0; i < box.size(); ++i) {
        if (!box[i].is_single() && !job_.space.variables[i].is_batch) others.insert(i);
      }
      if (others.empty()) return {};
      return {.unproven = Unproven("sizes that the model cannot take", Unproven::kHalves, others)};
    }
    std::unique_ptr<Bucket> bucket;
    try {
      bucket = pad(job_.model, job_.space, job_.caches, std::move(top));
    } catch (const Unproven& unproven) {
      return {.unproven = unproven};
    }
    return {.result = job_.use(std::move(bucket))};
  }

  bool try_boxes(std::vector<Box> waiting) {
    done_.clear();
    for (size_t tried = 0; !waiting.empty();) {
      tried += waiting.size();
      if (done_.size() + waiting.size() > limit_ || tried > 4 * limit_) return false;
      const std::vector<Box> boxes = std::exchange(waiting, {});
      std::vector<Outcome> outcomes(boxes.size());
      in_parallel(boxes.size(), [&](size_t i) { outcomes[i] = try_box(boxes[i]); });
      for (size_t i = 0; i < boxes.size() && waiting.size() <= limit_; ++i) {
        Integers tops;
        for (const ExtentRange range : boxes[i]) tops.push_back(range.most);
        if (outcomes[i].result) done_[tops] = std::move(*outcomes[i].result);
        if (!outcomes[i].unproven) continue;
        if (reason_.empty()) reason_ = outcomes[i].unproven->reason;
        const std::vector<Box> parts = parts_of(boxes[i], *outcomes[i].unproven, limit_);
        if (parts.empty()) return false;
        waiting.insert(waiting.end(), parts.begin(), parts.end());
      }
    }
    return true;
  }

  const CoverJob& job_;
  const std::vector<bool> needed_;
  const size_t limit_;
  int64_t shapeless_ = 0;  ///< At the greatest sizes.
  std::map<Integers, std::any> done_;
  std::string reason_;  ///< The first for which a box was cut.
};

}  // namespace

std::vector<std::any> cover(const CoverJob& job, size_t limit, bool coarse) {
  return Cover(job, limit)
      .run(coarse ? std::min(kCoarseBuckets, limit) : limit, coarse ? kOnePerDoubling : 0);
}

}  // namespace hone::sizes
