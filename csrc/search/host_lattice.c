#include "search/lattice.h"

#ifdef FV_HOSTED

enum {
    UNREACHED = INT32_MAX,
    MOST_EMPTY_ARCS = 16,      /* in a row, */
    MOST_ARCS_TRIED = 1 << 14, /* and in all: a damaged graph may have circles of them */
    MOST_LINK_COST = 1 << 29
};

static void keep_exits(fv_exit_observer *self, fv_search *search, uint32_t count,
                       fv_cost word_limit) {
    fv_exit_log *log = (fv_exit_log *)self;
    for (const fv_fork *fork = search->passed; fork < search->passed + count; fork++) {
        const fv_arc *arc = search->graph.arcs + fork->place;
        if (arc->count == 0 || arc->label == 0) continue;
        if (arc->label >> FV_LABEL_WORD_SHIFT && fv_token_cost(fork->token) > word_limit) continue;
        const fv_backpointer *previous = search->history.backpointers + fv_token_tag(fork->token);
        if (previous->label == 0 && previous->frame != log->start) /* another utterance */
            log->count = 1, log->start = previous->frame;
        if (log->count++ >= log->capacity) continue;
        fv_exit exit = FV_ZEROS;
#ifndef FV_OMIT_NGRAM
        if (!search->static_arcs) exit.ngram = fv_exit_of(&search->cache, fork->place);
#endif
        exit.cost = (int64_t)(search->cost + fv_token_cost(fork->token) - exit.ngram.charged);
        exit.arc = fork->place;
        exit.own = fv_backpointer_at(search, fork->token, arc->label);
        exit.previous = *previous;
        log->exits[log->count - 1] = exit;
    }
}

void fv_exit_log_open(fv_exit_log *log, fv_exit *exits, size_t capacity) {
    log->observer.see = keep_exits;
    log->exits = exits;
    log->capacity = capacity;
    log->count = 1;
    log->start = 0;
}

/* The cheapest way from a static graph's list to an arc, or with none to the graph's end. */
static fv_sum cheapest_way(const fv_graph *graph, uint32_t list, const fv_arc *goal, uint32_t depth,
                           uint32_t *tried) {
    fv_sum least = FV_NO_WAY;
    for (uint32_t i = 0; i < fv_list_count(list) && ++*tried < MOST_ARCS_TRIED; i++) {
        const fv_arc *arc = graph->arcs + fv_list_first(list) + i;
        fv_sum cost = fv_token_cost(graph->tests[arc - graph->arcs]);
        if (goal ? arc != goal : arc->hmm != FV_FINAL_ARC) {
            if (arc->hmm < FV_EMPTY_ARC || depth == MOST_EMPTY_ARCS) continue;
            cost += cheapest_way(graph, fv_list_of(arc->next, arc->count), goal, depth + 1, tried);
        }
        least = FV_MIN(least, cost);
    }
    return least;
}

/* The links that lead to one exit, or to the end. */
typedef struct {
    fv_exit_log *log;
    const fv_search *search;
    fv_link_taker take;
    void *taker;
    int32_t beam, misfit;
    const fv_exit *to;
    uint32_t phone; /* its first, in an n-gram graph */
} linker;

static int32_t language_cost(const linker *l, const fv_exit *from) {
    const fv_search *search = l->search;
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs)
        return (int32_t)fv_ngram_transition(&search->cache.model, &from->ngram,
                                            l->to ? &l->to->ngram : NULL, l->phone);
#endif
    const fv_arc *arcs = search->graph.arcs;
    uint32_t tried = 0, list = from == l->log->exits
                                   ? search->params->start
                                   : fv_list_of(arcs[from->arc].next, arcs[from->arc].count);
    return (int32_t)cheapest_way(&search->graph, list, l->to ? arcs + l->to->arc : NULL, 0, &tried);
}

static fv_exit *first_of_frame(const fv_exit_log *log, uint32_t frame) {
    size_t low = 0, high = log->count;
    uint32_t start = log->start; /* frames are modulo 2^32 */
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (log->exits[middle].own.frame - start < frame - start)
            low = middle + 1;
        else
            high = middle;
    }
    return log->exits + low;
}

/* The exit before `end` that left this back-pointer. Of several, the cheapest to go on from. */
static fv_exit *exit_of(const linker *l, const fv_backpointer *left, const fv_exit *end) {
    fv_exit *found = l->log->exits;
    for (fv_exit *e = first_of_frame(l->log, left->frame); e < end && e->own.frame == left->frame;
         e++)
        if (e->own.label == left->label && e->own.cost == left->cost &&
            (found == l->log->exits ||
             e->cost + language_cost(l, e) < found->cost + language_cost(l, found)))
            found = e;
    return found;
}

static int link_from(const linker *l, fv_exit *from, int64_t cost, int32_t language,
                     int64_t slack) {
    if (slack > l->beam) return 1;
    from->slack = FV_MIN(from->slack, (int32_t)slack);
    cost = FV_MAX(FV_MIN(cost, MOST_LINK_COST), -MOST_LINK_COST);
    return l->take(l->taker, from, l->to, (int32_t)cost, language, (int32_t)slack);
}

/* `cost` and `slack` are those of `l->to`, whose best path came by `previous`. */
static int link_all(linker *l, const fv_backpointer *previous, int64_t cost, int32_t slack,
                    int rivals) {
    const fv_exit *end = l->to ? l->to : l->log->exits + l->log->count;
#ifndef FV_OMIT_NGRAM
    const fv_ngram *model = &l->search->cache.model;
    if (!l->search->static_arcs)
        l->phone = l->to ? fv_first_phone(model, &l->to->ngram) : model->params->silence;
#endif
    fv_exit *best = exit_of(l, previous, end);
    int32_t own = language_cost(l, best);
    if (!link_from(l, best, cost - best->cost, own < FV_NO_WAY ? own : 0, slack)) return 0;
    if (own >= FV_NO_WAY || !rivals) return 1; /* as after every path has died */
    int heard_in_context = l->to && l->to->own.label >> FV_LABEL_WORD_SHIFT;
    for (fv_exit *rival = first_of_frame(l->log, best->own.frame);
         rival < end && rival->own.frame == best->own.frame; rival++) {
        int64_t behind = rival->cost - best->cost - own;
        if (heard_in_context && rival->ngram.phone != best->ngram.phone) behind += l->misfit;
        if (rival == best || slack + behind > l->beam) continue;
        int32_t language = language_cost(l, rival);
        if (language >= FV_NO_WAY) continue;
        behind = FV_MAX(behind + language, 1); /* it did lose, whatever this estimate says */
        if (!link_from(l, rival, cost + behind - rival->cost, language, slack + behind)) return 0;
    }
    return 1;
}

int fv_find_links(fv_exit_log *log, const fv_search *search, const fv_outcome *outcome,
                  int32_t beam, int32_t misfit, fv_link_taker take, void *taker) {
    linker l = {log, search, take, taker, beam, misfit, NULL, 0};
    fv_exit start = FV_ZEROS;
    if (log->count > log->capacity) return 0;
    start.cost = outcome->opening;
    start.own.frame = log->start;
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs) start.ngram = fv_sentence_start(&search->cache.model);
#endif
    log->exits[0] = start;
    for (size_t i = 0; i < log->count; i++) log->exits[i].slack = UNREACHED;
    if (!link_all(&l, &outcome->last, outcome->closing, 0, outcome->complete)) return 0;
    for (l.to = log->exits + log->count - 1; l.to > log->exits; l.to--)
        if (l.to->slack != UNREACHED && !link_all(&l, &l.to->previous, l.to->cost, l.to->slack, 1))
            return 0;
    return 1;
}

#endif
