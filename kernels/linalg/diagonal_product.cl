// The determinants of factored matrices, one to a work-item.
GROUP_KERNEL void multiply_pivots(
        global const Number *matrices, global const int *exchanges, global const int *shifts,
        global Number *values, global Real *logarithms,
        const long count, const long stride, const int leading, const int n, const int splits) {
    const long matrix = get_global_id(0);
    if (matrix >= count) return;
    global const Number *a = matrices + matrix * stride;
    Product product;
    begin(&product, exchanges[matrix], IS_SINGLE ? shifts[matrix] : 0);
    for (int first = 0; first < n; first += 8) {
        Number pivots[8];  // loaded together, so that the waits overlap
        for (int j = 0; j < 8; j++) pivots[j] = a[min(first + j, n - 1) * (leading + 1L)];
        for (int j = 0; j < 8; j++) {
            if (first + j < n) extend(&product, pivots[j]);
        }
    }
    write_determinant(&product, splits, values + matrix, logarithms + matrix);
}
