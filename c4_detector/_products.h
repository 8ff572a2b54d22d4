/* The SIMD operations of HHM and the networks that a compiler does not find by itself.

   floats_of(x)             x in every lane
   floats_from(v)           signed integers converted to floats
   floats_interleave(v)     the two 128-bit halves of a register, interleaved
   floats_scaled(v, ...)    v * gains * gain + bias
   shorts_from(p, q)        128 bits from p, then 128 from q if the register has room
   broadcast_pair(p)        two neighbouring shorts, repeated across the register
   pair_products(a, b)      products of signed shorts, with neighbours added (x86's pmaddwd)
   pair_sums(a, b)          sums of neighbouring ints, of a and then of b, in each 128 bits */
#include <stdint.h>

/* The register of `floats`, in `_lanes.h`, as integers. Each 128 bits hold one histogram. */
typedef uint16_t shorts __attribute__((vector_size(4 * FLOATS), aligned(2), may_alias));
/* Unsigned, so that sums may wrap in the spare lanes past a row's end. They are read as signed. */
typedef uint32_t ints __attribute__((vector_size(4 * FLOATS)));
typedef int32_t signed_ints __attribute__((vector_size(4 * FLOATS)));

#define shorts_at(p) (*(const shorts *)(p))
#define floats_of(x) ((floats){0} + (float)(x))
#define floats_from(v) __builtin_convertvector((signed_ints)(v), floats)

#if FLOATS == 8
#define shorts_from(p, q) ((shorts)_mm256_set_m128i((__m128i)lanes_at(q), (__m128i)lanes_at(p)))
#define floats_interleave(v) _mm256_permutevar8x32_ps(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
#define x86(name) _mm256_##name
#else
#define shorts_from(p, q) shorts_at(p)
#define floats_interleave(v) (v)
#define x86(name) _mm_##name
#endif

/* Finishes a sum here. GCC would put the additions off, and run out of x86's few registers. */
#ifdef __SSE2__
#define force_evaluation(p) __asm__ volatile("" : "+x"(*(p)))
#else
#define force_evaluation(p)
#endif

#if defined(__SSE2__)
#include <immintrin.h>
typedef long long bits __attribute__((vector_size(4 * FLOATS)));
#define floats_sqrt x86(sqrt_ps)
#define floats_clamp(v, low, high) x86(min_ps)(x86(max_ps)(v, low), high)
#define pair_products(a, b) ((ints)x86(madd_epi16)((bits)(a), (bits)(b)))
static inline ints pair_sums(ints a, ints b) {
    return (ints)x86(shuffle_ps)((floats)a, (floats)b, 0x88)
        + (ints)x86(shuffle_ps)((floats)a, (floats)b, 0xDD);
}

#elif defined(__aarch64__)
#include <arm_neon.h>
#define floats_sqrt vsqrtq_f32
#define floats_clamp(v, low, high) vminq_f32(vmaxq_f32(v, low), high)
#define pair_sums vpaddq_u32
static inline ints pair_products(shorts a, shorts b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (ints)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#else
static inline floats floats_sqrt(floats v) {
    for (int i = 0; i < 4; i++) v[i] = __builtin_sqrtf(v[i]);
    return v;
}
static inline floats floats_clamp(floats v, floats low, floats high) {
    for (int i = 0; i < 4; i++) v[i] = v[i] < low[i] ? low[i] : v[i] > high[i] ? high[i] : v[i];
    return v;
}
static inline ints pair_sums(ints a, ints b) {
    return (ints){a[0] + a[1], a[2] + a[3], b[0] + b[1], b[2] + b[3]};
}
static inline ints pair_products(shorts a, shorts b) {
    ints sums = {0};
    for (int i = 0; i < 8; i++) sums[i / 2] += (int16_t)a[i] * (int16_t)b[i];
    return sums;
}
#endif

/* Running sums of `pair_products`. On NEON, neighbours are added only at the end. */
typedef uint32_t two_shorts __attribute__((aligned(2), may_alias));
#define broadcast_pair(p) ((shorts)((ints){0} + *(const two_shorts *)(p)))
#ifdef __aarch64__
typedef int32x4x2_t accumulator;
static inline accumulator accumulator_add(accumulator t, shorts a, shorts b) {
    t.val[0] = vmlal_s16(t.val[0], vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    t.val[1] = vmlal_high_s16(t.val[1], (int16x8_t)a, (int16x8_t)b);
    return t;
}
#define accumulator_floats(t) floats_from(vpaddq_s32((t).val[0], (t).val[1]))
#else
typedef ints accumulator;
#define accumulator_add(t, a, b) ((t) + pair_products(a, b))
#define accumulator_floats floats_from
#endif
#define accumulator_zero ((accumulator){0})
#define floats_scaled(v, gains, gain, bias) ((v) * (gains) * (gain) + (bias))
