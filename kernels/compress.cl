// A CPU's compaction: each work-item counts the true bytes of a chunk of the mask, and then copies what they
// pick, without a branch for each. Chunks are whole words of eight bytes. $PICKED is the element `at`.

kernel void count_chunks(global const uchar *mask, global long *counts, const long size, const long chunk) {
    const long end = min(size, ((long)get_global_id(0) + 1) * chunk);
    long total = 0;
    for (long first = get_global_id(0) * chunk; first < end; first += 1 << 15) {
        ushort found = 0;
        for (long at = first, last = min(end, first + (1 << 15)); at < last; at++) found += mask[at] != 0;
        total += found;
    }
    counts[get_global_id(0)] = total;
}

#define PICKED(at) $PICKED

kernel void compress_chunks(
        global const uchar *mask, global const long *counts, global const $VALUE *values, global $VALUE *picked,
        const long size, const long chunk, const long total) {
    const long me = get_global_id(0), end = min(size, (me + 1) * chunk);
    long next = 0;
    for (long other = 0; other < me; other++) next += counts[other];
    const long stop = min(total, next + counts[me]);
    for (long at = me * chunk; next < stop; at += 8) {
        if (at + 8 <= end && !*(global const ulong *)(mask + at)) continue;
        // Each element is stored, and is overwritten unless it is picked. That must not reach the next chunk.
        if (next + 8 <= stop) {
            $VALUE value[8];
            long is_picked[8];
            EACH(8) value[k] = PICKED(at + k), is_picked[k] = mask[at + k] != 0;
            EACH(8) picked[next] = value[k], next += is_picked[k];
        } else {
            for (int k = 0; k < 8 && next < stop; k++) {
                if (mask[at + k]) picked[next++] = PICKED(at + k);
            }
        }
    }
}
