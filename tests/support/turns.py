"""A stream whose tasks take turns."""


def in_turns(recognizer, samples, turn_samples):
    """What `feed` returns, and then what `finish` does."""
    stream, names, results = recognizer.stream(), recognizer.tasks, []
    for turn, at in enumerate(range(0, len(samples), turn_samples), 1):
        results += stream.feed(samples[at : at + turn_samples])
        if at + turn_samples <= len(samples):
            stream.select_task(names[turn % len(names)])
    return [*results, stream.finish()]
