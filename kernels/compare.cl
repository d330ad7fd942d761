// The tuner's check of a candidate's output against the default's. Each work-item takes every
// step-th element from its own first on, and reports the largest gap and the largest magnitude.
// $T is the stored type, $V the type to compare in, and $X and $Y the loads.
kernel void compare(
        global const $T *expected, global const $T *actual, global $V *report,
        const long count, const long apart, const long step, const long run) {
    const long first = get_global_id(0) * apart;
    const long end = min(count, first + run);
    $V gap = 0, magnitude = 0;
    for (long i = first; i < end; i += step) {
        const $V x = $X, y = $Y;
#if $EXACT
        gap |= x != y;
#else
        if (isfinite(x)) magnitude = fmax(magnitude, fabs(x));
        if (x != y && !(isnan(x) && isnan(y))) gap = isfinite(x - y) ? fmax(gap, fabs(x - y)) : INFINITY;
#endif
    }
    report[2 * get_global_id(0)] = gap;
    report[2 * get_global_id(0) + 1] = magnitude;
}
