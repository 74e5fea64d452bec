"""Random loops that call NumPy's functions on rows, windows, masks and 3-vectors.

The items are small multiples of a half, so most results are exact in any order of adding. Those
that round go straight to the table `out`, which is compared with a tolerance.
"""

import re

from tests.fuzz.values import ArraySpec

DTYPES = ["float64"] * 4 + ["int64", "int64", "float32", "int32"]
LAYOUTS = ["plain"] * 8 + ["reversed", "strided", "fortran", "read-only", "unaligned"]

# Each capital letter stands for an expression of that sort. `V` is a vector of any length, `T` one
# of three items, `K` a mask and `P` positions for such a one, `M` a 3 by 3 matrix, `S` a number and
# `N` a small int.
LEAVES = {
    "V": "g[i % len(g)]; a[i : i + 4]; b[max(i - 3, 0) : i + 1]; a[::-2]; g[:, i]; b",
    "T": "a[i : i + 3]; b[:3]; g[i % len(g), -3:]; g[:, i]; np.array((a[i], b[0], 2))",
    "K": "(a[i : i + 3] > 2); (b[:3] != g[:, 0])",
    "P": "np.array((2, i % 3, -1)); np.arange(3)[::-1]",
    "M": "g[:, i : i + 3]; g[:, :3].T; a[:9].reshape(3, 3)",
    "S": "a[i]; b[-1]; 2; 1.5",
    "N": "i; 1; 2; (i % 3); (i - 2)",
}
FORMS = {
    "V": """T; T[K]; np.sort(V); np.diff(V); np.cumsum(V); np.unique(V); np.concatenate((V, T));
        np.append(V, S); np.hstack((S, V)); np.roll(V, N); np.repeat(T, 2); np.tile(T, 2);
        M.ravel(); M.flatten(); np.ediff1d(M); np.insert(V, 1, 2); np.setdiff1d(V, T);
        M.reshape(-1); np.flip(V); np.nonzero(V > 2)[0]; np.flatnonzero(M > 3);
        np.argsort(V); np.convolve(V, T); np.correlate(V, T, "same"); np.delete(V, N);
        np.bincount(abs(P)); np.arange(N, 6); np.linspace(0, 2, 5); np.searchsorted(np.sort(V), T);
        np.clip(V, 1, 4); np.histogram(V, 4)[0]; np.argwhere(M > 2)[:, 1]; M[M > S]; (V * 2 - S);
        np.digitize(V, (1, 2.5, 6)); np.union1d(V, T); np.round(V / 4, 0); np.kron(T, T)""",
    "T": """np.cross(T, T); (M @ T); np.dot(T, M); (T - T); (T * T); np.where(K, T, S); T[P];
        M.sum(axis=0); M.max(1); M.argmin(axis=1); np.median(M, axis=0); np.diag(M); M[N];
        np.sort(T); np.roll(T, N); M[P, P]; np.polyval((1, -2), T); np.ptp(M, axis=0)""",
    "K": "(T > S); (T == T); np.isclose(T, T); np.isin(T, V); (M > S).any(axis=0); (~K); (K & K)",
    "P": "np.argsort(T); np.argsort(T, kind='stable'); M.argmax(axis=0); np.roll(P, 1)",
    "M": """np.outer(T, T); (M @ M); M.T; np.stack((T, T, T), axis=1); np.vstack((M[:2], T));
        np.column_stack((T, M[:, 1:])); np.array((T, T, T)); (T[:, None] - T); np.diag(T); M[P];
        np.eye(3); np.tril(M); np.triu(M, N); np.sort(M, axis=0); np.rot90(M); np.cumsum(M, 1);
        np.where(M > S, M, T); M.reshape(9).reshape(3, 3); np.linalg.matrix_power(M, 2)""",
    "S": """np.dot(T, T); V.sum(); V.max(); np.argmin(V); np.median(V); T[K].sum(); np.trace(M);
        np.count_nonzero(V > S); M.flat[N]; np.searchsorted(np.sort(V), S); np.trapezoid(V);
        np.percentile(V, 25); np.nansum(V); np.polyval(T, S); int(np.all(K)); len(np.unique(V));
        int(np.array_equal(T, T)); int(np.allclose(T, S))""",
}
ROUNDED = """V.mean(); np.std(V); np.var(T); np.nanmean(V); np.linalg.norm(V - S);
    np.linalg.det(np.sign(M) + 4 * np.eye(3)); np.linalg.inv(np.sign(M) + 4 * np.eye(3))[N, 0];
    np.linalg.solve(np.sign(M) + 4 * np.eye(3), np.sign(T))[1]; np.interp(S, (0, 3, 5), T);
    np.average(T, weights=abs(T) + 1); np.quantile(V, 0.3); M.mean(axis=0)[1]"""
STORES = """g[:, i] = np.sign(T); a[i : i + 3][K] = 1; b[P] = np.sign(T); a[i : i + 4].sort();
    g[:, i].sort(); np.fill_diagonal(g, i); g.flat[N] += 1; g.ravel()[N] = 3; b[i] = np.sign(S);
    a[:9].reshape(3, 3)[P] = np.sign(M); g[g > S] -= 1"""

HEADER = """
def digest(v):
    total = float(v.itemsize)
    for k, item in enumerate(v.flat):
        total += (k + 1) * float(item)
    return total


def main(a, b, g):
    out = np.zeros((4, 3), np.float32)
    for i in range(4):
"""


def random_library_calls(rng):
    """The source of a function `main`, and the specs of its arguments."""

    def written(forms, depth):
        form = " ".join(rng.choice(forms.split(";")).split())
        return re.sub(r"(?<![.\w])[VTKPMSN]\b", lambda sort: of_sort(sort[0], depth), form)

    def of_sort(sort, depth):
        is_leaf = depth == 0 or sort not in FORMS or rng.random() < 0.4
        return written(LEAVES[sort], 0) if is_leaf else written(FORMS[sort], depth - 1)

    lines = []
    for column in range(rng.choice([1, 1, 2])):
        sort = rng.choice("VVVTKMMSR")
        value = written(ROUNDED, 1) if sort == "R" else written(FORMS[sort], rng.choice([0, 1, 1]))
        lines.append(f"x{column} = {value}")
        if rng.random() < 0.4:  # it shows whether the value is a view, or was computed too late
            lines.append(written(STORES, rng.choice([0, 0, 1])))
        digest = "100 + float" if sort in "SR" else "digest"
        lines.append(f"out[i, {column}] = {digest}(x{column})")
    first = rng.choice(DTYPES)
    second = rng.choice([first, first, rng.choice(DTYPES)])
    specs = (
        ArraySpec(first, 1, rng.choice(LAYOUTS), None),
        ArraySpec(
            second, 1, rng.choice(LAYOUTS), rng.choice([None, 0]) if second == first else None
        ),
        ArraySpec(first, 2, rng.choice(LAYOUTS), rng.choice([None, None, 0])),
    )
    body = "".join(f"        {line}\n" for line in lines)
    return f"{HEADER}{body}    return out\n", tuple(s._replace(is_exact=True) for s in specs)
