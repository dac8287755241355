/* Stage 4: the DCT, with the lifter and each coefficient's step folded into its matrix. */
#include "frontend/frontend.h"
#include "kernels/frontend_kernels.h"

int fv_frontend_rows_fit(const int16_t *matrix, unsigned width, unsigned rows) {
    for (; rows; rows--) {
        int32_t total = 0;
        for (unsigned j = 0; j < width; j++, matrix++) total += FV_MAX(*matrix, -*matrix);
        if (total > (int32_t)UINT16_MAX) return 0;
    }
    return 1;
}

fv_status fv_frontend_open_mfcc(fv_frontend *f, const fv_image *image) {
    const fv_frontend_parameters *p = f->parameters;
    unsigned width = fv_padded(p->filters, FV_FILTER_BLOCK);
    if (FV_OPTION(f, stops_at_logspec)) return p->cepstra == p->filters ? FV_OK : FV_ERROR_IMAGE;
    FV_REQUIRE(p->cepstra >= 1 && p->cepstra <= FV_IF_OWN(f, p->filters, FV_MAX_CEPSTRA) &&
               fv_is_width(p->mfcc_bits));
    f->rows = FV_ARRAY(image, "frow", fv_cepstrum_row, p->cepstra);
    f->dct = FV_ARRAY(image, "fdct", int16_t, p->cepstra *width);
    FV_REQUIRE(f->rows && f->dct && fv_frontend_rows_fit(f->dct, width, p->cepstra));
    for (const fv_cepstrum_row *row = f->rows; row < f->rows + p->cepstra; row++) {
        FV_REQUIRE(row->shift <= 40 && row->bias > INT64_MIN / 2 && row->bias < INT64_MAX / 2);
        FV_REQUIRE(row->low <= 32768 - (1 << p->mfcc_bits));
    }
    return FV_OK;
}

void fv_frontend_mfcc(fv_frontend *f, int16_t *cepstrum) {
    const fv_frontend_parameters *p = f->parameters;
    int32_t *sums = f->work; /* a word for each cepstrum or more, and the spectrum is spent */
    if (FV_OPTION(f, stops_at_logspec)) {
        int16_t zero = FV_OPTION(f, log_zero);
        for (size_t i = 0; i < p->cepstra; i++) cepstrum[i] = (int16_t)(f->logspec[i] + zero);
        return;
    }
    f->kernels->multiply(f->dct, f->logspec, fv_padded(p->filters, FV_FILTER_BLOCK), p->cepstra,
                         sums);
    for (size_t i = 0; i < p->cepstra; i++) {
        const fv_cepstrum_row *row = &f->rows[i];
        cepstrum[i] =
            (int16_t)fv_frontend_limit(f, FV_STAGE_MFCC, (sums[i] + row->bias) >> row->shift,
                                       row->low, row->low + (1 << p->mfcc_bits) - 1);
    }
}
