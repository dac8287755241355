#include "utterance/meaning.h"

/* See fv_mark_kind. Unsigned, so that a bad image gives a wrong number and nothing worse. */
typedef struct {
    uint64_t total, group, factor;
} number_so_far;

static uint32_t number_at(const fv_sentence *s, uint32_t at) {
    return s->items ? s->items[at].word - 1 : s->numbers[at];
}

static const fv_mark *marks_at(const fv_sentence *s, uint32_t at) {
    return fv_first_mark(s->vocabulary, number_at(s, at));
}

static int fills(const fv_sentence *s, uint32_t at, uint32_t slot) {
    return at < s->count && fv_fills_slot(s->vocabulary, number_at(s, at), slot);
}

static int starts_entity(const fv_sentence *s, uint32_t at, uint32_t slot) {
    if (!fills(s, at, slot)) return 0;
    for (const fv_mark *mark = marks_at(s, at); mark; mark = fv_next_mark(mark))
        if (mark->kind == FV_MARK_BEGIN && mark->slot == slot) return 1;
    return at == 0 || !fills(s, at - 1, slot);
}

uint32_t fv_sentence_intent(const fv_sentence *s) {
    uint32_t intent = s->intent;
    for (uint32_t at = 0; at < s->count; at++)
        for (const fv_mark *mark = marks_at(s, at); mark; mark = fv_next_mark(mark))
            if (mark->kind == FV_MARK_INTENT) intent = (uint32_t)mark->a;
    return intent;
}

static const fv_mark *intent_run(const fv_sentence *s) {
    const fv_mark *marks = s->vocabulary->marks;
    return marks && s->count && s->ends ? marks + fv_sentence_intent(s) : NULL;
}

const char *fv_sentence_intent_name(const fv_sentence *s) {
    const fv_mark *run = intent_run(s);
    return run ? s->vocabulary->text + run->a : NULL;
}

static void step(number_so_far *n, const fv_mark *mark, fv_entity *e) {
    uint64_t a = (uint64_t)(int64_t)mark->a;
    if (mark->kind == FV_MARK_DIGIT) {
        n->group = n->group * a + (uint64_t)(int64_t)mark->b;
    } else if (mark->kind == FV_MARK_UNIT) {
        n->total += n->group * a, n->group = 0;
    } else {
        n->group += n->total, n->total = 0;
        if (mark->kind == FV_MARK_WRAP) n->group = (uint32_t)n->group % (uint32_t)a;
        if (mark->kind == FV_MARK_SCALE)
            n->factor *= a, e->decimals = (uint8_t)(e->decimals + (uint32_t)mark->b);
    }
    e->number = (int64_t)((n->total + n->group) * n->factor);
    e->kind = FV_VALUE_NUMBER;
}

static void take_value(const fv_sentence *s, const fv_mark *mark, uint32_t slot, number_so_far *n,
                       fv_entity *e) {
    for (; mark; mark = fv_next_mark(mark)) {
        if (mark->slot != slot || mark->kind == FV_MARK_BEGIN) continue;
        if (mark->kind <= FV_MARK_WRAP) step(n, mark, e);
        if (mark->kind == FV_MARK_WILDCARD) e->kind = FV_VALUE_NONE;
        if (mark->kind != FV_MARK_TEXT && mark->kind != FV_MARK_JSON) continue;
        e->kind = mark->kind == FV_MARK_TEXT ? FV_VALUE_TEXT : FV_VALUE_JSON;
        e->text = s->vocabulary->text + mark->a;
    }
}

/* From the word `at` on; or, past the last word, from the intent. */
static fv_status read_entity(const fv_sentence *s, uint32_t at, uint32_t slot, fv_entity *e) {
    number_so_far n = {0, 0, 1};
    memset(e, 0, sizeof *e);
    e->name = fv_spelling(s->vocabulary, s->vocabulary->words + slot);
    e->text = "";
    e->first_word = at;
    if (at == s->count) take_value(s, intent_run(s), slot, &n, e);
    for (; fills(s, at, slot) && !(e->words && starts_entity(s, at, slot)); at++, e->words++)
        take_value(s, marks_at(s, at), slot, &n, e);
    return FV_OK;
}

static int is_said(const fv_sentence *s, uint32_t slot) {
    for (uint32_t at = 0; at < s->count; at++)
        if (fills(s, at, slot)) return 1;
    return 0;
}

fv_status fv_sentence_entity(const fv_sentence *s, uint32_t index, fv_entity *out) {
    if (!FV_HAS_ENTITIES) return FV_ERROR_ARGUMENT;
    for (uint32_t at = 0; at < s->count; at++)
        for (uint32_t slot = 0; slot < s->vocabulary->slots; slot++)
            if (starts_entity(s, at, slot) && index-- == 0) return read_entity(s, at, slot, out);
    for (const fv_mark *mark = intent_run(s); mark; mark = fv_next_mark(mark))
        if (mark->kind == FV_MARK_BEGIN && !is_said(s, mark->slot) && index-- == 0)
            return read_entity(s, s->count, mark->slot, out);
    return FV_ERROR_ARGUMENT;
}

uint32_t fv_sentence_cut(const fv_sentence *s) {
    for (uint32_t at = s->count; FV_HAS_ENTITIES && at-- > 1;)
        for (uint32_t slot = 0; slot < s->vocabulary->slots; slot++)
            if (starts_entity(s, at, slot) && fills(s, s->count - 1, slot)) return at;
    return s->count - (s->count > 1);
}
