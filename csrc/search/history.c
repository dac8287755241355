#include "search/history.h"

#include "base/graph.h"

/* While settling, scratch says how each back-pointer is held. */
enum { UNREACHED = 0, BY_ONE_CHILD = 1, BRANCHING = 2 /* by a token, or by several children */ };

void fv_history_open(fv_history *history, uint32_t capacity, fv_arena *arena) {
    history->backpointers = FV_TAKE(arena, fv_backpointer, capacity);
    history->scratch = FV_MORE_SCRATCH(arena, uint16_t, capacity);
    history->capacity = capacity;
}

void fv_history_reset(fv_history *history, const fv_backpointer *root) {
    history->backpointers[0] = *root;
    history->backpointers[0].previous = 0;
    history->count = 1;
}

/* 0 where no word ends. */
static inline uint32_t word_of(const fv_backpointer *backpointer, const uint32_t *spellings) {
    uint32_t word = backpointer->label >> FV_LABEL_WORD_SHIFT;
    return word && spellings ? spellings[word - 1] + 1 : word;
}

void fv_history_rank(const fv_history *history, uint32_t first, const uint32_t *spellings) {
    fv_backpointer *begin = history->backpointers + first,
                   *end = history->backpointers + history->count;
    int32_t best = INT32_MAX / 2, second = best; /* counted from the first back-pointer's cost */
    uint32_t leader = 0;
    for (const fv_backpointer *backpointer = begin; backpointer < end; backpointer++) {
        uint32_t word = word_of(backpointer, spellings);
        int32_t cost = word ? (int32_t)(backpointer->cost - begin->cost) : INT32_MAX;
        second = word == leader ? second : FV_MIN(second, FV_MAX(cost, best));
        leader = cost < best ? word : leader;
        best = FV_MIN(best, cost);
    }
#if defined(__clang__) && defined(__ARM_FEATURE_MVE)
#pragma clang loop vectorize(disable) /* clang 14's Helium gathers lose the fields' offsets */
#endif
    for (fv_backpointer *backpointer = begin; backpointer < end; backpointer++) {
        int32_t rival = word_of(backpointer, spellings) == leader ? second : best;
        int32_t margin = (rival - (int32_t)(backpointer->cost - begin->cost)) >> FV_MARGIN_SHIFT;
        backpointer->margin = (int8_t)fv_clamp(margin, INT8_MIN, INT8_MAX);
    }
}

static void mark_reached(const fv_history *history, const fv_token *tokens, uint32_t count) {
    uint16_t *held = history->scratch;
    memset(held, 0, history->count * sizeof *held);
    for (uint32_t i = 0; i < count; i++)
        if (fv_token_alive(tokens[i])) held[fv_token_tag(tokens[i])] = BRANCHING;
    for (uint32_t i = history->count - 1; i > 0; i--) {
        if (held[i] == UNREACHED) continue;
        uint16_t *parent = held + history->backpointers[i].previous;
        *parent = *parent == UNREACHED ? BY_ONE_CHILD : BRANCHING;
    }
}

/* Moves `root` to the last shared back-pointer that the taker accepts. */
static int hand_out(const fv_history *history, uint32_t *root, fv_path_taker take, void *taker) {
    for (uint32_t i = 1; history->scratch[*root] == BY_ONE_CHILD; i++) {
        if (history->scratch[i] == UNREACHED) continue;
        if (!take(taker, history->backpointers + i)) return 0;
        *root = i;
    }
    return 1;
}

/* Leaves each kept back-pointer's new number in scratch. Order is kept, and so are tie-breaks. */
static void close_gaps(fv_history *history, uint32_t root) {
    uint32_t count = history->count;
    fv_history_reset(history, history->backpointers + root);
    history->scratch[root] = 0;
    for (uint32_t i = root + 1; i < count; i++) {
        if (history->scratch[i] == UNREACHED) continue;
        fv_backpointer backpointer = history->backpointers[i];
        backpointer.previous = history->scratch[backpointer.previous];
        history->scratch[i] = (uint16_t)history->count;
        history->backpointers[history->count++] = backpointer;
    }
}

int fv_history_settle(fv_history *history, fv_token *tokens, uint32_t count, fv_path_taker take,
                      void *taker) {
    uint32_t root = 0;
    mark_reached(history, tokens, count);
    int taken = hand_out(history, &root, take, taker);
    close_gaps(history, root);
    for (uint32_t i = 0; i < count; i++)
        if (fv_token_alive(tokens[i]))
            tokens[i] =
                fv_token_of(fv_token_cost(tokens[i]), history->scratch[fv_token_tag(tokens[i])]);
    return taken;
}

void fv_history_replay(const fv_history *history, uint16_t last, fv_path_taker take, void *taker) {
    uint32_t depth = 0;
    for (uint16_t i = last; i != 0; i = history->backpointers[i].previous)
        history->scratch[depth++] = i;
    while (depth > 0 && take(taker, history->backpointers + history->scratch[depth - 1])) depth--;
}
