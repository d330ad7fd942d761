// Counts how often each value below `bins` occurs. A work-group takes a run of values and counts them in
// local memory; it is alone on a CPU ($ALONE), where atomics are slow. `counts` is [group][bin].
kernel void count_values(
        global const uint *values, global uint *counts, const long size, const long run, const int bins) {
    local uint found[$BINS];
    const int me = get_local_id(0), apart = get_local_size(0);
    for (int bin = me; bin < bins; bin += apart) found[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long end = min(size, ((long)get_group_id(0) + 1) * run);
    for (long i = get_group_id(0) * run + me; i < end; i += 4 * apart) {
        uint four[4];
        for (int k = 0; k < 4; k++) four[k] = i + k * apart < end ? values[i + k * apart] : bins;
        for (int k = 0; k < 4; k++) {
#if $ALONE
            if (four[k] < bins) found[four[k]]++;
#else
            if (four[k] < bins) atomic_inc(&found[four[k]]);
#endif
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = me; bin < bins; bin += apart) counts[get_group_id(0) * bins + bin] = found[bin];
}
