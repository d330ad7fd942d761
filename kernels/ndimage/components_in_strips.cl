// A CPU's blocks for components.cl: a work-item labels `strip` consecutive elements, without atomics.
// Eight elements that are alike go at once. Others take few branches, which noise would make unpredictable.

static inline int root_of(global int *links, int at) {
    for (int parent = links[at]; parent != at; parent = links[at]) at = links[at] = links[parent];
    return at;
}

static inline void unite(global int *links, const int first, const int second) {
    const int a = root_of(links, first), b = root_of(links, second);
    links[max(a, b)] = min(a, b);
}

#if $HAS_VECTORS
#define ONES 0x0101010101010101UL

// Eight bytes at any alignment.
typedef struct __attribute__((packed)) { ulong bytes; } eight_t;

// A byte of 1 for each of eight elements that is set, the first lowest.
static inline ulong eight(global const uchar *mask) {
    const ulong bytes = ((global const eight_t *)mask)->bytes;
    const ulong ones = ((bytes & 127 * ONES) + 127 * ONES | bytes) >> 7 & ONES;
#ifdef __ENDIAN_LITTLE__
    return ones;
#else
    return as_ulong(as_uchar8(ones).s76543210);
#endif
}
#endif

// Links each element to the first of its run.
static inline void find_runs(global const uchar *mask, global int *links, const int start, const int end) {
    int last = -1;
    for (int at = start; at < end;) {
#if $HAS_VECTORS && $ALONG_ROWS
        if (at + 8 <= end && eight(mask + at) == (last < 0 ? 0UL : ONES)) {
            vstore8((int8)last, 0, links + at);
            at += 8;
            continue;
        }
#endif
        for (const int stop = min(at + 8, end); at < stop; at++) {
            links[at] = last = ($ALONG_ROWS ? min((uint)last, (uint)at) : at) | -(mask[at] == 0);
        }
    }
}

static inline void join_runs(
        global const uchar *mask, global int *links, const int start, const int end, const int width,
        global const int *own) {
    const int right = own[1], step = own[0] * width + right, is_corner = own[2];
    for (int at = start - step; at < end; at++) {
#if $HAS_VECTORS
        for (; at + step > 0 && at + 8 < end; at += 8) {
            global const uchar *here = mask + at, *there = here + step;
            ulong due = eight(here) & eight(there);
            if (is_corner) due &= ~(eight(here + right) | eight(there - right));
            else if ($ALONG_ROWS) due &= ~(eight(here - 1) & eight(there - 1));
            for (; due; due &= due - 1) {
                const int found = at + (int)(63 - clz(due & -due)) / 8;
                unite(links, links[found], links[found + step]);
            }
        }
#endif
        if (mask[at] && mask[at + step] && !is_implied(mask, at, at + step, own)) unite(links, at, at + step);
    }
}

kernel void label_blocks(
        global const uchar *mask, global const int *steps, global int *near, global int *parents,
        const int size, const int width, const int neighbours, const int strip) {
    const int start = get_global_id(0) * strip, end = start + min(strip, size - start);
    find_runs(mask, near, start, end);
    for (int k = 0; k < neighbours; k++) join_runs(mask, near, start, end, width, steps + 3 * k);
    // A link leads backwards, to an element that has its root already.
    for (int at = start; at < end;) {
#if $HAS_VECTORS
        const int first = near[at];
        if (at + 8 <= end && first != at && all(vload8(0, near + at) == first)) {
            if (first >= 0) vstore8((int8)near[first], 0, near + at);
            at += 8;
            continue;
        }
#endif
        for (const int stop = min(at + 8, end); at < stop; at++) {
            near[at] = near[min((uint)near[at], (uint)at)];
            if (near[at] == at) parents[at] = at;
        }
    }
}

// Only the first `reach` elements of a strip have neighbours in earlier ones.
kernel void join_blocks(
        global const uchar *mask, global const int *steps, global const int *near, global int *parents,
        const int size, const int width, const int neighbours, const int strip, const int reach) {
    const long number = get_global_id(0), start = number / reach * strip;
    if (start + number % reach >= size) return;
    const int at = start + number % reach;
    if (!mask[at]) return;
    if ($ALONG_ROWS && at == start && at > 0 && mask[at - 1]) UNITE(parents, near[at], near[at - 1])
    for (int k = 0; k < neighbours; k++) {
        const int other = at + steps[3 * k] * width + steps[3 * k + 1];
        if (other < 0 || other >= start) continue;
        if (mask[other] && !is_implied(mask, at, other, steps + 3 * k)) UNITE(parents, near[at], near[other])
    }
}
