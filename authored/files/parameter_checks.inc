#ifdef __CUDACC_RTC__
#include <math.h>
#endif

// Compares a function's parameters with the arguments that its file lists.
namespace hone_parameters {

/// A number's bytes, plus 100 for a float; 0 for any other type.
template <class T> struct Number { static constexpr int kind = 0; };
template <class T> struct Number<const T> : Number<T> {};
#define HONE_NUMBER(Type, extra) \
  template <> struct Number<Type> { static constexpr int kind = sizeof(Type) + extra; };
HONE_NUMBER(float, 100) HONE_NUMBER(double, 100) HONE_NUMBER(bool, 0) HONE_NUMBER(char, 0)
HONE_NUMBER(signed char, 0) HONE_NUMBER(unsigned char, 0) HONE_NUMBER(short, 0)
HONE_NUMBER(unsigned short, 0) HONE_NUMBER(int, 0) HONE_NUMBER(unsigned, 0) HONE_NUMBER(long, 0)
HONE_NUMBER(unsigned long, 0) HONE_NUMBER(long long, 0) HONE_NUMBER(unsigned long long, 0)
#undef HONE_NUMBER

/// An array of kind 0 fits any pointer, and a pointer to anything but a number fits any array.
template <class T, bool kArray, int kKind> struct Fits {
  static constexpr bool value =
      !kArray && (Number<T>::kind == 0 ? sizeof(T) == kKind % 100 : Number<T>::kind == kKind);
};
template <class T, bool kArray, int kKind> struct Fits<T*, kArray, kKind> {
  static constexpr bool value = kArray && (kKind * Number<T>::kind == 0 || Number<T>::kind == kKind);
};

template <int kIndex, class... List> struct At { using Type = void*; };
template <class First, class... Rest> struct At<0, First, Rest...> { using Type = First; };
template <int kIndex, class First, class... Rest>
struct At<kIndex, First, Rest...> : At<kIndex - 1, Rest...> {};

template <class Function> struct Of;
template <class Result, class... List> struct Of<Result(List...)> {
  static constexpr int count = sizeof...(List);
  template <int kIndex> using Type = typename At<kIndex, List...>::Type;
};
template <class Result, class... List> struct Of<Result(List...) noexcept> : Of<Result(List...)> {};

/// Past the last parameter everything fits, since the count has its own check.
template <class Function, int kIndex, bool kArray, int kKind>
constexpr bool fits = kIndex >= Of<Function>::count ||
                      Fits<typename Of<Function>::template Type<kIndex>, kArray, kKind>::value;

#ifndef __CUDACC__
template <class T> T from_bits(unsigned long long bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  return value;
}

template <class Function, int... kIndices>
void call(Function& function, const unsigned long long* bits) {
  if constexpr (sizeof...(kIndices) == Of<Function>::count) {
    function(from_bits<typename Of<Function>::template Type<kIndices>>(bits[kIndices])...);
  }
}
#endif

}  // namespace hone_parameters
