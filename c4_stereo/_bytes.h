/* SIMD operations on sixteen unsigned bytes, for SSE2, for NEON, and in portable C.

   bytes_add_sat, bytes_sub_sat   saturate at 255 and at 0
   bytes_average                  rounds up
   bytes_extract(a, b, n)         the sixteen lanes that start at lane n of a and go on into b
   bytes_reduce_min               the smallest lane, copied to every lane */
#include <stdint.h>

typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1), may_alias));

#define bytes_load(p) (*(const bytes16 *)(p))
#define bytes_store(p, v) (*(bytes16 *)(p) = (v))
#define bytes_splat(x) ((bytes16){0} + (uint8_t)(x))
#define bytes_first_lane(v) ((v)[0])
#define bytes_lane_indices() ((bytes16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define bytes_not_equal(a, b) ((bytes16)((a) != (b))) /* 255 or 0 in each lane */

#if defined(__SSE2__)
#include <emmintrin.h>
#define BYTES_BINARY(name, a, b) ((bytes16)name((__m128i)(a), (__m128i)(b)))
#define BYTES_SWAP_HALVES _MM_SHUFFLE(1, 0, 3, 2)
#define BYTES_SWAP_NEIGHBOURS _MM_SHUFFLE(2, 3, 0, 1)
#define bytes_min(a, b) BYTES_BINARY(_mm_min_epu8, a, b)
#define bytes_add_sat(a, b) BYTES_BINARY(_mm_adds_epu8, a, b)
#define bytes_sub_sat(a, b) BYTES_BINARY(_mm_subs_epu8, a, b)
#define bytes_average(a, b) BYTES_BINARY(_mm_avg_epu8, a, b)
#define bytes_extract(a, b, n) \
    ((bytes16)(_mm_srli_si128((__m128i)(a), n) | _mm_slli_si128((__m128i)(b), 16 - (n))))
static inline bytes16 bytes_reduce_min(bytes16 v) {
    /* Each step halves the candidates, until lane 0 holds the minimum. */
    v = bytes_min(v, _mm_shuffle_epi32((__m128i)v, BYTES_SWAP_HALVES));
    v = bytes_min(v, _mm_shuffle_epi32((__m128i)v, BYTES_SWAP_NEIGHBOURS));
    v = bytes_min(v, _mm_shufflelo_epi16((__m128i)v, BYTES_SWAP_NEIGHBOURS));
    v = bytes_min(v, _mm_srli_epi16((__m128i)v, 8));
    return (bytes16)_mm_shuffle_epi32(
        _mm_shufflelo_epi16(_mm_unpacklo_epi8((__m128i)v, (__m128i)v), 0), 0);
}
#elif defined(__aarch64__)
#include <arm_neon.h>
#define BYTES_BINARY(name, a, b) ((bytes16)name((uint8x16_t)(a), (uint8x16_t)(b)))
#define bytes_min(a, b) BYTES_BINARY(vminq_u8, a, b)
#define bytes_add_sat(a, b) BYTES_BINARY(vqaddq_u8, a, b)
#define bytes_sub_sat(a, b) BYTES_BINARY(vqsubq_u8, a, b)
#define bytes_average(a, b) BYTES_BINARY(vrhaddq_u8, a, b)
#define bytes_extract(a, b, n) ((bytes16)vextq_u8((uint8x16_t)(a), (uint8x16_t)(b), n))
#define bytes_reduce_min(v) ((bytes16)vdupq_n_u8(vminvq_u8((uint8x16_t)(v))))
#else
static inline bytes16 bytes_min(bytes16 a, bytes16 b) { return b ^ ((a ^ b) & (bytes16)(a < b)); }
static inline bytes16 bytes_add_sat(bytes16 a, bytes16 b) { return a + bytes_min(b, ~a); }
static inline bytes16 bytes_sub_sat(bytes16 a, bytes16 b) { return a - bytes_min(a, b); }
static inline bytes16 bytes_average(bytes16 a, bytes16 b) { return (a | b) - ((a ^ b) >> 1); }
static inline bytes16 bytes_extract(bytes16 a, bytes16 b, int n) {
    bytes16 both[2] = {a, b};
    return bytes_load((uint8_t *)both + n);
}
static inline bytes16 bytes_reduce_min(bytes16 v) {
    for (int n = 8; n; n /= 2) v = bytes_min(v, bytes_extract(v, v, n));
    return v;
}
#endif
