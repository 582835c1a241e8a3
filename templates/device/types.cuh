// The element types, under the names that workloads give them. The engine's CPU kernels share
// these.
using i8 = signed char;
using u8 = unsigned char;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
