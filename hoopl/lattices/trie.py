"""The storage of a large `Map`: a hash trie of fixed depth whose versions share structure.

Ten bits of a key's hash pick one of 32 branches, then one of its 32 leaves. A leaf is a
dict. Nothing is changed once built, so a part that two versions share can be skipped.
"""

from collections.abc import Iterable, Iterator
from itertools import count
from operator import itemgetter
from typing import Any

Entry = tuple[int, Any]
"""A value after its key's age. Sorting by age keeps hashes out of the order of iteration."""

Leaf = dict[Any, Entry]
Trie = list[list[Leaf]]

_BITS = 5
_WIDTH = 1 << _BITS
_MASK = _WIDTH - 1
_EMPTY_BRANCH: list[Leaf] = [{}] * _WIDTH

next_age = count().__next__


def build(items: Iterable[tuple[object, object]]) -> Trie:
    """The trie of these keys and values."""
    trie = [_EMPTY_BRANCH] * _WIDTH
    for key, value in items:
        trie = put(trie, key, (next_age(), value))
    return trie


def find(trie: Trie, key: object) -> Entry | None:
    """The key's entry, if it has one."""
    code = hash(key)
    return trie[code & _MASK][code >> _BITS & _MASK].get(key)


def put(trie: Trie, key: object, entry: Entry | None) -> Trie:
    """A version with this entry for the key, or without the key if `entry` is None."""
    code = hash(key)
    upper, lower = code & _MASK, code >> _BITS & _MASK
    trie = trie.copy()
    branch = trie[upper] = trie[upper].copy()
    leaf = branch[lower] = branch[lower].copy()
    if entry is None:
        del leaf[key]
    else:
        leaf[key] = entry
    return trie


def keys(trie: Trie) -> Iterator[Any]:
    """The keys, in no order that a result may depend on."""
    return (key for branch in trie for leaf in branch for key in leaf)


def to_dict(trie: Trie) -> dict[Any, Any]:
    """The contents, oldest key first."""
    rows = [
        (age, key, value)
        for branch in trie
        for leaf in branch
        for key, (age, value) in leaf.items()
    ]
    rows.sort(key=itemgetter(0))
    return {key: value for _, key, value in rows}


def differences(one: Trie, other: Trie) -> Iterator[tuple[Any, Entry | None, Entry | None]]:
    """Each key for which the two do not share an entry, with its entry in each."""
    for branch, other_branch in zip(one, other, strict=True):
        if branch is other_branch:
            continue
        for leaf, other_leaf in zip(branch, other_branch, strict=True):
            if leaf is other_leaf:
                continue
            for key, entry in leaf.items():
                if (other_entry := other_leaf.get(key)) is not entry:
                    yield key, entry, other_entry
            for key, other_entry in other_leaf.items():
                if key not in leaf:
                    yield key, None, other_entry
