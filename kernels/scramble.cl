// Fills a buffer with junk, so that a candidate that writes nothing cannot pass on what was there.
kernel void scramble(global uchar *bytes, const long count, const long apart, const long step, const long run) {
    const long first = get_global_id(0) * apart;
    const long end = min(count, first + run);
    for (long i = first; i < end; i += step) bytes[i] = 0xa5;
}
