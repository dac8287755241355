#include "kernels/scorer_kernels.h"
#include "kernels/vectorising.h"

#ifndef FV_OMIT_SCALED_DISTANCE
FV_VECTORISED void fv_scaled_distances(const fv_block *block, const int16_t *point,
                                       const fv_distance_scale *scale, uint16_t *FV_RESTRICT sums) {
    const fv_distance_scale local = *scale;
    const uint16_t *row = block->rows;
    size_t count = block->count;
    memcpy(sums, row, count * sizeof *sums);
    for (uint32_t d = 0; d < block->dimensions; d++) {
        int16_t x = point[d];
        row += count;
        for (size_t g = 0; g < count; g++) {
            int16_t euclid = fv_euclid(&local, fv_difference(x, row[g]));
            uint16_t square = fv_square(&local, fv_mahalanobis(&local, euclid, row[g]));
            sums[g] = fv_add_saturate_u16(sums[g], square);
        }
    }
}
#endif

#ifdef FV_HAVE_COMPRESSION
/* Four Gaussians share the loop's overhead, so up to three spare ones are summed too.
 * At most 256 entries of 16 bits are added. */
void fv_table_distances(const fv_table *table, const uint8_t *codes, size_t count, uint16_t *sums) {
    size_t prototypes = table->prototypes;
    const uint16_t *end = table->sums + table->subspaces * prototypes;
    for (size_t first = 0; first < count; first += 4) {
        const uint16_t *entries = table->sums;
        const uint8_t *row = codes + first;
        uint32_t a = entries[row[0]], b = entries[row[1]], c = entries[row[2]], d = entries[row[3]];
        while ((entries += prototypes) != end) {
            row += count;
            a += entries[row[0]];
            b += entries[row[1]];
            c += entries[row[2]];
            d += entries[row[3]];
        }
        if ((a | b | c | d) > UINT16_MAX) {
            a = FV_MIN(a, UINT16_MAX), b = FV_MIN(b, UINT16_MAX);
            c = FV_MIN(c, UINT16_MAX), d = FV_MIN(d, UINT16_MAX);
        }
        sums[first] = (uint16_t)a, sums[first + 1] = (uint16_t)b;
        sums[first + 2] = (uint16_t)c, sums[first + 3] = (uint16_t)d;
    }
}
#endif

/* A Gaussian whose sum reaches that of the last pick cannot displace it, as ties go to the first.
 */
static void select_one(const uint16_t *sums, uint32_t count, const fv_density_scale *scale,
                       uint32_t top, uint32_t *picks) {
    const uint16_t *next = sums, *end = sums + count;
    uint32_t bar = UINT32_MAX;
    for (uint32_t held = 0; next != end;) {
        uint32_t sum = *next++, key, *at = picks + held;
        if (sum >= bar) continue;
        key = fv_density(scale, (uint16_t)sum) << 16 | (uint32_t)(next - 1 - sums);
        if (held < top)
            held++;
        else if (key > *--at)
            continue;
        for (; at != picks && at[-1] > key; at--) *at = at[-1];
        *at = key;
        if (held == top) bar = sums[picks[top - 1] & 0xffff];
    }
}

void fv_select(const fv_selection *selection, const fv_density_scale *scale) {
    for (uint32_t book = 0; book < selection->codebooks; book++)
        select_one(selection->sums + book * fv_whole_lanes(selection->count), selection->count,
                   scale, selection->top, selection->picks + book * selection->pick_stride);
}

FV_VECTORISED void fv_normalize(const fv_scorer_params *params, uint32_t least, uint32_t *picks,
                                size_t count) {
    fv_normalize_loop(params, least, picks, count);
}

#ifdef FV_ONLY_KERNELS
const fv_scorer_kernels *fv_scorer_kernels_for(fv_isa isa) {
    (void)isa;
    return &FV_ONLY_KERNELS(scorer);
}
#else
enum { MIX_CHUNK = 64 };

/* |difference| <= 128 and precision <= 255, so |z| <= 255 and its square fits 16 bits. Until the
 * end, `sums` has the room that is left below 65535: that saturates in fewer instructions. */
FV_VECTORISED static void byte_distances_portable(const fv_block *block, const int16_t *point,
                                                  uint16_t *FV_RESTRICT sums) {
    const uint16_t *row = block->rows;
    size_t count = fv_rounded_up(block->count, 8);
    for (size_t g = 0; g < count; g++) sums[g] = (uint16_t)~row[g];
    for (uint32_t d = 0; d < block->dimensions; d++) {
        int16_t x = (int16_t)(point[d] >> 8);
        row += block->count;
        for (size_t g = 0; g < count; g++) {
            int16_t difference = fv_within16((int16_t)(x - fv_mean_of(row[g])), INT8_MIN, INT8_MAX);
            int16_t z = (int16_t)((int16_t)(difference * (row[g] & 255) + 64) >> 7);
            uint16_t square = (uint16_t)(z * z);
            sums[g] = (uint16_t)(FV_MAX(sums[g], square) - square);
        }
    }
    for (size_t g = 0; g < count; g++) sums[g] = (uint16_t)~sums[g];
}

#ifdef FV_HAVE_VECTORS
static inline void make_keys_portable(uint16_t *FV_RESTRICT sums, size_t count,
                                      fv_density_scale scale) {
    size_t lanes = fv_rounded_up(count, FV_SCORER_LANES);
    uint16_t number = 0;
    for (size_t g = 0; g < lanes; g++, number++) {
        uint16_t above = (uint16_t)(FV_MAX(sums[g], scale.floor) - scale.floor);
        uint16_t density = (uint16_t)((uint32_t)above * scale.gain >> 16);
        sums[g] = (uint16_t)(FV_MIN(density, scale.max) << 8 | number);
    }
    for (size_t g = count; g < lanes; g++) sums[g] |= 0xff00;
}

/* The minima are signed, since SSE2 has no others for words. */
static inline uint16_t next_key_portable(const uint16_t *keys, size_t count, uint16_t from) {
    uint16_t passed = from ^ 0x8000;
    int16_t least = INT16_MAX;
    for (size_t g = 0; g < fv_rounded_up(count, FV_SCORER_LANES); g++) {
        int16_t key = (int16_t)(keys[g] - passed);
        if (key < least) least = key;
    }
    return (uint16_t)(least + passed);
}

FV_ALWAYS_INLINE void select_keys_portable(fv_selection s, fv_density_scale scale, uint32_t count) {
    uint16_t from[FV_SCORER_MAX_BATCH] = {0};
    size_t stride = fv_whole_lanes(count);
    for (size_t book = 0; book < s.codebooks; book++)
        make_keys_portable(s.sums + book * stride, count, scale);
    for (size_t k = 0; k < s.top; k++)
        for (size_t book = 0; book < s.codebooks; book++) {
            uint16_t key = next_key_portable(s.sums + book * stride, count, from[book]);
            s.picks[book * s.pick_stride + k] = fv_pick_of_key(key);
            from[book] = (uint16_t)(key + 1);
        }
}

FV_VECTORISED static void select_portable(const fv_selection *selection,
                                          const fv_density_scale *scale) {
    if (!fv_keys_fit(selection, scale))
        fv_select(selection, scale);
    else if (selection->count == 128)
        select_keys_portable(*selection, *scale, 128);
    else
        select_keys_portable(*selection, *scale, selection->count);
}
#else
#define select_portable fv_select
#endif

static inline uint8_t log_add_portable(uint8_t a, uint8_t b) {
    uint8_t least = FV_MIN(a, b), gap = (uint8_t)(FV_MAX(a, b) - least);
    uint8_t nearness = (uint8_t)(fv_subtract_saturate_u8(FV_LOG_ADD_REACH + 1, gap) >> 1);
    return fv_subtract_saturate_u8(least, (uint8_t)FV_LOG_ADD_BONUS(nearness));
}

/* `count` weights of one row, from an even senone on. */
static const uint8_t *weights_of(const fv_mixture *mixture, uint32_t row, uint32_t first,
                                 size_t count, uint8_t *FV_RESTRICT unpacked) {
    const uint8_t *weights = mixture->weights + row * mixture->row_bytes;
    const uint8_t *levels = mixture->levels;
    if (!levels) return weights + first;
    for (size_t i = 0; 2 * i < count; i++) {
        uint8_t pair = weights[first / 2 + i];
        unpacked[2 * i] = levels[pair & 15];
        unpacked[2 * i + 1] = levels[pair >> 4];
    }
    return unpacked;
}

/* Inlined with a constant count, where there are vectors: a chunk is then held in registers. */
FV_ALWAYS_INLINE void mix_chunk(const fv_mixture *m, uint32_t first, size_t count,
                                uint16_t *FV_RESTRICT scores) {
    for (size_t i = 0; i < count; i++) scores[i] = m->base;
    for (uint32_t stream = 0; stream < m->streams; stream++) {
        const uint32_t *picks = m->picks + stream * m->pick_stride;
        uint8_t mixed[MIX_CHUNK], unpacked[MIX_CHUNK];
        for (uint32_t k = 0; k < m->top; k++) {
            uint32_t row = stream * m->gaussians + (picks[k] & 0xffff);
            const uint8_t *weights = weights_of(m, row, first, count, unpacked);
            uint8_t cost = (uint8_t)(picks[k] >> 16);
            if (k == 0) {
                FV_KEEP_LOOP
                for (size_t i = 0; i < count; i++) mixed[i] = fv_add_saturate_u8(weights[i], cost);
            } else {
                FV_KEEP_LOOP
                for (size_t i = 0; i < count; i++)
                    mixed[i] = log_add_portable(mixed[i], fv_add_saturate_u8(weights[i], cost));
            }
        }
        FV_KEEP_LOOP
        for (size_t i = 0; i < count; i++) scores[i] = (uint16_t)(scores[i] + mixed[i]);
    }
}

FV_VECTORISED static void mix_portable(const fv_mixture *mixture, uint16_t *scores) {
    const fv_mixture m = *mixture;
    uint32_t first = 0;
    for (; first + MIX_CHUNK <= fv_rounded_up(m.senones, 16); first += MIX_CHUNK)
        mix_chunk(&m, first, MIX_CHUNK, scores + first);
    for (; first < m.senones; first += 16)
#ifdef FV_HAVE_VECTORS
        mix_chunk(&m, first, 16, scores + first);
#else
        mix_chunk(&m, first, FV_MIN(m.senones - first, 16u), scores + first);
#endif
}

const fv_scorer_kernels *fv_scorer_kernels_for(fv_isa isa) {
    static const fv_scorer_kernels portable = {byte_distances_portable,
                                               FV_SCALED(fv_scaled_distances),
                                               select_portable,
                                               fv_normalize,
                                               mix_portable,
                                               FV_TABLED(fv_table_distances)};
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return &fv_scorer_avx512;
    if (isa == FV_ISA_AVX2) return &fv_scorer_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return &fv_scorer_neon;
#elif defined(FV_HAVE_DSP)
    if (isa == FV_ISA_DSP) return &fv_scorer_dsp;
#elif defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_HELIUM) return &fv_scorer_helium;
#endif
    (void)isa;
    return &portable;
}
#endif
