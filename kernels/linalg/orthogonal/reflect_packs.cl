// As reflect.cl, for a CPU. A work-item takes WIDTH vectors of one matrix, each in a lane of its packs, so that
// no sum goes across lanes. At most $LONGEST of their entries change.

typedef union {
    pack all;
    number each[WIDTH];
} entries;

WORKGROUP_KERNEL void reflect(
        global number *vectors, global const number *reflectors, global const number *taus,
        const long batch, const long length, const long count, const long wanted, const int rank,
        const int start, const int steps, const int is_forward) {
    const long parts = (wanted + WIDTH - 1) / WIDTH, matrix = get_global_id(0) / parts;
    const long first = count - wanted + get_global_id(0) % parts * WIDTH;
    const int taken = min(count - first, (long)WIDTH), end = length - start;
    vectors += (matrix * count + first) * length + start;
    reflectors += (matrix * rank + start) * length + start;
    taus += matrix * rank + start;
    entries y[$LONGEST];
    for (int k = 0; k < WIDTH; k++) {
        for (int i = 0; i < end; i++) y[i].each[k] = vectors[min(k, taken - 1) * length + i];
    }
    // A pass applies reflector j, and takes the products with the next one. The first has nothing to apply.
    pack factors = 0;
    int j = is_forward ? 0 : steps - 1;
    for (int done = 0; done <= steps; done++) {
        const int next = done == 0 || done == steps ? j : is_forward ? j + 1 : j - 1;
        global const number *v = reflectors + j * length, *w = reflectors + next * length;
        pack sums[UNROLL] = {0};
        int i = min(j, next);
        for (; i + UNROLL <= end; i += UNROLL) {
            #pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const pack updated = y[i + u].all - pack_times(factors, v[i + u]);
                sums[u] += pack_times(updated, CONJUGATE(w[i + u]));
                y[i + u].all = updated;
            }
        }
        for (; i < end; i++) {
            y[i].all -= pack_times(factors, v[i]);
            sums[0] += pack_times(y[i].all, CONJUGATE(w[i]));
        }
        const pack products = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        const number tau = is_forward ? CONJUGATE(taus[next]) : taus[next];
        factors = pack_times(products, tau);
        j = next;
    }
    for (int k = 0; k < taken; k++) {
        for (int i = 0; i < end; i++) vectors[k * length + i] = y[i].each[k];
    }
}
