// Greedy non-maximum suppression, with a block for each class of each image.

struct Corners {
  float low[2], high[2];

  HONE_INLINE float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  /// Whether their intersection, over their union, is above `threshold`. An empty box meets none.
  HONE_INLINE bool overlaps(const Corners& other, float threshold) const {
    const float across = smaller(high[0], other.high[0]) - larger(low[0], other.low[0]);
    const float down = smaller(high[1], other.high[1]) - larger(low[1], other.low[1]);
    const float shared = across * down, joined = area() + other.area() - shared;
    return across > 0 && down > 0 && joined > 0 && shared / joined > threshold;
  }
};

/// The operands of form::Suppressed, for a `row` that has an image and a class. Whatever they hold,
/// no read leaves them.
template <i64 IMAGES, i64 CLASS_COUNT, i64 BOXES, i64 MOST_KEPT, bool CENTRED, class Boxes,
          class Order, class Count, class Limit, class Threshold>
struct Suppressed {
  static constexpr Unsigned CLASSES = CLASS_COUNT, ROWS = IMAGES * CLASS_COUNT;
  static constexpr Index MOST = MOST_KEPT;

  static HONE_INLINE Index count(const Context& context, Point row) {
    return bounded<i64>(value_at<Count, 2>(context, row, 0), 0, BOXES);
  }
  static HONE_INLINE Index limit(const Context& context) {
    return bounded<i64>(value_at<Limit, 0>(context, Point{}, 0), 0, MOST_KEPT);
  }
  static HONE_INLINE float threshold(const Context& context) {
    return value_at<Threshold, 0>(context, Point{}, 0);
  }
  static HONE_INLINE Index box_of_rank(const Context& context, Point row, Index rank) {
    return bounded<i64>(value_at<Order, 2>(context, row, least(rank, Index(BOXES - 1))), 0,
                        BOXES - 1);
  }
  static HONE_INLINE Corners corners(const Context& context, Point row, Index box) {
    row.on[1] = box;
    Corners found;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float first = value_at<Boxes, 2>(context, row, i),
                  second = value_at<Boxes, 2>(context, row, i + 2);
      found.low[i] = CENTRED ? first - second / 2 : smaller(first, second);
      found.high[i] = CENTRED ? first + second / 2 : larger(first, second);
    }
    return found;
  }
};

/// The threads take the next candidates by rank, one each, and test them against all that are kept.
/// Then the best that is left is kept and tested against the others, until none is left.
template <int GPU_THREADS, class Target, class Given>
struct Suppression {
  using Block = Teams<GPU_THREADS, 1, GPU_THREADS>;
  static constexpr int THREADS = Block::THREADS;
  static constexpr Unsigned BLOCKS = Given::ROWS;

  static HONE_INLINE void run(Context& context, Unsigned block, Unsigned thread) {
    const Point row{{Index(block / Given::CLASSES), Index(block % Given::CLASSES)}};
    i32* const chosen = Target::address(context, row);
    wait_for_operands();
    const Index count = Given::count(context, row), limit = Given::limit(context);
    const float threshold = Given::threshold(context);
    Index kept = 0;
    for (Index first = 0; first < count && kept < limit; first += THREADS) {
      const Index rank = first + Index(thread);
      const Corners own = Given::corners(context, row, Given::box_of_rank(context, row, rank));
      bool is_left = rank < count;
      for (Index i = 0; i < kept && is_left; ++i) {
        is_left = !own.overlaps(Given::corners(context, row, chosen[i]), threshold);
      }
      for (; kept < limit; ++kept) {
        i32 best[] = {is_left ? i32(thread) : THREADS};
        combine_in_group<Min, Block>(best);  // Its barrier also shows every thread what was chosen.
        if (best[0] == THREADS) break;
        const Index box = Given::box_of_rank(context, row, first + best[0]);
        if (thread == 0) chosen[kept] = i32(box);
        is_left = is_left && i32(thread) != best[0] &&
                  !own.overlaps(Given::corners(context, row, box), threshold);
      }
    }
    for (Index i = kept + Index(thread); i < Given::MOST; i += THREADS) chosen[i] = -1;
  }
};
