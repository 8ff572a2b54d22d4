/* Sixteen unsigned bytes in one register: SSE2, NEON, or whatever the compiler makes of them. */
#include <stdint.h>

typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1), may_alias));

#define bytes_at(p) (*(const bytes16 *)(p))
#define bytes_store(p, v) (*(bytes16 *)(p) = (v))
#define bytes_all(x) ((bytes16){0} + (uint8_t)(x))
#define bytes_first(v) ((v)[0])
#define bytes_count() ((bytes16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define bytes_differ(a, b) ((bytes16)((a) != (b))) /* 255 or 0 */

/* Sums and differences stop at 255 and at 0, and means round up. `bytes_from` is the sixteen
   lanes from the nth of a on into b, and `bytes_least` has the least lane in every lane. */
#if defined(__SSE2__)
#include <emmintrin.h>
#define BYTES_PAIR(name, a, b) ((bytes16)name((__m128i)(a), (__m128i)(b)))
#define bytes_min(a, b) BYTES_PAIR(_mm_min_epu8, a, b)
#define bytes_plus(a, b) BYTES_PAIR(_mm_adds_epu8, a, b)
#define bytes_minus(a, b) BYTES_PAIR(_mm_subs_epu8, a, b)
#define bytes_mean(a, b) BYTES_PAIR(_mm_avg_epu8, a, b)
#define bytes_from(a, b, n) \
    ((bytes16)(_mm_srli_si128((__m128i)(a), n) | _mm_slli_si128((__m128i)(b), 16 - (n))))
static inline bytes16 bytes_least(bytes16 v) {
    v = bytes_min(v, _mm_shuffle_epi32((__m128i)v, 0x4E));
    v = bytes_min(v, _mm_shuffle_epi32((__m128i)v, 0xB1));
    v = bytes_min(v, _mm_shufflelo_epi16((__m128i)v, 0xB1));
    v = bytes_min(v, _mm_srli_epi16((__m128i)v, 8));
    return (bytes16)_mm_shuffle_epi32(
        _mm_shufflelo_epi16(_mm_unpacklo_epi8((__m128i)v, (__m128i)v), 0), 0);
}
#elif defined(__aarch64__)
#include <arm_neon.h>
#define BYTES_PAIR(name, a, b) ((bytes16)name((uint8x16_t)(a), (uint8x16_t)(b)))
#define bytes_min(a, b) BYTES_PAIR(vminq_u8, a, b)
#define bytes_plus(a, b) BYTES_PAIR(vqaddq_u8, a, b)
#define bytes_minus(a, b) BYTES_PAIR(vqsubq_u8, a, b)
#define bytes_mean(a, b) BYTES_PAIR(vrhaddq_u8, a, b)
#define bytes_from(a, b, n) ((bytes16)vextq_u8((uint8x16_t)(a), (uint8x16_t)(b), n))
#define bytes_least(v) ((bytes16)vdupq_n_u8(vminvq_u8((uint8x16_t)(v))))
#else
static inline bytes16 bytes_min(bytes16 a, bytes16 b) { return b ^ ((a ^ b) & (bytes16)(a < b)); }
static inline bytes16 bytes_plus(bytes16 a, bytes16 b) { return a + bytes_min(b, ~a); }
static inline bytes16 bytes_minus(bytes16 a, bytes16 b) { return a - bytes_min(a, b); }
static inline bytes16 bytes_mean(bytes16 a, bytes16 b) { return (a | b) - ((a ^ b) >> 1); }
static inline bytes16 bytes_from(bytes16 a, bytes16 b, int n) {
    bytes16 both[2] = {a, b};
    return bytes_at((uint8_t *)both + n);
}
static inline bytes16 bytes_least(bytes16 v) {
    for (int n = 8; n; n /= 2) v = bytes_min(v, bytes_from(v, v, n));
    return v;
}
#endif
