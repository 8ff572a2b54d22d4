/* Portable SIMD types, which GCC and Clang map to SSE2, AVX2 or NEON. */
#include <stdint.h>

/* Eight 16-bit integers. They are unsigned so that sums wrap, and are right when read as signed. */
#define LANES 8
typedef uint16_t lanes __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

/* Unaligned load, unaligned store, and multiplication by a scalar. */
#define lanes_at(p) (*(const lanes *)(p))
#define lanes_store(p, v) (*(lanes *)(p) = (v))
#define lanes_times(v, x) ((v) * (uint16_t)(x))

/* Shuffles by index. An index from 8 up gives zero. */
#ifdef __clang__
#define lanes_shuffle(v, ...) __builtin_shufflevector((v), (lanes){0}, __VA_ARGS__)
#else
#define lanes_shuffle(v, ...) __builtin_shuffle((v), (lanes){0}, (lanes){__VA_ARGS__})
#endif
/* Shifts toward the last lane by one, and toward the first by one BGR pixel. */
#define lanes_up(v) lanes_shuffle(v, 8, 0, 1, 2, 3, 4, 5, 6)
#define lanes_down_3(v) lanes_shuffle(v, 3, 4, 5, 6, 7, 8, 9, 10)

#ifdef __x86_64__
#define cpu_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define cpu_has_avx2() 0
#endif

/* As many floats as one register holds. */
#ifdef __AVX2__
#define FLOATS 8
#else
#define FLOATS 4
#endif
typedef float floats __attribute__((vector_size(4 * FLOATS), aligned(4), may_alias));

#define floats_at(p) (*(const floats *)(p))
#define floats_store(p, v) (*(floats *)(p) = (v))
