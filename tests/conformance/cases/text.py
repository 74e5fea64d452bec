"""Ordinary programs with strings, bytes and buffers, and with None where text may be missing."""

import string
import struct
from array import array
from collections import Counter


def parse_settings(text):
    settings, section = {}, None
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].strip()
        if not line:
            continue
        if line[0] == "[" and line[-1] == "]":
            section = line[1:-1].lower()
        elif "=" in line:
            key, value = line.split("=", 1)
            name = key.rstrip() if section is None else f"{section}.{key.rstrip()}"
            settings[name] = value.lstrip() or None
        else:
            raise ValueError(f"line {number}: cannot read {line!r}")
    return settings


def first_unique(text):
    counts = Counter(c for c in text.casefold() if c in string.ascii_lowercase or not c.isascii())
    return next((c for c in text if counts[c.lower()] == 1), None)


def unmatched_bracket(source):
    closers, stack, quote = {"(": ")", "[": "]", "{": "}"}, [], None
    for position, c in enumerate(source):
        if quote:
            quote = None if c == quote else quote
        elif c in "'\"":
            quote = c
        elif c in closers:
            stack.append((closers[c], position))
        elif c in ")]}" and (not stack or stack.pop()[0] != c):
            return position
    return stack[-1][1] if stack else None


def wrapped(text, width):
    lines, line = [], None
    for word in text.split():
        if line is None:
            line = word
        elif len(line) + 1 + len(word) <= width:
            line += " " + word
        else:
            lines.append(line.ljust(width, "."))
            line = word
    if line is not None:
        lines.append(line)
    return "\n".join(f"{i:>2}|{each}" for i, each in enumerate(lines))


def _number_or_none(field):
    try:
        return float(field.replace("_", ""))
    except ValueError:
        return None


def column_means(table):
    header, *rows = [line.split(";") for line in table.strip().split("\n")]
    report = []
    for column, name in enumerate(header):
        numbers = [x for row in rows if (x := _number_or_none(row[column])) is not None]
        mean = sum(numbers) / len(numbers) if numbers else None
        report.append(f"{name.title():<6}" + ("n/a" if mean is None else f"{mean:8.2f}"))
    return report


def roman_round_trip(number):
    symbols = ("M", 1000), ("CM", 900), ("D", 500), ("C", 100), ("XL", 40), ("X", 10), ("I", 1)
    text = ""
    for symbol, value in symbols:
        count, number = divmod(number, value)
        text += symbol * count
    total, rest = 0, text
    while rest:
        for symbol, value in symbols:
            if rest.startswith(symbol):
                total, rest = total + value, rest[len(symbol) :]
                break
    return text, total, text[::-1], "%s=%d" % (text, total)  # noqa: UP031


def common_prefix(words):
    prefix = None
    for word in words:
        if prefix is None:
            prefix = word
        while not word.startswith(prefix):
            prefix = prefix[:-1]
    return prefix


def percent_decoded(url):
    data, out, i = url.encode(), bytearray(), 0
    while i < len(data):
        if data[i] == ord("%"):
            out.append(int(data[i + 1 : i + 3], 16))
            i += 3
        else:
            out += b" " if data[i : i + 1] == b"+" else data[i : i + 1]
            i += 1
    return out.decode("utf-8", errors="replace"), bytes(out).hex(), out.find(b"/")


def read_frames(stream):
    view, frames = memoryview(stream), []
    while len(view) >= 3:
        kind, size = view[0], int.from_bytes(view[1:3], "big")
        body, view = view[3 : 3 + size], view[3 + size :]
        checksum = 0
        for byte in body:
            checksum = (checksum * 31 + byte) & 0xFFFF
        frames.append((chr(kind), body.tobytes(), checksum.to_bytes(2, "little")))
    return frames, struct.pack("<H", len(frames))


def amplified(samples, gain):
    levels, clipped_at = array("d", [0.0]) * len(samples), None
    for i, sample in enumerate(samples):
        try:
            samples[i] = sample * gain
        except OverflowError:
            clipped_at = i if clipped_at is None else clipped_at
        levels[i] = samples[i] / 32768
    levels.append(max(levels, default=0.0))
    return levels.tolist(), clipped_at, samples.itemsize, samples.typecode, samples.tobytes()


def evaluate(expression):
    total, number, sign = 0, None, "+"
    for c in expression + "+":
        match c:
            case "+" | "-":
                total += number if sign == "+" else -number
                number, sign = None, c
            case " ":
                pass
            case _:
                number = (number or 0) * 10 + int(c)
    return str(total).zfill(4), f"{total:#x}", bin(total).count("1")


SAME = {
    parse_settings: [("a = 1\n[Straße]\nb= é # c\n\nc =\n",), ("[x]\noops",)],
    first_unique: [("Swiss cheese",), ("aabb",), ("ééΩ",)],
    unmatched_bracket: [("f(a[1], ')')",), ("(]",), ("{😀(",)],
    wrapped: [("the naïve 狐 jumps over the lazy dog", 12), ("", 5)],
    column_means: [("name;size;mass\nx;1_000;\ny;2.5;nan?\n",), ("a;b\n1\n",)],
    roman_round_trip: [(1943,), (0,)],
    common_prefix: [(["înterval", "înternal", "înto"],), (["a", "b"],), ([],)],
    percent_decoded: [("a+b%2F%C3%A9%FF",), ("%zz",)],
    read_frames: [(b"A\0\2hiB\0\0C\0\5abc",), (bytearray(b"Z\0\1!"),)],
    amplified: [lambda: (array("h", [100, -20000, 30000]), 2), lambda: (array("b"), 2)],
    evaluate: [("12 + 30 - ٥",), ("1 + + 2",), ("1 * 2",)],
}
OVERFLOWS = {}
REFUSED = {}
