/** The commonest cell, up to 15 digits and marks, read in one step with no branch on its length. */
#ifndef CAKD_SHORT_NUMBER_H
#define CAKD_SHORT_NUMBER_H

#include "number_text.h"

#ifdef __SSE2__

/** All ones in the last `count` bytes. */
static inline __m128i last_bytes(size_t count)
{
    static const int64_t edge[] = {0, 0, -1, -1};
    return _mm_loadu_si128((const __m128i *)((const char *)edge + count));
}

/** The number is `digits` / 10^`decimals`. False for anything else, even if it is a number. It
 * reads the 16 bytes that end with the cell. */
static inline bool scan_short(span cell, char mark, uint64_t *digits, size_t *decimals)
{
    if (cell.length - 1 >= sizeof(__m128i) - 1)
        return false;
    __m128i bytes = _mm_loadu_si128((const __m128i *)span_end(cell) - 1);
    bytes = _mm_sub_epi8(bytes, _mm_set1_epi8('0')) & last_bytes(cell.length);
    int others = _mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(0x80 - 10)));
    int marks = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)(mark - '0'))));
    if ((others & ~marks) | (others & (others - 1)) | ((cell.length == 1) & (others != 0)))
        return false;

    /* The digits before the mark move up into its place. Without a mark, all 16 count as after. */
    size_t after = (size_t)__builtin_clz((unsigned)others << 16 | 0x8000);
    bytes = (bytes & last_bytes(after)) | (_mm_slli_si128(bytes, 1) & ~last_bytes(after));
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(bytes, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    *digits = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    *decimals = after % 16;
    return true;
}

#else
#define scan_short(cell, mark, digits, decimals) false
#endif

#endif
