// What the products of a CSR matrix with a dense [columns][width] array `x` share. Without $HAS_X, they
// sum the rows. One work-item adds the terms of a row in their stored order, so tuning changes no bit.
//
// With $IS_SPLIT, long rows were cut into pieces, and `indptr` bounds those. `targets` has the row of `y`
// for a piece that is a whole row, and -1 for the others, whose `partials` are added by `add_pieces`.

#if $HAS_X
#define TERM(k, at) times(widened(data[k]), x[at])
#else
#define TERM(k, at) widened(data[k])
#endif

#if $IS_SPLIT
#define RESULTS(row, width) (targets[row] < 0 ? partials + (row) * (width) : y + targets[row] * (width))
#else
#define RESULTS(row, width) (y + (row) * (width))
#endif
