// The arithmetic of the sparse kernels. A matrix stores $DATA, and results are $VALUE.

typedef $VALUE value_t;
typedef $INDEX index_t;

static inline value_t widened(const $DATA a) {
    return $WIDENED;
}

static inline value_t plus(const value_t a, const value_t b) {
    return $PLUS;
}

static inline value_t times(const value_t a, const value_t b) {
    return $TIMES;
}
