// A tensor as a function of its coordinates. Each expression has a value type T, and
//   at<AXIS, N>(context, point)
// gives its N values from `point` on along AXIS, where the coordinate is a multiple of N.
constexpr int SLOTS = 11, MOST_AXES = 8, MOST_LANES = 8, MOST_STATISTICS = 2;

struct Context {
  void* slots[SLOTS];
  // The current row's statistics.
  float reals[MOST_STATISTICS][MOST_LANES];
  i64 integers[MOST_STATISTICS][MOST_LANES];
};

struct Point {
  Index on[MOST_AXES];
};

template <class T, int N>
struct Lanes {
  T lane[N];
};

#define HONE_AT              \
  template <int AXIS, int N> \
  static HONE_INLINE Lanes<T, N> at(const Context& context, Point point)
#define HONE_EACH_LANE _Pragma("unroll") for (int i = 0; i < N; ++i)

template <int N, class T>
HONE_INLINE Lanes<T, N> repeated(T value) {
  Lanes<T, N> result;
  HONE_EACH_LANE result.lane[i] = value;
  return result;
}

/// For an expression whose neighbours along AXIS are not neighbours in its operand.
template <class X, int AXIS, int N>
HONE_INLINE auto lane_by_lane(const Context& context, Point point) {
  Lanes<typename X::T, N> result;
  HONE_EACH_LANE {
    result.lane[i] = X::template at<AXIS, 1>(context, point).lane[0];
    ++point.on[AXIS];
  }
  return result;
}

/// Strided memory, whose slot is aligned to 16 bytes.
template <int SLOT, class Stored, i64 OFFSET, i64... STRIDES>
struct Memory {
  using T = decltype(widen(Stored{}));
  template <int N>
  struct alignas(sizeof(Stored) * N < 16 ? sizeof(Stored) * N : 16) Vector {
    Stored item[N];
  };

  static HONE_CONSTANT i64 stride(int axis) {
    const i64 strides[] = {STRIDES..., 0};
    return strides[axis];
  }
  static HONE_CONSTANT bool is_vector(int axis, int lanes) {
    const int unaligned = (0 + ... + (STRIDES % lanes != 0));
    return stride(axis) == 1 && unaligned == 1 && OFFSET % lanes == 0;
  }
  static HONE_INLINE Stored* address(const Context& context, Point point) {
    Index offset = OFFSET;
    int axis = 0;
    ((offset += point.on[axis++] * Index(STRIDES)), ...);
    return static_cast<Stored*>(context.slots[SLOT]) + offset;
  }

  HONE_AT {
    const Stored* const from = address(context, point);
    Lanes<T, N> result;
    if constexpr (is_vector(AXIS, N)) {
      const Vector<N> vector = *reinterpret_cast<const Vector<N>*>(from);
      HONE_EACH_LANE result.lane[i] = widen(vector.item[i]);
    } else {
      constexpr Index STEP = stride(AXIS);
      HONE_EACH_LANE result.lane[i] = widen(from[i * STEP]);
    }
    return result;
  }

  template <int AXIS, class Value, int N>
  static HONE_INLINE void store(const Context& context, Point point, Lanes<Value, N> values) {
    Stored* const to = address(context, point);
    if constexpr (is_vector(AXIS, N)) {
      Vector<N> vector;
      HONE_EACH_LANE narrow(T(values.lane[i]), vector.item[i]);
      *reinterpret_cast<Vector<N>*>(to) = vector;
    } else {
      constexpr Index STEP = stride(AXIS);
      HONE_EACH_LANE narrow(T(values.lane[i]), to[i * STEP]);
    }
  }
};

/// A target: X, moved along ON by Distance, which is one value.
template <int ON, i64 MOST, class X, class Distance>
struct Shifted {
  template <int AXIS, class Value, int N>
  static HONE_INLINE void store(const Context& context, Point point, Lanes<Value, N> values) {
    const Index distance = Index(Distance::template at<0, 1>(context, point).lane[0]);
    point.on[ON] += bounded<Index>(distance, 0, MOST);
    if constexpr (ON == AXIS) {
      HONE_EACH_LANE {
        X::template store<AXIS>(context, point, repeated<1>(values.lane[i]));
        ++point.on[ON];
      }
    } else {
      X::template store<AXIS>(context, point, values);
    }
  }
};

template <u32 BITS>
struct Real {
  using T = float;
  static HONE_INLINE T value() { return float_of_bits(BITS); }
  HONE_AT { return repeated<N>(value()); }
};

template <class Type, u64 BITS>
struct Whole {
  using T = Type;
  static HONE_INLINE T value() { return T(BITS); }
  HONE_AT { return repeated<N>(value()); }
};

template <int ON>
struct Coordinate {
  using T = Index;
  HONE_AT {
    Lanes<T, N> result;
    HONE_EACH_LANE result.lane[i] = point.on[ON] + (ON == AXIS ? i : 0);
    return result;
  }
};

template <class Type, int STAGE>
struct Statistic {
  using T = Type;
  HONE_AT {
    Lanes<T, N> result;
    HONE_EACH_LANE {
      result.lane[i] = IS_REAL<T> ? T(context.reals[STAGE][i]) : T(context.integers[STAGE][i]);
    }
    return result;
  }
};

/// Gives the values that a tensor of Stored would hold.
template <class Stored, class Function, class... Operands>
struct Apply {
  using T = decltype(widen(Stored{}));
  template <int N, class... Values>
  static HONE_INLINE Lanes<T, N> each(Values... values) {
    Lanes<T, N> result;
    HONE_EACH_LANE result.lane[i] = held_in<Stored>(Function::of(values.lane[i]...));
    return result;
  }
  HONE_AT { return each<N>(Operands::template at<AXIS, N>(context, point)...); }
};

/// First, and from SPLIT on, Second.
template <int ON, i64 SPLIT, class First, class Second>
struct Join {
  using T = typename First::T;
  HONE_AT {
    if constexpr (ON == AXIS && SPLIT % N != 0) {
      return lane_by_lane<Join, AXIS, N>(context, point);
    } else {
      if (point.on[ON] < SPLIT) return First::template at<AXIS, N>(context, point);
      point.on[ON] -= SPLIT;
      return Second::template at<AXIS, N>(context, point);
    }
  }
};

/// X from BEFORE on, and Filler around it. Unlike a Join, it puts no load behind a branch.
template <int ON, i64 BEFORE, i64 EXTENT, class X, class Filler>
struct Padded {
  using T = typename X::T;
  HONE_AT {
    if constexpr (N > 1 && ON == AXIS) {
      return lane_by_lane<Padded, AXIS, N>(context, point);
    } else {
      const Index position = point.on[ON] - Index(BEFORE);
      point.on[ON] = bounded<Index>(position, 0, EXTENT - 1);
      Lanes<T, N> result = X::template at<AXIS, N>(context, point);
      const T filler = Filler::template at<AXIS, 1>(context, point).lane[0];
      HONE_EACH_LANE result.lane[i] = position == point.on[ON] ? result.lane[i] : filler;
      return result;
    }
  }
};

/// X with its coordinate ON taken from Position, which changes only along the axes in VARIES.
template <int ON, u32 VARIES, class X, class Position>
struct Lookup {
  using T = typename X::T;
  HONE_AT {
    if constexpr (N > 1 && (ON == AXIS || (VARIES >> AXIS & 1) != 0)) {
      return lane_by_lane<Lookup, AXIS, N>(context, point);
    } else {
      point.on[ON] = Position::template at<AXIS, 1>(context, point).lane[0];
      return X::template at<AXIS, N>(context, point);
    }
  }
};

/// A position from the data, which may count from the end. One out of range sets Fault and gives 0.
template <i64 EXTENT, class Position, class Fault>
struct Checked {
  using T = typename Position::T;
  HONE_AT {
    Lanes<T, N> result = Position::template at<AXIS, N>(context, point);
    HONE_EACH_LANE {
      T& position = result.lane[i];
      if (position < 0) position += EXTENT;
      if (position >= 0 && position < EXTENT) continue;
      position = 0;
      *Fault::address(context, point) = 1;
    }
    return result;
  }
};

/// Combines the taps of a sliding window that fall inside X, from Start.
template <class Combine, int ON, i64 EXTENT, i64 TAPS, i64 STRIDE, i64 DILATION, i64 PAD,
          bool OVERHANGS, class X, class Start>
struct Window {
  using T = typename X::T;
  HONE_AT {
    if constexpr (N > 1 && ON == AXIS) {
      return lane_by_lane<Window, AXIS, N>(context, point);
    } else {
      Lanes<T, N> result = Start::template at<AXIS, N>(context, point);
      const Index first = point.on[ON] * Index(STRIDE) - Index(PAD);
      // A tap that falls outside reads the edge, so that all of a small window loads at once.
      constexpr int UNROLLED = TAPS <= 3 ? TAPS : 1;
#pragma unroll UNROLLED
      for (Index tap = 0; tap < TAPS; ++tap) {
        const Index position = first + tap * Index(DILATION);
        point.on[ON] = OVERHANGS ? bounded<Index>(position, 0, EXTENT - 1) : position;
        const Lanes<T, N> values = X::template at<AXIS, N>(context, point);
        HONE_EACH_LANE {
          T& total = result.lane[i];
          total = position == point.on[ON] ? Combine::of(total, values.lane[i]) : total;
        }
      }
      return result;
    }
  }
};
