#include "utterance/vocabulary.h"

#include "base/fixed.h"

enum { MOST_SPELLINGS = (1 << 24) - 1 };

#ifndef FV_OMIT_MARKS
static fv_status check_marks(const fv_vocabulary *v, uint32_t count, uint32_t text_bytes) {
    for (const fv_mark *mark = v->marks; mark < v->marks + count; mark++) {
        uint32_t a = (uint32_t)mark->a, kind = mark->kind;
        int is_text = kind == FV_MARK_TEXT || kind == FV_MARK_JSON || kind == FV_MARK_NAME;
        FV_REQUIRE(kind <= FV_MARK_NAME && (!is_text || a < text_bytes));
        FV_REQUIRE(kind >= FV_MARK_WILDCARD || mark->slot < v->slots);
        FV_REQUIRE(kind != FV_MARK_WRAP || a);
        FV_REQUIRE(kind != FV_MARK_INTENT || (a < count && v->marks[a].kind == FV_MARK_NAME));
    }
    for (uint32_t word = 0; v->first_marks && word < v->words; word++)
        FV_REQUIRE(v->first_marks[word] < count);
    return FV_OK;
}
#endif

static fv_status open_marks(fv_vocabulary *v, const fv_image *image, uint32_t text_bytes) {
    uint32_t count;
    v->marks = FV_LIST(image, "wmar", fv_mark, &count);
    v->first_marks = FV_ARRAY(image, "wfir", uint32_t, v->words);
#ifdef FV_OMIT_MARKS
    if (v->slots || count > 1) return FV_ERROR_UNSUPPORTED;
#endif
    if (!v->marks) return v->first_marks ? FV_ERROR_IMAGE : FV_OK;
    FV_REQUIRE(count && v->marks->kind == FV_MARK_NAME && !v->marks[count - 1].more);
#ifdef FV_OMIT_MARKS
    FV_REQUIRE((uint32_t)v->marks->a < text_bytes);
    return FV_OK;
#else
    return check_marks(v, count, text_bytes);
#endif
}

fv_status fv_vocabulary_open(fv_vocabulary *vocabulary, const fv_image *image) {
    const uint32_t *slots = FV_ARRAY(image, "wslo", uint32_t, 1);
    uint32_t count, bytes, last = 0;
    vocabulary->starts = FV_LIST(image, "wsta", uint32_t, &count);
    vocabulary->text = FV_LIST(image, "wtxt", char, &bytes);
    FV_REQUIRE(slots && vocabulary->starts && *slots <= count && count <= MOST_SPELLINGS);
    FV_REQUIRE(vocabulary->text && bytes > 0 && vocabulary->text[bytes - 1] == '\0');
    for (uint32_t i = 0; i < count; i++) last = FV_MAX(last, vocabulary->starts[i]);
    vocabulary->slots = *slots;
    vocabulary->words = count - *slots;
    vocabulary->fills =
        FV_ARRAY(image, "wfil", uint8_t, (uint64_t)vocabulary->words *((*slots + 7) / 8));
    FV_REQUIRE(last < bytes && vocabulary->fills);
    vocabulary->thresholds = FV_ARRAY(image, "wthr", uint16_t, vocabulary->words);
    return open_marks(vocabulary, image, bytes);
}

int fv_is_meaningful(const fv_vocabulary *vocabulary, uint32_t word) {
    uint32_t bytes = (vocabulary->slots + 7) / 8, any = bytes == 0;
    for (uint32_t i = 0; i < bytes; i++) any |= vocabulary->fills[word * bytes + i];
    return any != 0;
}
