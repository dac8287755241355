"""A back-off model as plain dictionaries, read and scored apart from the package's own code."""

import math


class BackoffModel:
    def __init__(self, table):
        """`table` maps each n-gram to its probability and its back-off weight."""
        self.table, self.order = table, max(map(len, table))
        self.words = [gram[0] for gram in table if len(gram) == 1 and gram != ("<s>",)]

    @classmethod
    def from_arpa(cls, text):
        rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
        return cls(
            {tuple(r[1].split(" ")): (10 ** float(r[0]), 10 ** float([*r, 0][2])) for r in rows}
        )

    @classmethod
    def from_model(cls, model):
        return cls(
            {
                tuple(model.vocabulary[word] for word in words): (math.exp(-cost), math.exp(-back))
                for order in model.orders
                for words, cost, back in zip(order.words, order.cost, order.backoff, strict=True)
            }
        )

    def probability(self, history, word):
        history = tuple(history)[max(0, len(history) - self.order + 1) :]
        if (*history, word) in self.table:
            return self.table[*history, word][0]
        return (
            self.table.get(history, (0, 1))[1] * self.probability(history[1:], word)
            if history
            else 0
        )

    def totals(self):
        """Of the probabilities after each history."""
        histories = [(), *(g for g in self.table if len(g) < self.order and g[-1] != "</s>")]
        return [
            sum(self.probability(history, word) for word in self.words) for history in histories
        ]

    def perplexity(self, sentences):
        marked = [["<s>", *sentence.split(), "</s>"] for sentence in sentences]
        logs = [math.log(self.probability(s[:n], s[n])) for s in marked for n in range(1, len(s))]
        return math.exp(-sum(logs) / len(logs))
