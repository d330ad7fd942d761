// One axis of the Euclidean distance transform, along the middle of an [outer][length][inner] array:
// the least of costs[j] + (spacing * (i - j))^2 for each i, and the first j that gives it.
//
// That j never falls as i rises. So a launch solves every `step`th element, and searches only between the
// answers of the launch before, which solved every `coarse`th. In the first, `coarse` is 0.

static inline $COST squared(const int steps, const $COST spacing) {
    const $COST distance = steps * spacing;
    return distance * distance;
}

kernel void nearest_along(
        global const $COST *costs, global $COST *least, global int *nearest, const $COST spacing,
        const $INDEX outer, const int length, const $INDEX width, const int step, const int coarse) {
    const $INDEX inner = $INNER, number = get_global_id(0), count = (length - 1) / step + 1;
    const $INDEX row = number / inner, slab = row / count, line = slab * length * inner + number % inner;
    const int at = (row - slab * count) * step;
    if (slab >= outer) return;
    int low = 0, high = length - 1;
    if (coarse) {
        const int before = at & -coarse;
        if (before == at) return;
        // Rounding can put two answers of nearly equal cost out of order.
        const int first = nearest[line + before * inner];
        const int last = length - before > coarse ? nearest[line + (before + coarse) * inner] : high;
        low = min(first, last);
        high = max(first, last);
    }
    // Outwards on both sides, until the distance alone costs more than the best so far.
    const int middle = clamp(at, low, high), aside = abs(at - middle), most = max(middle - low, high - middle);
    int found = middle;
    $COST best = costs[line + middle * inner] + squared(aside, spacing);
    for (int away = 1; away <= most; away++) {
        const $COST apart = squared(aside + away, spacing);
        if (apart > best) break;
        // At the end of its range a side stays put, where the greater distance keeps it from winning anew.
        const int left = max(middle - away, low), right = min(middle + away, high);
        const $COST on_left = costs[line + left * inner] + apart, on_right = costs[line + right * inner] + apart;
        found = on_left <= best && middle - away >= low ? left : found;
        best = min(best, on_left);
        found = on_right < best ? right : found;
        best = min(best, on_right);
    }
    least[line + at * inner] = min(best, $FAR);
    nearest[line + at * inner] = found;
}
