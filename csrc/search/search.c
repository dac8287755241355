#include "search/search.h"

/* For a frame whose scores are not known yet: static graphs probe column 0. */
static const fv_score NO_HEURISTIC[1] = {{0, 0}};

void fv_search_restart(fv_search *search) {
    for (uint32_t row = 0; row < search->rows.count; row++)
        search->graph.arc_rows[search->rows.arcs[row]] = FV_NO_ROW;
    search->rows.count = 0;
    search->best = FV_VALUE(fv_best, 0, 0);
    search->final = FV_DEAD_TOKEN;
    fv_backpointer root = fv_backpointer_at(search, fv_token_of(0, 0), 0);
    fv_history_reset(&search->history, &root);
}

void fv_search_reset(fv_search *search, uint64_t frame) {
    search->cost = search->garbage = 0;
    search->frame = frame;
#ifdef FV_HOSTED
    search->observer = NULL;
#endif
    search->rows.count = 0;
    memset(search->graph.arc_rows, 0xFF, search->static_arcs * sizeof *search->graph.arc_rows);
    memset(search->fork_index, 0, (search->fork_mask + 1) * sizeof *search->fork_index);
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs) fv_expander_reset(&search->cache);
#endif
}

/* ---- Pruning ---- */

/* The widest beam that leaves at most max_hmms, give or take a bin. */
static fv_sum narrowed_beam(const fv_search *search) {
    uint32_t beam = search->params->beam, shift = 0, left = 0, bin = 0;
    uint16_t counts[FV_BEAM_BINS + 1] = {0};
    if (search->rows.count <= search->params->max_hmms) return (fv_sum)beam;
    while (beam >> shift >= FV_BEAM_BINS) shift++;
    for (uint32_t row = 0; row < search->rows.count; row++) {
        uint32_t behind = (uint32_t)(search->rows.keys[row] - search->best.key) >> shift;
        counts[FV_MIN(behind, FV_BEAM_BINS)]++;
    }
    for (; bin < FV_BEAM_BINS && left + counts[bin] <= search->params->max_hmms; bin++)
        left += counts[bin];
    uint32_t share = ((search->params->max_hmms - left) << shift) / FV_MAX(counts[bin], 1u);
    return (fv_sum)FV_MIN(beam, (bin << shift) + share);
}

int fv_search_cramped(const fv_search *search) {
    const fv_history *history = &search->history;
    return history->capacity - history->count < FV_MIN(search->rows.count, history->capacity / 4);
}

/* Kills the worse half of the range of token costs; in the end, all but the best token's path. */
static void kill_worse_half(fv_token *tokens, uint32_t count) {
    fv_token best = FV_DEAD_TOKEN;
    fv_cost worst = 0;
    for (uint32_t i = 0; i < count; i++) {
        best = fv_token_min(best, tokens[i]);
        if (fv_token_alive(tokens[i])) worst = FV_MAX(worst, fv_token_cost(tokens[i]));
    }
    fv_cost half = (fv_cost)((worst - fv_token_cost(best)) / 2);
    fv_token limit = fv_token_add(best, half < 1 ? 0 : half);
    for (uint32_t i = 0; i < count; i++)
        if (fv_token_less(limit, tokens[i])) tokens[i] = FV_DEAD_TOKEN;
}

int fv_search_settle(fv_search *search, fv_path_taker take, void *taker) {
    fv_rows *rows = &search->rows;
    uint32_t tokens = rows->count * rows->lanes;
    while (fv_history_settle(&search->history, rows->tokens, tokens, take, taker)) {
        if (!fv_search_cramped(search)) return 1;
        kill_worse_half(rows->tokens, tokens);
        /* The keys are stale now: let the next pruning pass every row that has a token left. */
        for (uint32_t row = 0; row < rows->count; row++) rows->keys[row] = search->best.key;
    }
    return 0;
}

/* ---- Crossing between HMMs ---- */

/* The list that follows an arc; an empty one if it could not be expanded. */
static inline uint32_t list_after(const fv_arc *arc) {
    return arc->count ? fv_list_of(arc->next, arc->count) : 0;
}

/* Expands what follows the first `count` arcs in `passed`, but for words over `word_limit`. */
static void expand_passed(fv_search *search, uint32_t count, fv_cost word_limit) {
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs) fv_expand(&search->cache, search->passed, count, word_limit);
#else
    (void)search, (void)count, (void)word_limit;
#endif
}

/* The exits in `passed` need a back-pointer, or what follows them is still unexpanded. */
static void leave_with_backpointers(fv_search *search, uint32_t count, fv_cost word_limit) {
    fv_history *history = &search->history;
    expand_passed(search, count, word_limit);
#ifdef FV_HOSTED
    if (search->observer) search->observer->see(search->observer, search, count, word_limit);
#endif
    for (uint32_t i = 0; i < count; i++) {
        fv_token token = search->passed[i].token;
        const fv_arc *arc = search->graph.arcs + search->passed[i].place;
        if (arc->count == 0) continue;
        if (arc->label) {
            if (history->count == history->capacity) continue;
            if (arc->label >> FV_LABEL_WORD_SHIFT && fv_token_cost(token) > word_limit) continue;
            history->backpointers[history->count] = fv_backpointer_at(search, token, arc->label);
            token = fv_token_of(fv_token_cost(token), (uint16_t)history->count++);
        }
        search->forks[search->fork_count++] = FV_VALUE(fv_fork, token, list_after(arc));
    }
}

/* Turns the exits at the front of `forks` into forks to the lists that follow. Most are inside a
 * word, and pass without a branch. */
static void leave_hmms(fv_search *search, uint32_t exits, fv_cost word_limit) {
    const fv_arc *arcs = search->graph.arcs;
    fv_fork *forks = search->forks, *slower = search->passed;
    uint32_t first_backpointer = search->history.count;
    search->fork_count = 0;
    for (uint32_t i = 0; i < exits;) {
        uint32_t end = FV_MIN(exits, i + search->params->batch), count = search->fork_count,
                 slow = 0;
        for (; i < end; i++) {
            fv_fork fork = slower[slow] = forks[i];
            const fv_arc *arc = arcs + fork.place;
            uint32_t plain = (uint32_t)(arc->count != 0) & (arc->label == 0);
            forks[count] = FV_VALUE(fv_fork, fork.token, fv_list_of(arc->next, arc->count));
            count += plain;
            slow += !plain;
        }
        search->fork_count = count;
        leave_with_backpointers(search, slow, word_limit);
    }
    fv_history_rank(&search->history, first_backpointer, search->spellings);
}

/* Queues the list after an empty arc. Tokens that meet there merge, if it is not yet `scanned`. */
static void cross_empty_arc(fv_search *search, fv_fork arrival, uint32_t scanned) {
    if (search->graph.arcs[arrival.place].hmm == FV_FINAL_ARC)
        search->final = fv_token_min(search->final, arrival.token);
    uint32_t list = list_after(search->graph.arcs + arrival.place);
    uint16_t *index = search->fork_index + (list * 0x9E3779B1u >> 16 & search->fork_mask);
    if (*index < search->fork_count && search->forks[*index].place == list) {
        fv_token *rival = &search->forks[*index].token;
        if (!fv_token_less(arrival.token, *rival)) return;
        if (*index >= scanned) {
            *rival = arrival.token;
            return;
        }
    }
    if (search->fork_count == search->params->forks) return;
    *index = (uint16_t)search->fork_count;
    search->forks[search->fork_count++] = FV_VALUE(fv_fork, arrival.token, list);
}

/* Gives tokens to the HMM arcs among `passed`, and moves the empty arcs to its front. Always
 * prepares a new row, and counts it only if it is needed: a branch here would be a coin toss. */
static inline uint32_t enter_hmms(fv_search *search, uint32_t count, uint32_t lanes) {
    const fv_rows rows = search->rows;
    const fv_graph graph = search->graph;
    const fv_state *hmms = search->hmms;
    fv_fork *passed = search->passed;
    uint32_t active = rows.count, capacity = search->params->rows, empty = 0;
    for (uint32_t i = 0; i < count; i++) {
        fv_fork arrival = passed[i];
        uint32_t hmm = graph.arcs[arrival.place].hmm, held_row = graph.arc_rows[arrival.place];
        uint32_t sounds = hmm < FV_EMPTY_ARC;
        uint32_t added = sounds & (held_row == FV_NO_ROW) & (active < capacity);
        passed[empty] = arrival;
        empty += !sounds;
        for (uint32_t lane = 0; lane < lanes; lane++)
            rows.tokens[active * lanes + lane] = FV_DEAD_TOKEN;
        rows.arcs[active] = arrival.place;
        uint32_t row = FV_MIN(held_row, active);
        graph.arc_rows[arrival.place] = (uint16_t)(held_row & (row | (added - 1)));
        rows.tokens[row * lanes] = fv_token_min(rows.tokens[row * lanes], arrival.token);
        active += added;
    }
    for (uint32_t row = rows.count; row < active; row++)
        memcpy(rows.states + row * lanes, hmms + graph.arcs[rows.arcs[row]].hmm * lanes,
               lanes * sizeof *hmms);
    search->rows.count = active;
    return empty;
}

/* Scans the forks in batches, and those that empty arcs add. A filling table narrows the beam. */
static void follow_forks(fv_search *search, const fv_score *scores, fv_sum limit, fv_sum beam) {
    const fv_search_params *params = search->params;
    for (uint32_t scanned = 0; scanned < search->fork_count;) {
        uint32_t end = scanned, arcs = 0;
        while (end < search->fork_count &&
               (arcs += fv_list_count(search->forks[end].place)) <= params->batch)
            end++;
        uint32_t count =
            search->kernels->scan(search->forks + scanned, end - scanned, search->graph.tests,
                                  scores, fv_limit_of(limit), search->passed);
        count = params->lanes == FV_PLAIN_LANES ? enter_hmms(search, count, FV_PLAIN_LANES)
                                                : enter_hmms(search, count, params->lanes);
        scanned = end;
        expand_passed(search, count, FV_NO_COST);
        for (uint32_t i = 0; i < count; i++) cross_empty_arc(search, search->passed[i], scanned);
        if (search->rows.count > params->rows - (params->rows - params->max_hmms) / 4) {
            limit -= beam / FV_CROWDED_NARROWING;
            beam -= beam / FV_CROWDED_NARROWING;
        }
    }
}

static uint32_t start_list(fv_search *search) {
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs) {
        fv_cost charged = 0;
        uint32_t list = fv_expand_start(&search->cache, &charged);
        search->cost += charged;
        return list;
    }
#endif
    return search->params->start;
}

static void make_room_for_arcs(fv_search *search) {
#ifndef FV_OMIT_NGRAM
    fv_rows *rows = &search->rows;
    if (search->static_arcs || !fv_expander_make_room(&search->cache, rows->arcs, rows->count))
        return;
    for (uint32_t row = 0; row < rows->count; row++)
        if (rows->arcs[row] == 0) rows->keys[row] = FV_NO_COST;
#else
    (void)search;
#endif
}

void fv_search_enter(fv_search *search, const fv_ahead *ahead) {
    const fv_ahead blind = {NO_HEURISTIC, 0, 0};
    if (!ahead) ahead = &blind;
    make_room_for_arcs(search);
    fv_sum beam = narrowed_beam(search),
           word_beam = FV_MIN(beam, (fv_sum)search->params->word_beam);
    fv_sum best = (fv_sum)search->best.key + ahead->least, best_exit = best - ahead->least_first;
    uint32_t exits =
        search->kernels->keep(&search->rows, fv_limit_of(search->best.key + beam),
                              fv_limit_of(best_exit + beam), search->graph.arc_rows, search->forks);
    leave_hmms(search, exits, fv_limit_of(best_exit + word_beam));
    search->final = FV_DEAD_TOKEN;
    if (search->rows.count == 0) { /* the first frame, or every path has died */
        search->best = FV_VALUE(fv_best, 0, 0);
        search->forks[search->fork_count++] =
            FV_VALUE(fv_fork, fv_token_of(0, 0), start_list(search));
        best = ahead->scores[search->params->final_probe].heuristic;
    }
    follow_forks(search, ahead->scores, best + beam, beam);
}

void fv_search_advance(fv_search *search, const fv_score *scores, fv_cost garbage) {
    /* The most promising token is spared, even where a narrow path score could not hold it. */
    fv_sum highest = FV_MAX(search->best.cost + (fv_sum)search->params->ceiling, search->best.key);
    search->cost += search->best.cost;
    search->garbage += garbage;
    search->frame++;
    search->best =
        search->kernels->advance(&search->rows, scores, search->best.cost, fv_cost_of(highest + 1));
}

fv_token fv_search_leader(const fv_search *search, uint32_t *label) {
    const fv_rows *rows = &search->rows;
    fv_token leader = FV_DEAD_TOKEN;
    *label = 0;
    for (uint32_t row = 0; row < rows->count && !fv_token_alive(leader); row++) {
        if (rows->keys[row] != search->best.key) continue;
        for (uint32_t lane = 1; lane < rows->lanes; lane++)
            leader = fv_token_min(leader, rows->tokens[row * rows->lanes + lane]);
        const fv_arc *arc = search->graph.arcs + rows->arcs[row];
        *label = arc->count ? arc->label : 0; /* it is set when the arc is expanded */
    }
    return fv_token_alive(leader) ? leader : fv_token_of(0, 0);
}

void fv_search_find_end(fv_search *search, fv_score *scores) {
    fv_sum beam = 2 * (fv_sum)search->params->beam, limit = search->best.cost + beam;
    for (uint32_t i = 0; i < search->params->columns; i++) scores[i].heuristic = FV_NO_COST;
    scores[search->params->final_probe].heuristic = 0;
    make_room_for_arcs(search);
    leave_hmms(search,
               search->kernels->keep(&search->rows, FV_NO_COST - 1, fv_limit_of(limit),
                                     search->graph.arc_rows, search->forks),
               fv_limit_of(limit));
    search->final = FV_DEAD_TOKEN;
    follow_forks(search, scores, limit, 0);
}
