"""Random programs over containers that alias one another, nest, are passed on and raise.

Most of the containers never meet the arguments, and so can be unboxed. A set is only ever looked
at in sorted order.
"""

import random

import hooplc
from tests.fuzz.grammars import StatementWriter, choices
from tests.typeinfer.snippets import define

PRELUDE = """
import bisect, heapq, operator
from collections import Counter, defaultdict, deque
def push(items, item):
    for _ in range(1):
        items.append(item)
    return items
def pick(first, second, n):
    while n > 2:
        n -= 2
    return first if n > 1 else second
def drain(rows, n):
    if n > 0 and rows:
        rows.pop()
        drain(rows, n - 2)
    return len(rows)
"""
START = """
xs, ys, rows, pairs, words = [n, 1], [2, 0, 1], [[n], [1, 2]], [(n, 0.5)], [str(n)]
table, groups, names, grid = {1: n}, defaultdict(list), {"a": 1}, {(0, 1): [n]}
seen, other, queue, tally, holes = {n}, {1, 2}, deque([n, 3]), Counter([1]), [None, n]
ring, states = deque(xs, maxlen=3), {tuple(xs): 0}
groups[0].append(n)
steps = 0
def remember(item):
    ys.append(item)
    return len(ys)
"""
END = """
return (n, xs, rows, pairs, words, table, groups, names, grid, sorted(seen), sorted(other), queue,
    tally, holes, ys, ring, states, xs is ys)
"""

LEAVES = {
    "n": "n;0;1;2;-1;3",
    "key": "0;1;n % 3;len(xs)",
    "list": "xs;ys",
    "set": "seen;other",
    "tuple": "tuple(xs);tuple(ys)",
    "word": "'a';str(n)",
    "pair": "(n, 1.5);(0, -0.0);(1, n / 2)",
}
EXPRESSIONS = {
    "n": """len(<list>);sum(<list>);<list>[<n>];table.get(<key>, <n>);(<n> + <n>) % 7;table[<key>]
        int(<n> in <list>);int(<n> not in <set>);int(<key> in table);max(<list>, default=0)
        min(<list>);max(<set>);<list>.count(<n>);<list>.index(<n>);<list>.pop();<list>.pop(<n>)
        queue.popleft();queue.pop();queue[<n>];tally[<key>];len(<set>);names[<word>];remember(<n>)
        names.get(<word>, 5);table.pop(<key>);table.pop(<key>, <n>);table.setdefault(<key>, <n>)
        int(<list> == <list>);int(<set> <= <set>);int(<set> > <set>);int(<set>.isdisjoint(<set>))
        heapq.heappop(<list>);heapq.heappushpop(<list>, <n>);heapq.heapreplace(<list>, <n>)
        bisect.bisect_left(<list>, <n>);bisect.bisect(<list>, <n>);<pair>[0];len(str(rows))
        drain(rows, <n>);table.popitem()[1];int(any(<list>));int(all(<list>));(holes[<n>] or 0)
        sum(table.values());len(tuple(<list>));int(<word> in words);int(<pair> in pairs)
        next(iter(table));next(reversed(table));states[<tuple>];<tuple>[<n>];int(<list> in rows)
        bisect.bisect(<list>, <n>, <n>, <n>);max(table, key=table.get);int(<tuple> == <tuple>)
        int(np.array(<list>).sum());len(dict(zip(<list>, queue)));ring[<n>];rows.index(<list>)
        int(table == {1: <n>});int(np.arange(4)[<list>[:2]].sum())""",
    "list": """rows[<n>];<list>[<n>:];<list>[::<n>];<list>[<n>:<n>];[<n>];[<n>, <n>];sorted(<set>)
        (<list> + <list>)[:6];push(<list>, <n>);pick(<list>, <list>, n);(<list> * 2)[:5]
        [v + 1 for v in <list> if v != n];groups[<key>];grid.setdefault((<key>, 1), <list>)
        grid[<key>, 1];grid.get((<key>, 1), <list>);(<list> if n % 2 else <list>);list(queue)
        list(table.values());(<list>, <list>)[n % 2];sorted(<list>, reverse=n > 1);rows.pop()
        ([<n>] * (<n> % 3));<list>.copy();list(range(<n> % 9));list(tally);grid.pop((<key>, 1))
        sorted(<list>, key=lambda v: v % 3);min(rows);list(<tuple>);[1, *<list>];list(ring)
        list(reversed(<list>));sorted(rows, key=len, reverse=True)[0]""",
    "set": """set(<list>);(<set> | <set>);(<set> & <set>);(<set> - <set>);(<set> ^ <set>)
        {<n>, <n>};<set>.copy();{v % 4 for v in <list>};set(table)""",
    "tuple": "(<tuple> + (<n>,));<tuple>[<n>:];max(states);tuple(<list>)",
    "word": "words[<n>];words.pop();(<word> + 'x')[-3:];min(words);max(names);''.join(words)[:3]",
    "pair": "pairs[<n>];heapq.heappop(pairs);max(pairs);(<n>, <n> / 2)",
}
STATEMENTS = """xs = <list>;n = <n> % 11;<list>.append(<n>);rows.append(<list>);rows[<n>] = <list>
    <list>[<n>] = <n>;xs[<n>:<n>] = <list>[:3];xs[::<n>] = <list>[:2];del <list>[<n>];del rows[<n>]
    del xs[<n>:<n>];xs += <list>[:2];<list>.extend(<list>[:2]);<list>.reverse();<list>.sort()
    <list>.insert(<n>, <n>);<list>.remove(<n>);<list>.clear();rows.insert(<n>, <list>);rows.clear()
    rows[:1] = [<list>, <list>];rows = rows[::-1];rows.extend(rows[:2]);n, _ = <list>
    table[<key>] = <n>;del table[<key>];table.update({<key>: <n>});table = dict(table);table.clear()
    groups[<key>].append(<n>);grid[<key>, 1] = <list>;del grid[<key>, 1];grid.clear()
    names[<word>] = <n>;del names[<word>];words.append(<word>);words.sort();words[<n>] = <word>
    seen.add(<n>);seen.discard(<n>);seen.remove(<n>);other = <set>;seen |= <set>;seen -= <set>
    seen &= <set>;other.update(<list>);queue.append(<n>);queue.appendleft(<n>);queue.rotate(<n>)
    queue.extend(<list>[:3]);queue.clear();tally[<key>] += 1;tally.update(<list>);del tally[<key>]
    heapq.heappush(pairs, <pair>);pairs.sort();heapq.heapify(<list>);bisect.insort(<list>, <n>)
    holes.append(None);holes[<n>] = <n>;pairs = sorted((k, v / 2) for k, v in table.items())
    for v in range(20): table[v * n] = v;for v in range(20): table.pop(v, 0)
    ring.append(<n>);ring.appendleft(<n>);ring.extend(<list>);ring.insert(<n>, <n>);rows.sort()
    ring.extend(ring);ring = ring.copy();states[<tuple>] = <n>;del states[<tuple>]
    seen.difference_update(<list>);<list>.sort(key=lambda v: -v % 3);pairs.sort(key=lambda p: p[1])
    rows.sort(key=lambda row: row[0]);words.sort(key=len, reverse=True);rows.remove(<list>)
    xs *= <n> % 3;n, *xs = <list>;xs = ys + [<n>];pairs.sort(key=operator.itemgetter(1, 0))"""
ESCAPES = "given.append(<n>);xs = given;rows.append(given);counts[<key>] = <n>;table = counts"
LOOPS = """n in <list>;n in reversed(<list>);n in table;n in reversed(table);n in queue
    n in reversed(queue);n, ys[0] in table.items();xs in rows;xs in groups.values();n in tally
    n in range(3);n, _ in zip(<list>, queue);n, xs in enumerate(rows)"""
CAUGHT = "IndexError", "KeyError", "(LookupError, ValueError)", "Exception"


class _Writer(StatementWriter):
    def expressions(self, sort, depth):
        is_leaf = not depth or self.rng.random() < 0.5 or sort not in EXPRESSIONS
        return choices((LEAVES if is_leaf else EXPRESSIONS)[sort]), depth - 1

    def compound(self, depth):
        rng, body = self.rng, self.block(depth, 3)
        if rng.random() < 0.3:
            return [self.filled("if <n> > 1:"), *body]
        if rng.random() < 0.5:
            ending = rng.choice([f"except {rng.choice(CAUGHT)}:", "finally:"])
            return ["try:", *body, ending, *self.block(depth, 2)]
        bound = "    steps += 1", "    if steps > 9: break"  # the body may lengthen a list
        return [self.filled(f"for {rng.choice(choices(LOOPS))}:"), *bound, *body]

    def guarded(self):
        """A statement whose error is noted, so that the program goes on."""
        handler = "except Exception as error:", "    errors.append(repr(error))"
        return ["try:", *self.block(2, 1), *handler]


def random_container_program(rng):
    """The source of a module whose last function takes a list of ints, a dict and an int."""
    writer = _Writer(rng, choices(STATEMENTS) + rng.choice([[], [], choices(ESCAPES)]))
    statements = [line for _ in range(rng.randint(2, 7)) for line in writer.guarded()]
    lines = [*START.splitlines(), *statements, *END.splitlines()]
    body = "".join(f"    {line}\n" for line in lines)
    return f"{PRELUDE}def main(given, counts, errors, n):{body}"


def _outcome(function, n):
    """As text, which has the order of dicts, and with the lists that are one list."""
    arguments = [3, 1, 2], {0: 4}, ["errors"], n
    result = function(*arguments)
    lists = [arguments[0], result[1], *result[2], *result[6].values(), *result[8].values()]
    return repr((result, arguments)), [list(map(id, lists)).index(id(each)) for each in lists]


def check_containers(source, **options):
    """Compare with CPython. Gives the number of calls, and the rules that fired."""
    function = define(source)
    compiled = hooplc.jit(function, **options)
    for n in range(4):
        got, want = _outcome(compiled, n), _outcome(function, n)
        assert got == want, f"n = {n}, {options}\n got {got}\nwant {want}\n{source}"
    return 4, {each.rule for each in compiled.compile_for([0], {0: 0}, [""], 0).rewrites}


def check_container_seed(seed):
    """One program, natively. Some run interpreted, without the GIL, or on part of the fuel."""
    rng = random.Random(seed)
    source, fuel = random_container_program(rng), rng.randrange(1500)
    ways = [{"backend": "interpreter"}, {"nogil": True}, {"fuel": fuel}, *[{}] * 5]
    return check_containers(source, verify=True, **rng.choice(ways))
