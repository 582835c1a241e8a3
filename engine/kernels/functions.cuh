// Functions of single values. An operator's attributes come as further operands.
#define HONE_FUNCTION(Name, ...)                        \
  struct Name {                                         \
    template <class X, class Y = int, class Z = int>    \
    static HONE_INLINE auto of(X x, Y y = 0, Z z = 0) { \
      return __VA_ARGS__;                               \
    }                                                   \
  };

using i16 = short;

template <class T>
HONE_INLINE T bounded(T x, T low, T high) {
  return x < low ? low : x > high ? high : x;
}
HONE_INLINE float logistic(float x) { return 1 / (1 + expf(-x)); }
HONE_INLINE float softplus(float x) { return x > 20 ? x : log1pf(expf(x)); }

// Integer division must not trap, whatever the data.
HONE_INLINE float quotient(float x, float y) { return x / y; }
HONE_INLINE float rest_of(float x, float y) { return fmodf(x, y); }
template <class T, class Divisor>
HONE_INLINE T quotient(T x, Divisor y) {
  return y == 0 ? 0 : y == -1 ? T(0 - u64(x)) : x / y;
}
template <class T>
HONE_INLINE T rest_of(T x, T y) {
  return y == 0 || y == -1 ? 0 : x % y;
}

template <class Stored, class T>
HONE_INLINE void narrow(T value, Stored& to) {
  to = Stored(value);
}
template <class Stored>
HONE_INLINE auto widen(Stored value) {
  return +value;
}
HONE_INLINE i64 widen(u32 value) { return value; }

/// The value that a tensor of this type would hold.
template <class Stored>
struct As {
  template <class X>
  static HONE_INLINE auto of(X x) {
    Stored stored;
    narrow(decltype(widen(stored))(x), stored);
    return widen(stored);
  }
};

// clang-format off
HONE_FUNCTION(Add, x + y)
HONE_FUNCTION(Sub, x - y)
HONE_FUNCTION(Mul, x * y)
HONE_FUNCTION(Div, quotient(x, y))
HONE_FUNCTION(Rest, rest_of(x, y))
HONE_FUNCTION(Mod, rest_of(x, y) + (rest_of(x, y) != 0 && (x < 0) != (y < 0) ? y : 0))
HONE_FUNCTION(Pow, y == 2 ? x * x : powf(x, float(y)))
HONE_FUNCTION(Max, x < y ? y : x)
HONE_FUNCTION(Min, y < x ? y : x)
HONE_FUNCTION(Where, x ? y : z)
HONE_FUNCTION(Neg, -x)
HONE_FUNCTION(Abs, x < 0 ? -x : x)
HONE_FUNCTION(Square, x * x)
HONE_FUNCTION(Sign, (x > 0) - (x < 0))
HONE_FUNCTION(Floor, floorf(x))
HONE_FUNCTION(Ceil, ceilf(x))
HONE_FUNCTION(Round, rintf(x))
HONE_FUNCTION(Sqrt, sqrtf(x))
HONE_FUNCTION(Reciprocal, 1 / x)
HONE_FUNCTION(InverseRoot, 1 / sqrtf(x + y))
HONE_FUNCTION(Exp, expf(x))
HONE_FUNCTION(Log, logf(x))
HONE_FUNCTION(Sin, sinf(x))
HONE_FUNCTION(Cos, cosf(x))
HONE_FUNCTION(Erf, erff(x))
HONE_FUNCTION(Tanh, tanhf(x))
HONE_FUNCTION(Sigmoid, logistic(x))
HONE_FUNCTION(Softplus, softplus(x))
HONE_FUNCTION(Softsign, x / (1 + Abs::of(x)))
HONE_FUNCTION(Relu, x < 0 ? 0 : x)
HONE_FUNCTION(PRelu, x < 0 ? x * y : x)
HONE_FUNCTION(Elu, x < 0 ? y * expm1f(x) : x)
HONE_FUNCTION(Selu, z * Elu::of(x, y))
HONE_FUNCTION(HardSigmoid, bounded(y * x + z, 0.f, 1.f))
HONE_FUNCTION(HardSwish, x * bounded(x / 6 + .5f, 0.f, 1.f))
HONE_FUNCTION(Swish, x * logistic(x * y))
HONE_FUNCTION(Mish, x * tanhf(softplus(x)))
HONE_FUNCTION(Gelu, x / 2 * (1 + erff(x * .70710678f)))
HONE_FUNCTION(GeluTanh, x / 2 * (1 + tanhf(.79788456f * (x + .044715f * x * x * x))))
HONE_FUNCTION(Equal, x == y)
HONE_FUNCTION(Less, x < y)
HONE_FUNCTION(LessOrEqual, x <= y)
HONE_FUNCTION(Greater, x > y)
HONE_FUNCTION(GreaterOrEqual, x >= y)
HONE_FUNCTION(And, x && y)
HONE_FUNCTION(Or, x || y)
HONE_FUNCTION(Xor, !x != !y)
HONE_FUNCTION(Not, !x)
HONE_FUNCTION(IsNaN, x != x)
HONE_FUNCTION(Dequantise, float(x - z) * y)
HONE_FUNCTION(QuantiseI8, bounded(rintf(x / y) + z, -128.f, 127.f))
HONE_FUNCTION(QuantiseU8, bounded(rintf(x / y) + z, 0.f, 255.f))
// clang-format on
