// What the Householder kernels share. A work-group is $SUBGROUPS subgroups of $LANES work-items, and a subgroup takes one
// vector at a time. A lone work-item needs no barriers, so many of those may share a work-group.
// The other placeholders are explained in clarray/codegen/library/linalg/orthogonal.py.

#pragma OPENCL FP_CONTRACT ON

typedef $REAL real;
typedef $NUMBER number;
typedef $PACK pack;

#define LANES $LANES
#define SUBGROUPS $SUBGROUPS
#define WORKGROUP (LANES * SUBGROUPS)
#define WIDTH $WIDTH
#define UNROLL 4
#define WORKGROUP_KERNEL kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1)))

#if WORKGROUP > 1
#define SHARED local
#define MEMBER ((int)get_local_id(0))
#define WORKGROUP_NUMBER ((long)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define SHARED private
// A function, because compilers warn of a constant in a condition.
static inline int only_member(void) { return 0; }
#define MEMBER only_member()
#define WORKGROUP_NUMBER ((long)get_global_id(0))
#define BARRIER()
#endif
#define LANE (MEMBER % LANES)
#define SUBGROUP (MEMBER / LANES)

#if $IS_COMPLEX
#define REAL_PART(a) ((a).x)
#define IMAGINARY_PART(a) ((a).y)
#define FROM_REAL(a) ((number)((a), 0))
#define CONJUGATE(a) ((number)((a).x, -(a).y))
static inline number times(number a, number b) {
    return (number)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
#else
#define REAL_PART(a) (a)
#define IMAGINARY_PART(a) ((real)0)
#define FROM_REAL(a) ((number)(a))
#define CONJUGATE(a) (a)
#define times(a, b) ((a) * (b))
#endif
#define ZERO FROM_REAL(0)

// A pack is WIDTH numbers: one, or as many as eight reals hold.
#if WIDTH == 1
#define LOAD(at) (*(at))
#define STORE(value, at) (*(at) = (value))
#define pack_times(a, b) times(a, b)
#define pack_dot(a, b) times(CONJUGATE(a), b)
#define pack_total(a) (a)
#else
// Not vload8 and vstore8, which some CPU runtimes call instead of inlining.
typedef struct __attribute__((packed)) { pack whole; } loose_pack;
#define LOAD(at) (((global const loose_pack *)(at))->whole)
#define STORE(value, at) (((global loose_pack *)(at))->whole = (value))
#if $IS_COMPLEX
#define TRANSPOSED(a) ((a).s10325476 * (pack)(-1, 1, -1, 1, -1, 1, -1, 1))
#define pack_times(a, b) ((a) * (b).x + TRANSPOSED(a) * (b).y)
#define pack_dot(a, b) ((a).s00224466 * (b) - (a).s11335577 * TRANSPOSED(b))
#define pack_total(a) (((a).s01 + (a).s23) + ((a).s45 + (a).s67))
#else
#define pack_times(a, b) ((a) * (b))
#define pack_dot(a, b) ((a) * (b))
#define pack_total(a) ((((a).s0 + (a).s1) + ((a).s2 + (a).s3)) + (((a).s4 + (a).s5) + ((a).s6 + (a).s7)))
#endif
#endif

// The sum over each run of `span` members, for all of them. `room` holds 2 * WORKGROUP numbers.
static inline number sum_over(number own, const int span, SHARED number *room) {
    if (span == 1) return own;
    const int parts = span > 256 ? 16 : span > 32 ? 8 : span > 8 ? 4 : 1;
    const int place = MEMBER % span, start = MEMBER - place;
    room[MEMBER] = own;
    BARRIER();
    if (place < parts) {
        for (int i = parts; i < span; i += parts) own += room[MEMBER + i];
        room[WORKGROUP + MEMBER] = own;
    }
    BARRIER();
    number total = room[WORKGROUP + start];
    for (int i = 1; i < parts; i++) total += room[WORKGROUP + start + i];
    return total;
}

// A subgroup subtracts the first `terms` of x1 * f1 and x2 * f2 from y, within [first, end).
// Each lane returns its share of the product of v's adjoint with the new y.
static inline __attribute__((always_inline)) number update_and_dot(
        global number *y, const int terms, global const number *x1, const number f1,
        global const number *x2, const number f2, global const number *v, const long first, const long end) {
    const int stride = LANES * WIDTH;
    pack sums[UNROLL], ys[UNROLL], vs[UNROLL];
    #pragma unroll
    for (int u = 0; u < UNROLL; u++) sums[u] = (pack)(0);
    long i = first + LANE * WIDTH;
    // All loads of a round come before its stores, so that they can be in flight together.
    for (; i + (UNROLL - 1) * stride + WIDTH <= end; i += UNROLL * stride) {
        #pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            ys[u] = LOAD(y + i + u * stride);
            vs[u] = LOAD(v + i + u * stride);
            if (terms > 0) ys[u] -= pack_times(LOAD(x1 + i + u * stride), f1);
            if (terms > 1) ys[u] -= pack_times(LOAD(x2 + i + u * stride), f2);
        }
        #pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            if (terms > 0) STORE(ys[u], y + i + u * stride);
            sums[u] += pack_dot(vs[u], ys[u]);
        }
    }
    for (; i + WIDTH <= end; i += stride) {
        ys[0] = LOAD(y + i);
        vs[0] = LOAD(v + i);
        if (terms > 0) ys[0] -= pack_times(LOAD(x1 + i), f1);
        if (terms > 1) ys[0] -= pack_times(LOAD(x2 + i), f2);
        if (terms > 0) STORE(ys[0], y + i);
        sums[0] += pack_dot(vs[0], ys[0]);
    }
    const pack sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    number total = pack_total(sum);
#if WIDTH > 1
    for (; i < end; i++) {
        number updated = y[i];
        if (terms > 0) updated -= times(x1[i], f1);
        if (terms > 1) updated -= times(x2[i], f2);
        if (terms > 0) y[i] = updated;
        total += times(CONJUGATE(v[i]), updated);
    }
#endif
    return total;
}

// H = I - tau v v^H with v = (1, scale * x). Its adjoint takes (alpha, x) to (beta, 0).
typedef struct {
    number tau, scale;
    real beta;
} reflector;

// `squares` is the squared norm of x. The signs are LAPACK's.
static inline reflector reflector_for(const number alpha, const real squares) {
    const real re = REAL_PART(alpha), im = IMAGINARY_PART(alpha), total = re * re + im * im + squares;
    reflector made = {ZERO, ZERO, re};
    // The matrix was scaled, so what is too small to square is far below its rounding errors.
    if (fabs(im) + squares == 0 || total < ${LIMIT}_MIN / ${LIMIT}_EPSILON) return made;
    made.beta = -copysign(sqrt(total), re);
    made.tau = (FROM_REAL(made.beta) - alpha) / made.beta;
    const number gap = alpha - FROM_REAL(made.beta);
#if $IS_COMPLEX
    made.scale = CONJUGATE(gap) / (gap.x * gap.x + gap.y * gap.y);
#else
    made.scale = 1 / gap;
#endif
    return made;
}
