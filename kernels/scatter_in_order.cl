// A CPU's scatter: one work-item combines each value in turn with the element that its index picks. An index
// outside the storage touches nothing.

// How many indices ahead an element is asked for, so that the cache's misses overlap.
#define AHEAD 32

static inline $TOTAL combine(const $TOTAL old, const $VALUE value) {
    const $WORK a = $OLD, b = $NEW;
    return $COMBINED;
}

// `totals` is the target, or if it $IS_WIDENED, room for its floats as doubles, in which long sums stay accurate.
kernel void scatter_in_order(
        global $TARGET *target, global const $INDEX *indices, global const $VALUE *values, global $TOTAL *totals,
        const long origin, const long span, const long count) {
#if $IS_WIDENED
    for (long at = 0; at < span; at++) totals[at] = target[at];
#endif
#define SCATTER(n) \
    ulong at[n]; \
    $VALUE value[n]; \
    EACH(n) at[k] = origin + indices[i + k], value[k] = values[$STEP * (i + k)]; \
    if ($FETCHES && i + n + AHEAD <= count) { EACH(n) FETCH(totals + origin + indices[i + k + AHEAD]); } \
    EACH(n) if (at[k] < span) totals[at[k]] = combine(totals[at[k]], value[k]);
    IN_BATCHES(0, count, SCATTER)
#if $IS_WIDENED
    for (long at = 0; at < span; at++) {
        if (as_ulong(totals[at]) != as_ulong(($TOTAL)target[at])) target[at] = totals[at];
    }
#endif
}
