// As panel_registers.cl, but in global memory, by Crout's method: for CPUs, and for panels of any height.
// The last vector of a column may reach into its padding, which holds zeros.
GROUP_KERNEL void factor_panel(
        global Number *matrices, global int *exchanges, global int *all_moves,
        const long stride, const int leading, const long corner, const int height, const int width) {
    local Real sizes[$LOCAL];
    local int rows[$LOCAL], pivots[$SIZE];
    const int me = get_local_id(0);
    const long matrix = get_group_id(0);
    global Number *a = matrices + matrix * stride + corner;
    int exchanged = 0;

    for (int j = 0; j < width; j++) {
        global Number *column = a + j * leading;
        Real best = -1;
        int chosen = j;
        const int aligned = LEAST((j + $LANES - 1) / $LANES * $LANES, height);
        for (int i = j + me; i < aligned; i += $LOCAL) {
            Number total = column[i];
            for (int q = 0; q < j; q++) total = MINUS_PRODUCT(total, a[q * leading + i], column[q]);
            column[i] = total;
            if (is_better(size_of(total), best)) best = size_of(total), chosen = i;
        }
        for (int i = aligned + me * $LANES; i < height; i += $LOCAL * $LANES) {
            Lanes total = LOAD(column + i);
            for (int q = 0; q < j; q++) total = MINUS_PRODUCT(total, LOAD(a + q * leading + i), column[q]);
            STORE(total, column + i);
            for (int row = i; row < LEAST(i + $LANES, height); row++) {
                if (is_better(size_of(column[row]), best)) best = size_of(column[row]), chosen = row;
            }
        }
        sizes[me] = best;
        rows[me] = chosen;
        BARRIER_GLOBALLY();
        for (int reach = $LOCAL / 2; reach; reach /= 2) {
            if (me < reach && is_better(sizes[me + reach], sizes[me])) {
                sizes[me] = sizes[me + reach];
                rows[me] = rows[me + reach];
            }
            BARRIER();
        }
        chosen = rows[0];
        exchanged += chosen != j;
        if (me == 0) pivots[j] = chosen;
        for (int c = me; c < width; c += $LOCAL) {
            const Number risen = a[c * leading + chosen];
            a[c * leading + chosen] = a[c * leading + j];
            a[c * leading + j] = risen;
        }
        BARRIER_GLOBALLY();

        for (int c = j + 1 + me; c < width; c += $LOCAL) {
            Number total = a[c * leading + j];
            for (int q = 0; q < j; q++) total = MINUS_PRODUCT(total, a[q * leading + j], a[c * leading + q]);
            a[c * leading + j] = total;
        }
        const Number pivot = column[j];
        if (size_of(pivot) != 0) {
            const int below = LEAST((j + $LANES) / $LANES * $LANES, height);
            for (int i = j + 1 + me; i < below; i += $LOCAL) column[i] = QUOTIENT(column[i], pivot);
            for (int i = below + me * $LANES; i < height; i += $LOCAL * $LANES) {
                STORE(QUOTIENT(LOAD(column + i), pivot), column + i);
            }
        }
        BARRIER_GLOBALLY();
    }

    // Follow each top row back through the exchanges, and forward.
    for (int i = me; i < width; i += $LOCAL) {
        int source = i, place = i;
        for (int j = width - 1; j >= 0; j--) source = source == j ? pivots[j] : source == pivots[j] ? j : source;
        for (int j = 0; j < width; j++) place = place == j ? pivots[j] : place == pivots[j] ? j : place;
        all_moves[matrix * 2 * $SIZE + i] = source;
        all_moves[matrix * 2 * $SIZE + $SIZE + i] = place;
    }
    if (me == 0) exchanges[matrix] = (corner ? exchanges[matrix] : 0) + exchanged;
}
