"""Finds where to cut long runs of optional parts, such as [a] [b] [c].

Without empty arcs, each word of a run needs an arc to every later one. Cut into blocks, it needs
those to its near neighbours, and one skip to a later block, whose arcs all earlier words share.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from fixvox.compiler.grammar.tuning import RUN_BLOCK

Ending = tuple[int, int]  # a cost, and which of the draft's ends it leads to
Empty = tuple[int, int, tuple[str, ...]]  # cost, target, and the tags of an entity that begins


def junctions(
    empties: Mapping[int, Sequence[Empty]], worded: Container[int], ends: range
) -> dict[int, Ending | None]:
    """The states that start a block, each with its cheapest way to an end by empty arcs.

    Works backwards, and so never comes to a state whose empty arcs lead into a loop of them. The
    search could go round a loop of skips.
    """
    sources, waiting = defaultdict(list), {state: len(own) for state, own in empties.items()}
    for state, own in empties.items():
        for _, target, _ in own:
            sources[target].append(state)
    queue = [state for state in sources if state not in empties]
    depths, endings = dict.fromkeys(queue, 0), {end: (0, n) for n, end in enumerate(ends)}
    found = {}
    for done in queue:
        for state in sources.get(done, ()):
            waiting[state] -= 1
            if waiting[state]:
                continue
            own = empties[state]
            ways = [(cost + endings[t][0], endings[t][1]) for cost, t, _ in own if t in endings]
            if ways:
                endings[state] = min(ways)
            depths[state] = max(depths[t] for _, t, _ in own) + (len(own) > 1 or state in worded)
            if depths[state] == RUN_BLOCK:
                depths[state], found[state] = 0, endings.get(state)
            queue.append(state)
    return found
