// Householder QR of `width` columns from column `start` on. Columns are contiguous, `length` long.
//
// `workgroups` share the rows of a matrix. Pass j reflects by column j, and takes the products of column j + 1
// with the later ones, which are all that the next reflector needs. So several work-groups need one launch a
// column, and a lone work-group makes all the passes in one. The first pass, -1, only takes products.
// `exchange` is [matrix][parity of the pass][column][each work-group's product, then the entry in the pivot row].

#define WIDEST $WIDEST

WORKGROUP_KERNEL void factor_panel(
        global number *columns, global number *reflectors, global number *taus, global number *exchange,
        const long batch, const long length, const long count, const int rank, const int start,
        const int width, const int workgroups, const long chunk, const int first_pass, const int end_pass) {
    SHARED number room[2 * WORKGROUP], factors[WIDEST];
    const long matrix = WORKGROUP_NUMBER / workgroups;
    const int workgroup = WORKGROUP_NUMBER % workgroups, slots = workgroups + 1;
#if WORKGROUP == 1
    if (matrix >= batch) return;
#endif
    columns += (matrix * count + start) * length + start;
    reflectors += (matrix * rank + start) * length + start;
    exchange += matrix * 2 * width * slots;
    const long end = min((workgroup + 1) * chunk, length - start);

    for (int j = first_pass; j < end_pass; j++) {
        global const number *taken = exchange + (j & 1) * width * slots;
        global number *given = exchange + (~j & 1) * width * slots;
        global number *v = reflectors + max(j, 0) * length, *next = columns + (j + 1) * length;
        const long first = workgroup ? workgroup * chunk : j + 2;
        const bool has_next = j + 1 < width;
        if (j >= 0) {
            for (int round = j; round < width; round += SUBGROUPS) {
                const int c = round + SUBGROUP;
                number product = ZERO;
                for (int i = LANE; i < workgroups && c < width; i += LANES) product += taken[c * slots + i];
                if (workgroups > 1) product = sum_over(product, LANES, room);
                if (LANE == 0 && c < width) factors[c] = product;
            }
            BARRIER();
            const reflector h = reflector_for(taken[j * slots + workgroups], REAL_PART(factors[j]));
            for (int c = j + 1 + MEMBER; c < width; c += WORKGROUP) {
                const number pivot = taken[c * slots + workgroups];
                factors[c] = times(CONJUGATE(h.tau), pivot + times(CONJUGATE(h.scale), factors[c]));
                if (workgroup == 0) columns[c * length + j] = pivot - factors[c];
            }
            global number *x = columns + j * length;
            if (workgroup == 0 && MEMBER == 0) {
                taus[matrix * rank + start + j] = h.tau;
                x[j] = FROM_REAL(h.beta);
                v[j] = FROM_REAL(1);
                if (j + 1 < end) v[j + 1] = times(x[j + 1], h.scale);
            }
            BARRIER();
            const number factor = has_next ? factors[j + 1] : ZERO;
            for (long i = first + MEMBER; i < end; i += WORKGROUP) {
                const number entry = times(x[i], h.scale);
                if (has_next) next[i] -= times(entry, factor);
                v[i] = entry;
            }
            BARRIER();
        }
        for (int round = j + 1; round < width; round += SUBGROUPS) {
            const int c = round + SUBGROUP;
            number product = ZERO;
            if (c < width) {
                global number *y = columns + c * length;
                if (workgroup == 0 && LANE == 0) {
                    given[c * slots + workgroups] = j < 0 ? y[0] : y[j + 1] - times(v[j + 1], factors[c]);
                }
                if (j < 0 || c == j + 1) product = update_and_dot(y, 0, v, ZERO, v, ZERO, next, first, end);
                else product = update_and_dot(y, 1, v, factors[c], v, ZERO, next, first, end);
            }
            product = sum_over(product, LANES, room);
            if (LANE == 0 && c < width) given[c * slots + workgroup] = product;
        }
        BARRIER();
    }
}
