"""What the generators that fill in templates share."""

import re


def choices(text):
    """The parts of a text between semicolons or lines."""
    return [choice.strip() for choice in re.split(r"[;\n]", text)]


def indented(lines):
    return [f"    {line}" for line in lines]


class StatementWriter:
    """Writes blocks from templates, in which `<x>` stands for a random expression of the sort x.

    A subclass gives the templates for a sort, and writes the statements that hold others.
    """

    def __init__(self, rng, statements=()):
        self.rng, self.statements = rng, statements

    def filled(self, template, depth=2):
        def expression(match):
            templates, left = self.expressions(match[1], depth)
            return self.filled(self.rng.choice(templates), left)

        return re.sub(r"<(\w+)>", expression, template)

    def statement(self, depth):
        if not depth or self.rng.random() < 0.6:
            return [self.filled(self.rng.choice(self.statements))]
        return self.compound(depth - 1)

    def block(self, depth, most):
        count = self.rng.randint(1, most)
        return indented(line for _ in range(count) for line in self.statement(depth))


class Forms:
    """Gives a random form of a sort, with each `{sort}` in it filled in.

    Forms are parted by `|`, and the first `leaves` of each sort have no holes.
    """

    def __init__(self, table, leaves, rng, depth):
        self.table, self.leaves, self.rng, self.depth = table, leaves, rng, depth

    def __getitem__(self, sort):
        forms = self.table[sort].split("|")
        form = self.rng.choice(forms if self.depth else forms[: self.leaves])
        return form.strip().format_map(Forms(self.table, self.leaves, self.rng, self.depth - 1))
