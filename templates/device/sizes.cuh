// A ranged kernel's sizes are arguments. Any function that is inlined into the kernel reads them by
// their names in PTX, so one text serves fixed and ranged workloads alike.
#define HONE_QUOTED(NAME) #NAME
#define HONE_NAME_OF(KERNEL) HONE_QUOTED(KERNEL)

template <int PLACE>
HONE_INLINE i64 integer_argument() {
  i64 value;
  asm("ld.param.s64 %0, [" HONE_NAME_OF(HONE_KERNEL) "_param_%1];" : "=l"(value) : "n"(PLACE));
  return value;
}
