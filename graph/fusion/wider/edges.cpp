// One layer with the launch before it, the launch after it, or both.
#include <algorithm>

#include "graph/fusion/wider/fusions.h"
#include "graph/fusion/wider/resampling.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

/// With more, a first layer's kernel would itself begin by converting its input.
constexpr int64_t kMostStemChannels = 8;

bool holds(ElementType kernel, DataType model) {
  using enum ElementType;
  return model == (kernel == kF16    ? DataType::kFloat16
                   : kernel == kBf16 ? DataType::kBfloat16
                                     : DataType::kFloat);
}

class EdgeFinder {
 public:
  EdgeFinder(const LayerMap& map, const Layer& layer)
      : map_(map),
        context_(map.context),
        base_(layer),
        conv_(layer.workload.as<Conv2d>()),
        fields_(layer.linear().fields()),
        fusion_{.layer = layer, .replaced = {layer.workload}} {
    if (conv_ != nullptr) shape_ = conv_->shape;
  }

  std::optional<Fusion> find(const std::vector<bool>& spoken_for) {
    if (conv_ != nullptr && base_.binding.input.order.size() == 4 && !shape_.transposed) {
      read_callers_input();
      for (const NodeId reader : context_.readers(base_.output)) {
        if (!edges_.resamples() && !spoken_for[reader]) resample_by(reader);
      }
    }
    write_callers_output();
    if (fusion_.moved_bytes.empty()) return std::nullopt;
    Layer& layer = fusion_.layer;
    layer.workload = conv_ != nullptr ? Conv2d(shape_, fields_) : base_.linear().with(fields_);
    if (edges_ == ConvEdges{}) return std::move(fusion_);
    layer.stages.push_back(base_);
    layer.stages.front().workload = layer.workload;
    const FusedConv fused(*layer.workload.as<Conv2d>(), edges_);
    if (fused.signature().find(Linear::kOutput)->elements() != map_.elements(layer.output))
      return {};
    layer.workload = fused;
    return std::move(fusion_);
  }

 private:
  int64_t converting_bytes(TensorId id, ElementType kernel) const {
    const int64_t own = context_.info(id).type == DataType::kFloat ? 4 : 2;
    return map_.elements(id) * (own + element_bytes(kernel));
  }

  void read_callers_input() {
    const TensorInfo& input = context_.info(base_.input);
    if (context_.producer(base_.input) != nullptr || input.constant ||
        !map_.is_passed_on(base_.input) || shape_.c > kMostStemChannels) {
      return;
    }
    const bool has_type = holds(fields_.input_type, input.type);
    const Layout own = layout_of(base_.binding.input.order).value();
    const bool turns = own != shape_.input_layout && shape_.c > 1 && shape_.h * shape_.w > 1;
    if (has_type ? !turns : input.type != DataType::kFloat) return;
    shape_.input_layout = own;
    edges_.narrows_input = !has_type;
    fusion_.moved_bytes.push_back(converting_bytes(base_.input, fields_.input_type));
  }

  void write_callers_output() {
    const TensorId last = map_.after_views(base_.output);
    if (!context_.graph.tensors[last].is_output || !context_.readers(last).empty() ||
        base_.residual != kAbsent || fields_.output_pitch != 0) {
      return;
    }
    const DataType type = context_.info(last).type;
    const bool has_type = holds(fields_.output_type, type);
    const Layout own = layout_of(base_.binding.output.order).value_or(shape_.output_layout);
    const bool turns = own != shape_.output_layout && shape_.k > 1 &&
                       shape_.output_height() * shape_.output_width() > 1;
    if (has_type ? !turns : type != DataType::kFloat) return;
    fusion_.moved_bytes.push_back(converting_bytes(base_.output, fields_.output_type));
    if (turns) shape_.output_layout = own;
    if (!has_type) fields_.output_type = ElementType::kF32;
  }

  void resample_by(NodeId reader) {
    const Shape nchw{shape_.n, shape_.k, shape_.output_height(), shape_.output_width()};
    if (base_.binding.output.order != "nchw" || context_.info(base_.output).shape != nchw ||
        context_.graph.nodes[reader].input(0) != base_.output) {
      return;
    }
    std::optional<FoundResampling> found = find_resampling(context_, reader);
    if (!found || !found->edges.resamples()) return;
    const bool keeps = !map_.is_passed_on(base_.output);
    if (keeps && !found->edges.pooling) return;
    const std::optional<int64_t> pitch = pitch_in_join(found->output);
    // Otherwise the kernel that stores what follows computes it on the way.
    if (!pitch && !map_.is_stored(found->output)) return;
    if (keeps) {
      found->edges.pooling->unpooled_pitch = std::max(shape_.k, fields_.output_pitch);
      fusion_.layer.sum = base_.output;
    }
    edges_.pooling = found->edges.pooling;
    edges_.upsample = found->edges.upsample;
    fields_.output_pitch = pitch.value_or(0);
    fusion_.layer.output = found->output;
    absorb(context_.graph, found->nodes, fusion_.layer);
    fusion_.moved_bytes.push_back((map_.elements(base_.output) + map_.elements(found->output)) *
                                  element_bytes(fields_.output_type));
  }

  /// Of the join that the tensor is a part of, or can become one of.
  std::optional<int64_t> pitch_in_join(TensorId id) {
    for (const Join& join : map_.fused.joins) {
      if (join.type != fields_.output_type || join.order != "nchw") continue;
      const int64_t pitch = *context_.info(join.whole).shape->at(1);
      if (std::ranges::count(join.parts, id, &Join::Part::tensor) != 0) return pitch;
      const std::vector<TensorId>& parts = context_.producer(join.whole)->inputs;
      if (std::ranges::count(parts, id) != 1 || !map_.is_passed_on(id)) continue;
      int64_t first = 0;
      for (auto part = parts.begin(); *part != id; ++part)
        first += *context_.info(*part).shape->at(1);
      if (first * element_bytes(join.type) % kOperandAlignmentBytes != 0) continue;
      fusion_.joined_into = join.whole;
      fusion_.first_channel = first;
      return pitch;
    }
    return std::nullopt;
  }

  const LayerMap& map_;
  const FusionContext& context_;
  const Layer& base_;
  const Conv2d* conv_;  ///< Null for a dense layer.
  ConvShape shape_;
  LinearFields fields_;
  ConvEdges edges_;
  Fusion fusion_;
};

}  // namespace

std::optional<Fusion> fuse_edges(const LayerMap& map, const Layer& layer,
                                 const std::vector<bool>& spoken_for) {
  return EdgeFinder(map, layer).find(spoken_for);
}

}  // namespace hone
