// LU with partial pivoting of matrices that fit in local memory.
// A subgroup of $SUBGROUP work-items takes a matrix, and each of them takes columns. The inputs have any strides.
#define SUBGROUPS ($LOCAL / $SUBGROUP)

typedef struct {
    Number a[SQUARE], multipliers[$SIZE];
    int order[$SIZE];  // the row of the input that each row came from
} Factors;

// `subgroup` is a constant: $SUBGROUP, or 1 for a work-item that goes on alone and so must pass no barrier.
#define BARRIER_SUBGROUP() if (subgroup > 1) { BARRIER(); }

INLINE void fetch(local Factors *own, global const Number *input, long down, long across, int n, int me, int subgroup) {
    for (int c = me; c < n; c += subgroup) {
        for (int i = 0; i < n; i++) own->a[AT(i, c)] = input[i * down + c * across];
        own->order[c] = c;
    }
    BARRIER_SUBGROUP();
}

// Returns the number of row exchanges.
INLINE int factor(local Factors *own, int n, int me, int subgroup) {
    local Number *a = own->a;
    int exchanges = 0;
    for (int j = 0; j < n; j++) {
        int chosen = j;
        Real best = size_of(a[AT(j, j)]);
        for (int i = j + 1; i < n; i++) {
            const Real size = size_of(a[AT(i, j)]);
            if (is_better(size, best)) best = size, chosen = i;
        }
        exchanges += chosen != j;
        const Number pivot = a[AT(chosen, j)];
        for (int i = j + 1 + me; i < n; i += subgroup) {
            own->multipliers[i] = best == 0 ? ZERO : QUOTIENT(a[AT(i == chosen ? j : i, j)], pivot);
        }
        BARRIER_SUBGROUP();
        for (int i = j + 1 + me; i < n; i += subgroup) a[AT(i, j)] = own->multipliers[i];
        for (int c = me; c < n; c += subgroup) {
            if (c == j) {
                const int row = own->order[chosen];
                own->order[chosen] = own->order[j];
                own->order[j] = row;
                a[AT(j, j)] = pivot;
                continue;
            }
            const Number above = a[AT(chosen, c)];
            a[AT(chosen, c)] = a[AT(j, c)];
            a[AT(j, c)] = above;
            if (c < j) continue;
            int i = j + 1;
            for (; $LANES > 1 && i + $LANES <= n; i += $LANES) {
                STORE(MINUS_PRODUCT(LOAD(a + AT(i, c)), LOAD(own->multipliers + i), above), a + AT(i, c));
            }
            for (; i < n; i++) a[AT(i, c)] = MINUS_PRODUCT(a[AT(i, c)], own->multipliers[i], above);
        }
        BARRIER_SUBGROUP();
    }
    return exchanges;
}
