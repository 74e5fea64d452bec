"""Plain loops from many fields, in many styles, written with no knowledge of the optimiser.

`KERNELS` has the same form as in `numeric_loops`.
"""

import math
from math import cos, exp, pi, sin, sqrt

import numpy as np

from benchmarks.kernels._inputs import between, counters, normal, octets, uniform, whole

GRAVITY = 9.81
MOD = 10**9 + 7


def lorenz_rk2(traj, dt, sigma, rho, beta):
    """Lorenz attractor by the midpoint method."""
    x, y, z = 1.0, 1.0, 1.0
    for n in range(traj.shape[0]):
        xm = x + dt / 2 * sigma * (y - x)
        ym = y + dt / 2 * (x * (rho - z) - y)
        zm = z + dt / 2 * (x * y - beta * z)
        x += dt * sigma * (ym - xm)
        y += dt * (xm * (rho - zm) - ym)
        z += dt * (xm * ym - beta * zm)
        traj[n, 0] = x
        traj[n, 1] = y
        traj[n, 2] = z


def ising_sweeps(spins, rand, T):
    L = spins.shape[0]
    accepted = 0
    for sweep in range(rand.shape[0]):
        for i in range(L):
            for j in range(L):
                s = spins[i, j]
                nb = (
                    spins[(i + 1) % L, j]
                    + spins[(i - 1) % L, j]
                    + spins[i, (j + 1) % L]
                    + spins[i, (j - 1) % L]
                )
                dE = 2 * s * nb
                if dE <= 0 or rand[sweep, i, j] < math.exp(-dE / T):
                    spins[i, j] = -s
                    accepted += 1
    return accepted


def lj_forces(pos, F, box, rc):
    N = len(pos)
    U = 0.0
    for i in range(N - 1):
        for j in range(i + 1, N):
            dx = pos[i, 0] - pos[j, 0]
            dy = pos[i, 1] - pos[j, 1]
            # minimum image convention
            dx -= box * round(dx / box)
            dy -= box * round(dy / box)
            r2 = dx**2 + dy**2
            if r2 > rc**2:
                continue
            sr6 = (1 / r2) ** 3
            f = 24 * (2 * sr6**2 - sr6) / r2
            F[i, 0] += f * dx
            F[i, 1] += f * dy
            F[j, 0] -= f * dx
            F[j, 1] -= f * dy
            U += 4 * (sr6**2 - sr6)
    return U


def american_put(V, S0, K, r, vol, T):
    """Cox-Ross-Rubinstein binomial tree."""
    N = V.size - 1
    dt = T / N
    u = exp(vol * sqrt(dt))
    d = 1 / u
    p = (exp(r * dt) - d) / (u - d)
    disc = exp(-r * dt)
    for j in range(N + 1):
        V[j] = max(K - S0 * u**j * d ** (N - j), 0.0)
    for i in range(N - 1, -1, -1):
        S = S0 * d**i
        for j in range(i + 1):
            V[j] = max(disc * (p * V[j + 1] + (1 - p) * V[j]), K - S)
            S *= u * u
    return V[0]


def garch_loglik(returns, sigma2, omega, alpha, beta):
    sigma2[0] = omega / (1.0 - alpha - beta)
    ll = 0.0
    for t in range(1, len(returns)):
        sigma2[t] = omega + alpha * returns[t - 1] ** 2 + beta * sigma2[t - 1]
        ll += -0.5 * (math.log(2 * math.pi) + math.log(sigma2[t]) + returns[t] ** 2 / sigma2[t])
    return ll


def nearest_station(lat, lon, st_lat, st_lon, nearest, km):
    R = 6371.0
    for i in range(lat.shape[0]):
        best = math.inf
        best_j = -1
        for j in range(st_lat.shape[0]):
            phi1 = math.radians(lat[i])
            phi2 = math.radians(st_lat[j])
            dlam = math.radians(st_lon[j] - lon[i])
            a = (
                math.sin((phi2 - phi1) / 2) ** 2
                + math.cos(phi1) * math.cos(phi2) * math.sin(dlam / 2) ** 2
            )
            dist = 2 * R * math.asin(math.sqrt(a))
            if dist < best:
                best, best_j = dist, j
        nearest[i] = best_j
        km[i] = best


def solve_kepler(M, ecc, nu, tol):
    for k, mean_anomaly in enumerate(M):
        e = ecc[k]
        E = mean_anomaly if e < 0.8 else pi
        for _ in range(50):
            delta = (E - e * sin(E) - mean_anomaly) / (1 - e * cos(E))
            E -= delta
            if abs(delta) < tol:
                break
        nu[k] = 2 * math.atan2(sqrt(1 + e) * sin(E / 2), sqrt(1 - e) * cos(E / 2))


def thomas(a, b, c, d, x):
    n = len(d)
    for i in range(1, n):
        w = a[i] / b[i - 1]
        b[i] = b[i] - w * c[i - 1]
        d[i] = d[i] - w * d[i - 1]
    x[-1] = d[-1] / b[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (d[i] - c[i] * x[i + 1]) / b[i]


def cholesky(A, L):
    n = len(A)
    for i in range(n):
        for j in range(i + 1):
            s = 0.0
            for k in range(j):
                s += L[i][k] * L[j][k]
            if i == j:
                L[i][j] = (A[i][i] - s) ** 0.5
            else:
                L[i][j] = (A[i][j] - s) / L[j][j]


def convolve_image(image, kernel, result):
    height, width = image.shape
    half = kernel.shape[0] // 2
    for y in range(height):
        for x in range(width):
            acc = 0.0
            for ky in range(-half, half + 1):
                for kx in range(-half, half + 1):
                    yy = y + ky
                    xx = x + kx
                    if 0 <= yy < height and 0 <= xx < width:
                        acc += image[yy, xx] * kernel[ky + half, kx + half]
            result[y, x] = acc


def rgb_to_gray(img, gray, hist):
    h, w, _ = img.shape
    for row in range(h):
        for col in range(w):
            v = int(0.299 * img[row, col, 0] + 0.587 * img[row, col, 1] + 0.114 * img[row, col, 2])
            gray[row, col] = v
            hist[v] += 1


def fir_filter(signal, taps, out):
    ntaps = taps.size
    for n in range(ntaps - 1, signal.size):
        out[n] = 0
        for k in range(ntaps):
            out[n] += taps[k] * signal[n - k]


def fft_radix2(re, im):
    n = re.shape[0]
    j = 0
    for i in range(1, n):
        bit = n >> 1
        while j & bit:
            j ^= bit
            bit >>= 1
        j |= bit
        if i < j:
            re[i], re[j] = re[j], re[i]
            im[i], im[j] = im[j], im[i]
    size = 2
    while size <= n:
        half = size // 2
        step_r = cos(-2 * pi / size)
        step_i = sin(-2 * pi / size)
        for start in range(0, n, size):
            wr, wi = 1.0, 0.0
            for k in range(start, start + half):
                tr = wr * re[k + half] - wi * im[k + half]
                ti = wr * im[k + half] + wi * re[k + half]
                re[k + half] = re[k] - tr
                im[k + half] = im[k] - ti
                re[k] += tr
                im[k] += ti
                wr, wi = wr * step_r - wi * step_i, wr * step_i + wi * step_r
        size *= 2


def kmeans_assign(X, centers, labels):
    n_samples, n_features = X.shape
    inertia = 0.0
    for i in range(n_samples):
        min_dist = np.inf
        for c in range(centers.shape[0]):
            dist = 0.0
            for f in range(n_features):
                dist += (X[i, f] - centers[c, f]) ** 2
            if dist < min_dist:
                min_dist = dist
                labels[i] = c
        inertia += min_dist
    return inertia


def logistic_sgd(X, y, w, lr, epochs):
    bias = 0.0
    for epoch in range(epochs):
        for i in range(X.shape[0]):
            z = bias
            for j in range(X.shape[1]):
                z += w[j] * X[i, j]
            err = 1 / (1 + np.exp(-z)) - y[i]
            for j in range(X.shape[1]):
                w[j] -= lr * err * X[i, j]
            bias -= lr * err
    return bias


def viterbi(obs, log_trans, log_emit, score, back, path):
    T, S = score.shape
    for s in range(S):
        score[0, s] = log_emit[s, obs[0]] - math.log(S)
    for t in range(1, T):
        for s in range(S):
            best = -1e300
            arg = 0
            for prev in range(S):
                cand = score[t - 1, prev] + log_trans[prev, s]
                if cand > best:
                    best = cand
                    arg = prev
            score[t, s] = best + log_emit[s, obs[t]]
            back[t, s] = arg
    state = 0
    for s in range(1, S):
        if score[T - 1, s] > score[T - 1, state]:
            state = s
    t = T - 1
    while t >= 0:
        path[t] = state
        state = back[t, state]
        t -= 1


def count_kmers(seq, k, counts):
    """Bases are coded 0 to 3; 4 is an unknown base."""
    mask = (1 << (2 * k)) - 1
    code = 0
    run = 0
    for base in seq:
        if base > 3:
            run = 0
            continue
        code = ((code << 2) | int(base)) & mask
        run += 1
        if run >= k:
            counts[code] += 1


def izhikevich(v, u, current, spikes, nsteps, dt):
    a = 0.02
    b = 0.2
    c = -65.0
    d = 8.0
    for step in range(nsteps):
        for n in range(len(v)):
            v[n] += dt * (0.04 * v[n] ** 2 + 5 * v[n] + 140 - u[n] + current[n])
            u[n] += dt * a * (b * v[n] - u[n])
            if v[n] >= 30:
                v[n] = c
                u[n] += d
                spikes[n] += 1


def snow_and_runoff(precip, temp, pet, q, ddf, fc, beta, k):
    snow = soil = store = 0.0
    for day in range(len(precip)):
        if temp[day] < 0:
            snow += precip[day]
            water = 0.0
        else:
            melt = min(snow, ddf * temp[day])
            snow -= melt
            water = precip[day] + melt
        recharge = water * (soil / fc) ** beta
        soil += water - recharge
        soil = min(fc, max(0.0, soil - pet[day] * soil / fc))
        store += recharge
        q[day] = k * store
        store -= q[day]
    return snow, soil, store


def shallow_water(h, hu, Fh, Fhu, dx, dt, nt):
    """Dam break with Rusanov fluxes."""
    nx = h.shape[0]
    for it in range(nt):
        for i in range(nx - 1):
            uL = hu[i] / h[i]
            uR = hu[i + 1] / h[i + 1]
            c = max(abs(uL) + sqrt(GRAVITY * h[i]), abs(uR) + sqrt(GRAVITY * h[i + 1]))
            Fh[i] = 0.5 * (hu[i] + hu[i + 1]) - 0.5 * c * (h[i + 1] - h[i])
            Fhu[i] = 0.5 * (
                hu[i] * uL
                + 0.5 * GRAVITY * h[i] ** 2
                + hu[i + 1] * uR
                + 0.5 * GRAVITY * h[i + 1] ** 2
            ) - 0.5 * c * (hu[i + 1] - hu[i])
        for i in range(1, nx - 1):
            h[i] -= dt / dx * (Fh[i] - Fh[i - 1])
            hu[i] -= dt / dx * (Fhu[i] - Fhu[i - 1])


def acoustic_step(p, p_old, p_new, vel, dt, dx):
    nz, ny, nx = p.shape
    for iz in range(1, nz - 1):
        for iy in range(1, ny - 1):
            for ix in range(1, nx - 1):
                lap = (
                    p[iz + 1, iy, ix]
                    + p[iz - 1, iy, ix]
                    + p[iz, iy + 1, ix]
                    + p[iz, iy - 1, ix]
                    + p[iz, iy, ix + 1]
                    + p[iz, iy, ix - 1]
                    - 6.0 * p[iz, iy, ix]
                ) / dx**2
                p_new[iz, iy, ix] = (
                    2.0 * p[iz, iy, ix] - p_old[iz, iy, ix] + (vel[iz, iy, ix] * dt) ** 2 * lap
                )


def deposit_charge(xp, yp, q, rho, dx):
    """Cloud-in-cell weighting on a periodic grid."""
    ng = rho.shape[0]
    for x, y in zip(xp, yp):
        i = int(math.floor(x / dx))
        j = int(math.floor(y / dx))
        fx = x / dx - i
        fy = y / dx - j
        ip = (i + 1) % ng
        jp = (j + 1) % ng
        rho[i, j] += q * (1 - fx) * (1 - fy)
        rho[ip, j] += q * fx * (1 - fy)
        rho[i, jp] += q * (1 - fx) * fy
        rho[ip, jp] += q * fx * fy


def points_in_polygon(points, poly, result):
    nvert = len(poly)
    for p in range(len(points)):
        x = points[p, 0]
        y = points[p, 1]
        inside = False
        j = nvert - 1
        for i in range(nvert):
            xi, yi = poly[i, 0], poly[i, 1]
            xj, yj = poly[j, 0], poly[j, 1]
            if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                inside = not inside
            j = i
        result[p] = inside


def table_lookup(xs, ys, queries, out):
    for i in range(queries.size):
        x = queries[i]
        if x <= xs[0]:
            out[i] = ys[0]
        elif x >= xs[-1]:
            out[i] = ys[-1]
        else:
            lo, hi = 0, len(xs) - 1
            while hi - lo > 1:
                mid = (lo + hi) // 2
                if xs[mid] > x:
                    hi = mid
                else:
                    lo = mid
            out[i] = ys[lo] + (ys[hi] - ys[lo]) * (x - xs[lo]) / (xs[hi] - xs[lo])


def rolling_nanmean(values, window, min_periods, out):
    for end in range(len(values)):
        total = 0.0
        nobs = 0
        for i in range(max(0, end - window + 1), end + 1):
            if not math.isnan(values[i]):
                total += values[i]
                nobs += 1
        out[end] = total / nobs if nobs >= min_periods else 0.0


def knapsack(weights, values, dp):
    W = len(dp) - 1
    for i in range(len(weights)):
        for w in range(W, weights[i] - 1, -1):
            if dp[w - weights[i]] + values[i] > dp[w]:
                dp[w] = dp[w - weights[i]] + values[i]
    return dp[W]


def count_components(edges, parent):
    n = parent.shape[0]
    for v in range(n):
        parent[v] = v
    components = n
    for e in range(edges.shape[0]):
        a = edges[e, 0]
        b = edges[e, 1]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        if a != b:
            parent[max(a, b)] = min(a, b)
            components -= 1
    return components


def sum_of_powers(n, k):
    ans = 0
    for i in range(1, n + 1):
        base = i
        e = k
        res = 1
        while e > 0:
            if e % 2 == 1:
                res = res * base % MOD
            base = base * base % MOD
            e //= 2
        ans = (ans + res) % MOD
    return ans


def neutron_slab(n_particles, thickness, p_absorb, seed):
    """Monte Carlo transport with a Park-Miller generator."""
    m = 2147483647
    transmitted = reflected = 0
    for _ in range(n_particles):
        x = 0.0
        mu = 1.0
        while True:
            seed = (16807 * seed) % m
            x -= mu * math.log(seed / m)
            if x > thickness:
                transmitted += 1
                break
            elif x < 0:
                reflected += 1
                break
            seed = (16807 * seed) % m
            if seed / m < p_absorb:
                break
            seed = (16807 * seed) % m
            mu = 2 * seed / m - 1
    return transmitted / n_particles, reflected / n_particles


def bellman_update(kgrid, V, V_new, policy, alpha, beta):
    """One step of value function iteration for the growth model."""
    diff = 0.0
    for ik in range(len(kgrid)):
        output = kgrid[ik] ** alpha
        vmax = -1e10
        for ikp in range(len(kgrid)):
            c = output - kgrid[ikp]
            if c > 0:
                val = math.log(c) + beta * V[ikp]
                if val > vmax:
                    vmax = val
                    policy[ik] = ikp
        V_new[ik] = vmax
        diff = max(diff, abs(vmax - V[ik]))
    return diff


def _ising(n):
    return 2 * whole(2, n, n) - 1, uniform(10, n, n, seed=2), 2.3


def _fluid(n):
    sites = np.indices((n, n)).reshape(2, -1).T * 1.2
    pos = np.ascontiguousarray(sites + between(0, 0.2, n * n, 2))
    return pos, np.zeros((n * n, 2)), 1.2 * n, 2.5


def _stations(n):
    places = between(35, 60, n), between(-10, 30, n, seed=2)
    stations = between(35, 60, 50, seed=3), between(-10, 30, 50, seed=4)
    return *places, *stations, counters(n), np.zeros(n)


def _orbits(n):
    return between(0, 2 * pi, n), between(0, 0.95, n, seed=2), np.zeros(n), 1e-10


def _tridiagonal(n):
    return np.full(n, -1.0), between(3, 4, n), np.full(n, -1.0), normal(n), np.zeros(n)


def _positive_definite(n):
    a = uniform(n, n)
    return a + a.T + 2 * n * np.eye(n), np.zeros((n, n))


def _blur(n):
    row = np.array([1, 4, 6, 4, 1]) / 16
    return uniform(n, n), np.outer(row, row), np.zeros((n, n))


def _photo(n):
    return octets(n, n, 3), np.zeros((n, n), np.uint8), counters(256)


def _classes(n):
    X = normal(n, 20)
    y = (X[:, 0] - X[:, 1] + normal(n, seed=2) > 0).astype(np.float64)
    return X, y, np.zeros(20), 0.01, 5


def _hmm(n):
    rng = np.random.default_rng(1)
    trans, emit = rng.dirichlet(np.ones(8), 8), rng.dirichlet(np.ones(4), 8)
    return (
        whole(4, n),
        np.log(trans),
        np.log(emit),
        np.zeros((n, 8)),
        counters(n, 8),
        counters(n),
    )


def _genome(n):
    seq = whole(4, n)
    seq[uniform(n, seed=2) < 0.01] = 4
    return seq, 6, np.zeros(4**6, np.int32)


def _neurons(n):
    return np.full(n, -65.0), np.full(n, -13.0), between(2, 15, n), counters(n), 400, 0.25


def _weather(n):
    precip = np.maximum(0.0, 6 * normal(n))
    temp = 6 + 12 * np.sin(2 * pi * np.arange(n) / 365) + 3 * normal(n, seed=2)
    return precip, temp, between(0, 4, n, seed=3), np.zeros(n), 3.0, 200.0, 1.8, 0.05


def _dam(n):
    h = np.where(np.arange(n) < n // 2, 2.0, 1.0)
    return h, np.zeros(n), np.zeros(n - 1), np.zeros(n - 1), 1.0, 0.1, n // 2


def _wavefield(n):
    p, p_old = normal(n, n, n), normal(n, n, n, seed=2)
    return p, p_old, np.zeros((n, n, n)), between(1500, 4000, n, n, n, seed=3), 0.001, 10.0


def _plasma(n):
    return between(0, 32, n), between(0, 32, n, seed=2), 0.01, np.zeros((64, 64)), 0.5


def _polygon(n):
    angle = np.linspace(0, 2 * pi, 40, endpoint=False)
    radius = between(0.5, 1, 40, seed=2)
    poly = np.column_stack((radius * np.cos(angle), radius * np.sin(angle)))
    return between(-1, 1, n, 2), poly, np.zeros(n, np.bool_)


def _table(n):
    xs = np.geomspace(1, 100, 500)
    return xs, np.log(xs), between(0, 105, n), np.zeros(n)


def _gappy(n):
    values = normal(n)
    values[uniform(n, seed=2) < 0.05] = np.nan
    return values, 30, 5, np.zeros(n)


def _items(n):
    return 1 + whole(49, n), 1 + whole(99, n, seed=2), counters(10 * n + 1)


def _capital(n):
    kgrid = np.linspace(0.05, 0.8, n)
    return kgrid, 0.5 * np.log(kgrid), np.zeros(n), counters(n), 0.36, 0.96


KERNELS = {
    lorenz_rk2: (lambda n: (np.zeros((n, 3)), 0.005, 10.0, 28.0, 8 / 3), 300, 200_000),
    ising_sweeps: (_ising, 10, 128),
    lj_forces: (_fluid, 7, 32),
    american_put: (lambda n: (np.zeros(n + 1), 100.0, 105.0, 0.05, 0.2, 1.0), 50, 1_800),
    garch_loglik: (lambda n: (0.01 * normal(n), np.zeros(n), 2e-6, 0.08, 0.9), 500, 300_000),
    nearest_station: (_stations, 20, 1_200),
    solve_kepler: (_orbits, 200, 15_000),
    thomas: (_tridiagonal, 300, 150_000),
    cholesky: (_positive_definite, 15, 260),
    convolve_image: (_blur, 12, 280),
    rgb_to_gray: (_photo, 14, 1_000),
    fir_filter: (lambda n: (normal(n), np.hamming(32) / 17, np.zeros(n)), 150, 70_000),
    fft_radix2: (lambda n: (normal(n), normal(n, seed=2)), 128, 65_536),
    kmeans_assign: (lambda n: (normal(n, 8), normal(10, 8, seed=2), counters(n)), 50, 30_000),
    logistic_sgd: (_classes, 30, 8_000),
    viterbi: (_hmm, 50, 50_000),
    count_kmers: (_genome, 1_000, 1_500_000),
    izhikevich: (_neurons, 6, 12_000),
    snow_and_runoff: (_weather, 730, 80_000),
    shallow_water: (_dam, 30, 900),
    acoustic_step: (_wavefield, 9, 100),
    deposit_charge: (_plasma, 400, 350_000),
    points_in_polygon: (_polygon, 80, 25_000),
    table_lookup: (_table, 300, 60_000),
    rolling_nanmean: (_gappy, 150, 80_000),
    knapsack: (_items, 25, 500),
    count_components: (lambda n: (whole(n, n, 2), counters(n)), 400, 100_000),
    sum_of_powers: (lambda n: (n, 1_000_003), 200, 25_000),
    neutron_slab: (lambda n: (n, 3.0, 0.2, 12345), 400, 25_000),
    bellman_update: (_capital, 40, 700),
}
