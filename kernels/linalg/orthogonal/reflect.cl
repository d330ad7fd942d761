// Applies `steps` reflectors from number `start` on to the last `wanted` of `count` vectors, a subgroup to each.
// Forwards that is the adjoint of their product, and backwards the product. Reflector j is zero before j.

WORKGROUP_KERNEL void reflect(
        global number *vectors, global const number *reflectors, global const number *taus,
        const long batch, const long length, const long count, const long wanted, const int rank,
        const int start, const int steps, const int is_forward) {
    SHARED number room[2 * WORKGROUP];
    const long task = WORKGROUP_NUMBER * SUBGROUPS + SUBGROUP, matrix = min(task / wanted, batch - 1);
    const long end = task < batch * wanted ? length : 0;
    global number *y = vectors + (matrix * count + count - wanted + task % wanted) * length;
    reflectors += matrix * rank * length;
    int j = is_forward ? start : start + steps - 1;
    global const number *v = reflectors + j * length;
    number product = update_and_dot(y, 0, v, ZERO, v, ZERO, v, j, end);
    for (int left = steps - 1; left >= 0; left--) {
        const number tau = taus[matrix * rank + j];
        const number factor = times(is_forward ? CONJUGATE(tau) : tau, sum_over(product, LANES, room));
        const int next = left == 0 ? j : is_forward ? j + 1 : j - 1;
        global const number *w = reflectors + next * length;
        product = update_and_dot(y, 1, v, factor, v, ZERO, w, min(j, next), end);
        j = next;
        v = w;
    }
}
