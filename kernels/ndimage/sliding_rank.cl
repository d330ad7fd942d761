// A CPU's rank filter over a long window of consecutive keys. A work-item takes `chunk` results of a row.
// From one window to the next a single key changes, so the answer stays, or moves to the key below or above.

static inline $KEY nearer(global const $KEY *window, const int taps, const int rank, const $KEY answer) {
    int below = 0, above = 0;
    $KEY lower = 0, higher = ~($KEY)0;
    for (int k = 0; k < taps; k++) {
        const $KEY key = window[k];
        const $KEY if_below = key < answer ? key : ($KEY)0, if_above = key > answer ? key : ($KEY)~($KEY)0;
        below += key < answer;
        above += key > answer;
        lower = if_below > lower ? if_below : lower;
        higher = if_above < higher ? if_above : higher;
    }
    return rank < below ? lower : rank >= taps - above ? higher : answer;
}

kernel void sliding_rank(
        global const $KEY *source, global $KEY *results,
        const long rows, const long length, const long chunk, const int taps, const int rank) {
    const long chunks = (length - 1) / chunk + 1, row = get_global_id(0) / chunks;
    if (row >= rows) return;
    const long start = get_global_id(0) % chunks * chunk, end = min(length, start + chunk);
    global const $KEY *keys = source + row * (length + taps - 1);
    // The first answer is reached key by key.
    $KEY answer = keys[start];
    for ($KEY last = ~answer; answer != last;) answer = nearer(keys + start, taps, rank, last = answer);
    for (long at = start; at < end; at++) results[row * length + at] = answer = nearer(keys + at, taps, rank, answer);
}
