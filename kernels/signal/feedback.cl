// y[i] -= gains[k] * y[i - delays[k]] for each k, in place, along the middle axis of [outer][length][inner].
// It serves denominators too long for iir.cl. The delays rise, so the results within the first one's reach do not
// depend on each other, and a work-group shares them. One launch takes the elements from `start` to `end`.
kernel void feed_back(
        global $VALUE *y, global const $VALUE *gains, global const int *delays, const int terms,
        const long length, const long inner, const long start, const long end) {
    const long signal = get_group_id(0), reach = delays[0];
    y += signal / inner * length * inner + signal % inner;
    for (long block = start; block < end; block += reach) {
        for (long i = block + get_local_id(0); i < min(block + reach, end); i += get_local_size(0)) {
            $VALUE total = y[i * inner];
            for (int k = 0; k < terms && delays[k] <= i; k++) {
                const $VALUE a = gains[k], b = y[(i - delays[k]) * inner];
                total -= $PRODUCT;
            }
            y[i * inner] = total;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
