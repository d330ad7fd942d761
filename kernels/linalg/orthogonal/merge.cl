// One level of divide and conquer: joins pairs of solved blocks into `count` blocks, `size` wide.
//
// In the bases of its halves, a block is D + z z^T, or D with z for one row. Its eigenvalues, or squared
// singular values, are the roots of 1 + sum(z_i^2 / (d_i - x)), with d_i squared in the second case.
// Nothing is sorted in memory: a root takes the column of a pole, and a deflated value keeps its own.
// After `deflate`, a work-item takes one root, pole or column.

// The rows of a block's tables, each `size` long.
enum { POLE, WEIGHT, ORIGIN, OFFSET, EXACT_WEIGHT, COSINE, SINE, SCALE, REAL_ROWS };
enum { INDEX_OF, ROOT_OF, TRANSPOSED_FROM, TRANSPOSED_INTO, COUNTS, INTEGER_ROWS };
#define REALS(row) (reals + (block * REAL_ROWS + (row)) * size)
#define INTEGERS(row) (integers + (block * INTEGER_ROWS + (row)) * size)

#if $LOCAL > 1
#define BARRIER() barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define BARRIER()
#endif

// How far one pole lies above another, without cancellation.
#if IS_SVD
#define GAP(a, b) (((a) - (b)) * ((a) + (b)))
#else
#define GAP(a, b) ((a) - (b))
#endif

// A work-group sorts the poles. One work-item then drops those of no weight, and rotates the weight
// of a pole into the next if the two are close.
kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1))) void deflate(
        global const real *bands, global real *values, global const real *vectors, global real *reals,
        global int *integers, const long count, const int size, const int n, const int blocks) {
    const long block = get_group_id(0), matrix = block / blocks;
    const int middle = size / 2, torn = block % blocks * size + middle - 1;
    values += block * size;
    global real *poles = REALS(POLE), *weights = REALS(WEIGHT);
    global int *indices = INTEGERS(INDEX_OF);
    // The last row of the first half's V and the first row of the second's lie side by side.
    global const real *rows = vectors + ((IS_SVD * count + block) * size + middle - 1) * middle;
    const real coupling = band_entry(bands, matrix, 1, torn, n);
    const real before = IS_SVD ? band_entry(bands, matrix, 0, torn, n) : sqrt(fabs(coupling));
    const real after = IS_SVD ? coupling : copysign(before, coupling);
    for (int i = get_local_id(0); i < size; i += $LOCAL) {
        // A half's null vector is the first pole of a bidiagonal block.
        const int first = IS_SVD ? middle - 1 : -1;
        const real own = values[i];
        int rank = 0;
        for (int k = 0; k < size; k++) rank += values[k] < own || (values[k] == own && (k < i || k == first));
        if (i == first) rank = 0;
        poles[rank] = own;
        weights[rank] = rows[i] * (i < middle ? before : after);
        indices[rank] = i;
        INTEGERS(ROOT_OF)[i] = -1;
    }
    BARRIER();
    if (get_local_id(0)) return;

    const real norm = fmax(
        fmax(fabs(poles[0]), fabs(poles[size - 1])), fmax(fabs(coupling), IS_SVD ? fabs(before) : 0));
    const real scale = fmax(norm, TINY), weight_scale = IS_SVD ? scale : sqrt(scale), tolerance = 2 * EPSILON;
    const real strength = IS_SVD ? 1 : before / weight_scale;
    int kept = 0, rotations = 0, null_index = -1, last_index = 0;
    real last_pole = 0, last_weight = 0, c, s;
#if IS_SVD
    // Two null vectors become one. The last block of a matrix is square, and has none.
    null_index = block % blocks == blocks - 1 ? -1 : size - 1;
    const real lead = rotation(weights[0], null_index < 0 ? 0 : rows[size - 1] * after, &c, &s) / scale;
    INTEGERS(TRANSPOSED_FROM)[0] = size - 1;
    INTEGERS(TRANSPOSED_INTO)[0] = middle - 1;
    REALS(COSINE)[0] = c;
    REALS(SINE)[0] = s;
    weights[0] = fabs(lead) > tolerance ? lead : tolerance;
    INTEGERS(ROOT_OF)[middle - 1] = 0;
    kept = rotations = 1;
#endif
    for (int i = IS_SVD; i < size; i++) {
        const int index = indices[i];
        real pole = poles[i] / scale, weight = weights[i] / weight_scale;
        if (fabs(weight) * strength <= tolerance || index == null_index) continue;
        if (IS_SVD) pole = fmax(pole, tolerance);
        const real gap = pole - last_pole, squares = weight * weight + last_weight * last_weight;
        if (kept > IS_SVD && fabs(gap * weight * last_weight) <= tolerance * squares) {
            weight = rotation(weight, last_weight, &c, &s);
            INTEGERS(TRANSPOSED_FROM)[rotations] = last_index;
            INTEGERS(TRANSPOSED_INTO)[rotations] = index;
            REALS(COSINE)[rotations] = c;
            REALS(SINE)[rotations++] = s;
            INTEGERS(ROOT_OF)[last_index] = -1;
            values[last_index] = (last_pole + s * s * gap) * scale;
            pole -= s * s * gap;
            kept--;
        }
        poles[kept] = last_pole = pole;
        weights[kept] = last_weight = weight;
        indices[kept] = last_index = index;
        INTEGERS(ROOT_OF)[index] = kept++;
    }
#if IS_SVD
    if (kept == 1 && fabs(lead) <= tolerance) {
        INTEGERS(ROOT_OF)[middle - 1] = -1;
        kept = 0;
    }
#endif
    INTEGERS(COUNTS)[0] = kept;
    INTEGERS(COUNTS)[1] = rotations;
    REALS(SCALE)[0] = scale;
}

// For the poles from `first` towards `end`: the sum of their terms at `x`, times x, and in `slope` the
// weight that one pole at the distance `reach` from x would need to give the same derivative.
static inline real sum_terms(
        global const real *poles, global const real *weights, int first, int end, int step,
        real origin, real x, real reach, real *slope) {
    real sum = 0, squares = 0;
    for (int i = first; i != end; i += step) {
        const real ratio = weights[i] / (GAP(poles[i], origin) - x);
        sum += ratio * x * weights[i];
        squares += (ratio * reach) * (ratio * reach);
    }
    *slope = squares;
    return sum;
}

// A root is kept as its offset from the nearer pole, so that its distance from every pole is accurate.
kernel void find_roots(
        global real *values, global real *reals, global const int *integers,
        const long count, const int size) {
    const long block = get_global_id(0) / size;
    const int k = get_global_id(0) % size;
    if (block >= count || k >= INTEGERS(COUNTS)[0]) return;
    const int kept = INTEGERS(COUNTS)[0];
    global const real *poles = REALS(POLE), *weights = REALS(WEIGHT);
    const bool is_last = k == kept - 1;
    // `far` is the offset of the other pole, and the root's distance is between `least` and `most`.
    real origin = poles[k], far = 0, x = 0;
    if (is_last) {
        for (int i = 0; i < kept; i++) x += weights[i] * weights[i];
    } else {
        far = GAP(poles[k + 1], origin);
        x = far / 2;
    }
    real least = ${LIMIT}_MIN, most = is_last ? 2 * x : far;
    for (int tries = 0; tries < 200; tries++) {
        real below, above;
        const real lower = sum_terms(poles, weights, 0, k + 1, 1, origin, x, x > 0 ? x : far - x, &below);
        const real upper = sum_terms(poles, weights, kept - 1, k, -1, origin, x, x > 0 ? far - x : x, &above);
        real scaled = x + lower + upper;
        if (fabs(scaled) <= EPSILON * (fabs(x) + fabs(lower) + fabs(upper))) break;
        if (tries == 0 && scaled < 0 && !is_last) {
            origin = poles[k + 1];
            far = -far;
            x = -x;
            scaled = -scaled;
        }
        // x times the function is negative from the nearer pole up to the root.
        if (scaled > 0) most = fabs(x);
        else least = fabs(x);
        // The next guess is the root of c - a / x + b / (far - x), which has the same value and slope.
        const real a = x > 0 ? below : above, b = x > 0 ? above : below, level = (scaled + a) / x;
        real guess = a / level;
        if (!is_last) {
            const real c = (level - b / (far - x)) * far, sum = level * far + a - b * x / (far - x);
            const real root = sqrt((c - a + b) * (c - a + b) + 4 * a * b);
            guess = fabs(far) * (sum > 0 ? 2 * a / (sum + root) : (sum - root) / (2 * c));
        }
        if (fabs(guess - fabs(x)) <= EPSILON * fabs(x) || most - least <= 2 * EPSILON * most) break;
        if (!(guess > least && guess < most) || (tries > 12 && tries % 2)) {
            guess = most > 4 * least ? sqrt(least) * sqrt(most) : (least + most) / 2;
        }
        x = copysign(guess, x);
    }
    REALS(ORIGIN)[k] = origin;
    REALS(OFFSET)[k] = x;
    const real value = IS_SVD ? sqrt(origin * origin + x) : origin + x;
    values[block * size + INTEGERS(INDEX_OF)[k]] = value * REALS(SCALE)[0];
}

// The weights for which the computed roots are exact, which give orthogonal vectors (Gu and Eisenstat).
kernel void find_weights(global real *reals, global const int *integers, const long count, const int size) {
    const long block = get_global_id(0) / size;
    const int i = get_global_id(0) % size;
    if (block >= count || i >= INTEGERS(COUNTS)[0]) return;
    const int last = INTEGERS(COUNTS)[0] - 1;
    global const real *poles = REALS(POLE), *origins = REALS(ORIGIN), *offsets = REALS(OFFSET);
    const real own = poles[i];
    real product = offsets[last] - GAP(own, origins[last]);
    for (int k = 0; k < last; k++) {
        const real other = poles[k + (k >= i)];
        product *= (offsets[k] - GAP(own, origins[k])) / GAP(other, own);
    }
    REALS(EXACT_WEIGHT)[i] = copysign(sqrt(product), REALS(WEIGHT)[i]);
}

// `mixers` are [side][block][row][column]: the block's vectors in the bases of its halves.
kernel void make_mixers(
        global real *mixers, global const real *reals, global const int *integers,
        const long count, const int size) {
    const long task = get_global_id(0) / size, block = task % count;
    const int own = get_global_id(0) % size;
    if (task >= SIDES * count) return;
    const bool is_left = IS_SVD && task < count;
    global real *column = mixers + task * size * size + own;
    global const real *poles = REALS(POLE), *weights = REALS(EXACT_WEIGHT);
    global const int *roots = INTEGERS(ROOT_OF);
    const int k = roots[own], kept = k < 0 ? 0 : INTEGERS(COUNTS)[0];
    const real origin = k < 0 ? 0 : REALS(ORIGIN)[k], x = k < 0 ? 1 : REALS(OFFSET)[k];
    // With this factor the squares neither overflow nor vanish.
    const real factor = sqrt(fabs(x));
#define ENTRY(i) (is_left && (i) == 0 ? -factor \
    : weights[i] * (factor / (GAP(poles[i], origin) - x)) * (is_left ? poles[i] : 1))
    real squares = k < 0, lost = 0;
    for (int i = 0; i < kept; i++) {
        const real entry = ENTRY(i), term = entry * entry - lost, sum = squares + term;
        lost = (sum - squares) - term;
        squares = sum;
    }
    const real unit = 1 / sqrt(squares);
    for (int row = 0; row < size; row++) {
        const int i = roots[row];
        column[(long)row * size] = k < 0 || i < 0 ? (real)(row == own) : ENTRY(i) * unit;
    }
    // The first rotation of a bidiagonal block is of the null vectors, which only V has.
    for (int step = INTEGERS(COUNTS)[1] - 1; step >= is_left; step--) {
        const long from = (long)INTEGERS(TRANSPOSED_FROM)[step] * size;
        const long into = (long)INTEGERS(TRANSPOSED_INTO)[step] * size;
        const real c = REALS(COSINE)[step], s = REALS(SINE)[step];
        const real dropped = column[from], stays = column[into];
        column[from] = c * dropped + s * stays;
        column[into] = c * stays - s * dropped;
    }
}
