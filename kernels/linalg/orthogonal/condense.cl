// Householder reductions of n x n matrices with contiguous columns to two real diagonals.
//
// A step makes a reflector v, and then sweeps the matrix once: it applies the updates that are pending
// from earlier steps, and multiplies by v, which gives the next update. `workgroups` share the columns, and each
// makes v for itself in its part of `scratch`. So several work-groups need one launch a step, and a lone work-group makes
// any number of steps in one. `products` are [matrix][step % 3][n], and `bands` [matrix][2][n].

// Makes the reflector for column[first:] - x1 * f1 - x2 * f2, and leaves its vector in v.
static inline reflector next_reflector(
        global const number *column, global const number *x1, const number f1, global const number *x2,
        const number f2, global number *v, const int first, const int n, SHARED number *room) {
    const number alpha = column[first] - times(x1[first], f1) - times(x2[first], f2);
    number squares = ZERO;
    for (int i = first + 1 + MEMBER; i < n; i += WORKGROUP) {
        const number entry = column[i] - times(x1[i], f1) - times(x2[i], f2);
        squares += times(CONJUGATE(entry), entry);
        v[i] = entry;
    }
    squares = sum_over(squares, WORKGROUP, room);
    const reflector h = reflector_for(alpha, REAL_PART(squares));
    for (int i = first + 1 + MEMBER; i < n; i += WORKGROUP) v[i] = times(v[i], h.scale);
    if (MEMBER == 0) v[first] = FROM_REAL(1);
    BARRIER();
    return h;
}

#if WIDTH > 1
// The work of `sweep` on four columns from c on, which share the loads of the vectors. `product` gets its sums
// without tau. The rows from `mirrored` on also stand for the other triangle's columns.
static inline __attribute__((always_inline)) void sweep_four(
        global number *a, global const number *x1, global const number *y1, global const number *x2,
        global const number *y2, global const number *v, global number *product,
        const int row, const int mirrored, const int c, const int n) {
    number f1[4], f2[4], f3[4], totals[4];
    pack sums[4], ys[4];
    a += (long)c * n;
    #pragma unroll
    for (int k = 0; k < 4; k++) {
        f1[k] = CONJUGATE(y1[c + k]), f2[k] = CONJUGATE(y2[c + k]), f3[k] = mirrored < n ? v[c + k] : ZERO;
        totals[k] = ZERO, sums[k] = 0;
    }
    int i = row;
    for (; (n - i) % WIDTH; i++) {
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            const number updated = a[k * n + i] - times(x1[i], f1[k]) - times(x2[i], f2[k]);
            a[k * n + i] = updated;
            totals[k] += times(CONJUGATE(v[i]), updated);
        }
    }
    for (; i < n; i += WIDTH) {
        const pack first = LOAD(x1 + i), second = LOAD(x2 + i), vs = LOAD(v + i);
        #pragma unroll
        for (int k = 0; k < 4; k++) ys[k] = LOAD(a + k * n + i) - pack_times(first, f1[k]) - pack_times(second, f2[k]);
        if (i >= mirrored) {
            pack total = LOAD(product + i);
            #pragma unroll
            for (int k = 0; k < 4; k++) total += pack_times(ys[k], f3[k]);
            STORE(total, product + i);
        }
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            STORE(ys[k], a + k * n + i);
            sums[k] += pack_dot(vs, ys[k]);
        }
    }
    #pragma unroll
    for (int k = 0; k < 4; k++) {
        const number total = totals[k] + pack_total(sums[k]);
        product[c + k] += CONJUGATE(total);
    }
}
#endif

// A -= x1 y1^H + x2 y2^H and then product = tau A^H v, from a row and a column on.
static inline void sweep(
        global number *a, global const number *x1, global const number *y1, global const number *x2,
        global const number *y2, global const number *v, const number tau, global number *product,
        const int row, const int column, const int n, const int workgroup, const int workgroups,
        const bool is_hermitian, SHARED number *room) {
#if WIDTH > 1
    // Work-items share the columns in tiles of WIDTH, which are counted from the end. Once one is alone with
    // a Hermitian matrix, it leaves out all that is above the diagonal's tiles.
    const bool is_halved = is_hermitian && workgroups == 1;
    const int tiled = column + (n - column) % WIDTH, first = tiled + workgroup * WIDTH;
    for (int tile = first; tile < n; tile += workgroups * WIDTH) STORE((pack)(0), product + tile);
    for (int c = column; c < tiled && workgroup == 0; c++) {
        global number *y = a + (long)c * n;
        const number sum = update_and_dot(y, 2, x1, CONJUGATE(y1[c]), x2, CONJUGATE(y2[c]), v, row, n);
        product[c] = times(tau, CONJUGATE(sum));
        for (int i = tiled; is_halved && i < n; i += WIDTH) {
            STORE(LOAD(product + i) + pack_times(LOAD(y + i), v[c]), product + i);
        }
    }
    for (int tile = first; tile < n; tile += workgroups * WIDTH) {
        for (int c = tile; c < tile + WIDTH; c += 4) {
            sweep_four(a, x1, y1, x2, y2, v, product, is_halved ? tile : row, is_halved ? tile + WIDTH : n, c, n);
        }
        STORE(pack_times(LOAD(product + tile), tau), product + tile);
    }
#else
    // A column stays with one work-group, and so with one cache.
    for (int round = column - column % (workgroups * SUBGROUPS); round < n; round += workgroups * SUBGROUPS) {
        const int c = round + workgroup * SUBGROUPS + SUBGROUP;
        const bool is_live = c >= column && c < n;
        number sum = ZERO;
        if (is_live) {
            sum = update_and_dot(a + (long)c * n, 2, x1, CONJUGATE(y1[c]), x2, CONJUGATE(y2[c]), v, row, n);
        }
        sum = sum_over(sum, LANES, room);
        if (LANE == 0 && is_live) product[c] = times(tau, CONJUGATE(sum));
    }
    BARRIER();
#endif
}

// Q^H A Q for a Hermitian A, in n steps. `reflectors` start as zeros, and so do `products`.
WORKGROUP_KERNEL void tridiagonalize(
        global number *a, global number *reflectors, global number *taus, global real *bands,
        global number *products, global number *scratch,
        const long batch, const int n, const int workgroups, const int first_step, const int end_step) {
    SHARED number room[2 * WORKGROUP];
    const long matrix = WORKGROUP_NUMBER / workgroups;
    const int workgroup = WORKGROUP_NUMBER % workgroups;
#if WORKGROUP == 1
    if (matrix >= batch) return;
#endif
    a += matrix * n * n;
    reflectors += matrix * n * n;
    products += matrix * 3 * n;
    bands += matrix * 2 * n;
    global number *w = scratch + WORKGROUP_NUMBER * 2 * n, *own = w + n;

    for (int j = first_step; j < end_step; j++) {
        // The pending update is A -= u w^H + w u^H.
        global const number *p = products + (j + 2) % 3 * n, *u = j ? reflectors + (j - 1L) * n : p;
        global const number *column = a + (long)j * n;
        number overlap = ZERO;
        for (int i = j + MEMBER; i < n; i += WORKGROUP) overlap += times(CONJUGATE(p[i]), u[i]);
        overlap = sum_over(overlap, WORKGROUP, room);
        const real shift = j ? REAL_PART(times(taus[matrix * n + j - 1], overlap)) / 2 : 0;
        for (int i = j + MEMBER; i < n; i += WORKGROUP) w[i] = p[i] - u[i] * shift;
        BARRIER();
        const number f1 = CONJUGATE(w[j]), f2 = CONJUGATE(u[j]);
        const number diagonal = column[j] - times(u[j], f1) - times(w[j], f2);
        reflector h = {ZERO, ZERO, 0};
        if (j + 1 < n) {
            global number *v = workgroup ? own : reflectors + (long)j * n;
            h = next_reflector(column, u, f1, w, f2, v, j + 1, n, room);
            if (workgroup == 0 && MEMBER == 0) taus[matrix * n + j] = h.tau;
            sweep(a, u, w, w, u, v, h.tau, products + j % 3 * n, j + 1, j + 1, n, workgroup, workgroups, true, room);
        } else if (workgroup == 0 && MEMBER == 0) {
            taus[matrix * n + j] = ZERO;
        }
        if (workgroup == 0 && MEMBER == 0) {
            bands[j] = REAL_PART(diagonal);
            bands[n + j] = h.beta;
        }
    }
}

// Q^H A P, in 2 n steps. `a`, `reflectors` and `taus` are [matrix][side]. The sides of `a` are A and its
// adjoint, so that a step from the right is one from the left on the other side, and as contiguous.
WORKGROUP_KERNEL void bidiagonalize(
        global number *a, global number *reflectors, global number *taus, global real *bands,
        global number *products, global number *scratch,
        const long batch, const int n, const int workgroups, const int first_step, const int end_step) {
    SHARED number room[2 * WORKGROUP];
    const long matrix = WORKGROUP_NUMBER / workgroups, area = (long)n * n;
    const int workgroup = WORKGROUP_NUMBER % workgroups;
#if WORKGROUP == 1
    if (matrix >= batch) return;
#endif
    reflectors += matrix * 2 * area;
    products += matrix * 3 * n;

    for (int step = first_step; step < end_step; step++) {
        const int j = step / 2, side = step % 2, row = j + side;
        global number *own = a + (matrix * 2 + side) * area, *made = reflectors + side * area + (long)j * n;
        // The pending updates are A -= v2 p2^H from two steps ago, and A -= p1 v1^H from the last step.
        global const number *p2 = products + (step + 1) % 3 * n, *p1 = products + (step + 2) % 3 * n;
        global const number *v2 = j ? made - n : p2;
        global const number *v1 = side ? made - area : j ? made + area - n : p1;
        reflector h = {ZERO, ZERO, 0};
        if (row < n) {
            global number *v = workgroup ? scratch + WORKGROUP_NUMBER * n : made;
            global const number *column = own + (long)j * n;
            h = next_reflector(column, v2, CONJUGATE(p2[j]), p1, CONJUGATE(v1[j]), v, row, n, room);
            global number *product = products + step % 3 * n;
            sweep(own, v2, p2, p1, v1, v, h.tau, product, row, j + 1, n, workgroup, workgroups, false, room);
        }
        if (workgroup == 0 && MEMBER == 0) {
            taus[(matrix * 2 + side) * n + j] = h.tau;
            bands[(matrix * 2 + side) * n + j] = h.beta;
        }
    }
}
