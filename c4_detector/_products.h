/* The few vector operations of HHM and the networks that a compiler does not find by itself.

   `pair_products` multiplies signed shorts, and adds neighbours. `pair_sums` adds neighbouring ints,
   of `a` and then of `b`, in each 128 bits. `floats_in_order` interleaves a register's halves. */
#include <stdint.h>

/* The register of `floats`, in `_lanes.h`, as whole numbers. Each 128 bits hold one histogram. */
typedef uint16_t shorts __attribute__((vector_size(4 * FLOATS), aligned(2), may_alias));
/* Unsigned, so that sums may wrap in the spare lanes past a row's end. They are read as signed. */
typedef uint32_t ints __attribute__((vector_size(4 * FLOATS)));
typedef int32_t signed_ints __attribute__((vector_size(4 * FLOATS)));

#define shorts_at(p) (*(const shorts *)(p))
#define floats_of(x) ((floats){0} + (float)(x))
#define floats_from(v) __builtin_convertvector((signed_ints)(v), floats)

#if FLOATS == 8
#define shorts_from(p, q) ((shorts)_mm256_set_m128i((__m128i)lanes_at(q), (__m128i)lanes_at(p)))
#define floats_in_order(v) _mm256_permutevar8x32_ps(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
#define x86(name) _mm256_##name
#else
#define shorts_from(p, q) shorts_at(p)
#define floats_in_order(v) (v)
#define x86(name) _mm_##name
#endif

/* Finishes a sum here. GCC would put the additions off, and run out of x86's few registers. */
#ifdef __SSE2__
#define settle(p) __asm__ volatile("" : "+x"(*(p)))
#else
#define settle(p)
#endif

#if defined(__SSE2__)
#include <immintrin.h>
typedef long long bits __attribute__((vector_size(4 * FLOATS)));
#define floats_root x86(sqrt_ps)
#define floats_between(v, low, high) x86(min_ps)(x86(max_ps)(v, low), high)
#define pair_products(a, b) ((ints)x86(madd_epi16)((bits)(a), (bits)(b)))
static inline ints pair_sums(ints a, ints b) {
    return (ints)x86(shuffle_ps)((floats)a, (floats)b, 0x88)
        + (ints)x86(shuffle_ps)((floats)a, (floats)b, 0xDD);
}

#elif defined(__aarch64__)
#include <arm_neon.h>
#define floats_root vsqrtq_f32
#define floats_between(v, low, high) vminq_f32(vmaxq_f32(v, low), high)
#define pair_sums vpaddq_u32
static inline ints pair_products(shorts a, shorts b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (ints)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#else
static inline floats floats_root(floats v) {
    for (int i = 0; i < 4; i++) v[i] = __builtin_sqrtf(v[i]);
    return v;
}
static inline floats floats_between(floats v, floats low, floats high) {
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
#define pair_at(p) ((shorts)((ints){0} + *(const two_shorts *)(p)))
#ifdef __aarch64__
typedef int32x4x2_t totals;
static inline totals totals_add(totals t, shorts a, shorts b) {
    t.val[0] = vmlal_s16(t.val[0], vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    t.val[1] = vmlal_high_s16(t.val[1], (int16x8_t)a, (int16x8_t)b);
    return t;
}
#define totals_floats(t) floats_from(vpaddq_s32((t).val[0], (t).val[1]))
#else
typedef ints totals;
#define totals_add(t, a, b) ((t) + pair_products(a, b))
#define totals_floats floats_from
#endif
#define no_totals ((totals){0})
#define floats_scaled(v, gains, gain, bias) ((v) * (gains) * (gain) + (bias))
