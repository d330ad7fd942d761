// As triangle_alone.cl, for GPUs. A subgroup has a work-item for each row, and takes OWN of the group's vectors.
#define SUBGROUPS ($LOCAL / $SIZE)
#define OWN ($TAKEN / SUBGROUPS)

GROUP_KERNEL void solve_triangle(
        global Number *matrices, global const int *all_moves, const long stride, const int leading,
        const long corner, const int n, const long first, const int along, const int across,
        const long count, const long before, const long solved) {
    local Number triangle[$SIZE][$SIZE], known[2][SUBGROUPS][OWN];
    const int me = get_local_id(0) % $SIZE, subgroup = get_local_id(0) / $SIZE, row = min(me, n - 1);
    const uint groups = (count + $TAKEN - 1) / $TAKEN, matrix = (uint)get_group_id(0) / groups;
    const long start = (long)((uint)get_group_id(0) % groups) * $TAKEN, number = start + subgroup * OWN;
    global Number *a = matrices + matrix * stride;
    const bool solves = start < solved && start + $TAKEN > before;

    // Every load is asked for before any is used, so that the waits overlap.
    const int source = $EXCHANGES ? all_moves[matrix * 2L * $SIZE + row] : row;
    const int place = $EXCHANGES ? all_moves[(matrix * 2L + 1) * $SIZE + row] : row;
    Number staged[$SIZE / SUBGROUPS], x[OWN], sunk[OWN];
    long vectors[OWN];
    #pragma unroll
    for (int k = 0; k < $SIZE / SUBGROUPS; k++) {
        staged[k] = solves ? a[corner + min(k * SUBGROUPS + subgroup, n - 1) * leading + row] : ZERO;
    }
    #pragma unroll
    for (int k = 0; k < OWN; k++) {
        const bool exists = me < n && number + k < count;
        vectors[k] = first + (number + k + ($EXCHANGES && number + k >= before ? n : 0)) * across;
        x[k] = exists ? a[vectors[k] + source * along] : ZERO;
        sunk[k] = exists && place >= n ? a[vectors[k] + me] : ZERO;
    }
    #pragma unroll
    for (int k = 0; k < $SIZE / SUBGROUPS; k++) {
        triangle[k * SUBGROUPS + subgroup][me] = $CONJUGATES ? conjugate(staged[k]) : staged[k];
    }
    BARRIER_GLOBALLY();
    #pragma unroll
    for (int k = 0; k < OWN; k++) {
        if (!$EXCHANGES || me >= n || number + k >= count) continue;
        if (place >= n) a[vectors[k] + place] = sunk[k];
        if (number + k < before || number + k >= solved) a[vectors[k] + me] = x[k];
    }
    if (!solves) return;

    const Number diagonal = $IS_UNIT ? ONE : triangle[row][row], inverse = QUOTIENT(ONE, diagonal);
    for (int step = 0; step < n; step++) {
        const int j = $IS_UPPER ? n - 1 - step : step;
        const Number factor = triangle[j][me];
        if (me == j) {
            if (!$IS_UNIT && has_inverse(diagonal)) {
                #pragma unroll
                for (int k = 0; k < OWN; k++) {
                    const Number rough = times(x[k], inverse);
                    x[k] = isfinite(size_of(rough)) ? quick_quotient(x[k], diagonal, inverse) : rough;
                }
            } else if (!$IS_UNIT) {
                #pragma unroll
                for (int k = 0; k < OWN; k++) x[k] = QUOTIENT(x[k], diagonal);
            }
            #pragma unroll
            for (int k = 0; k < OWN; k++) known[step & 1][subgroup][k] = x[k];
        }
        BARRIER();
        if ($IS_UPPER ? me < j : me > j) {
            #pragma unroll
            for (int k = 0; k < OWN; k++) x[k] = MINUS_PRODUCT(x[k], known[step & 1][subgroup][k], factor);
        }
    }
    #pragma unroll
    for (int k = 0; k < OWN; k++) {
        if (me < n && number + k >= before && number + k < solved) a[vectors[k] + me * along] = x[k];
    }
}
