// Connected components by union-find. A root is the lowest index of its set, so no order of work shows.
//
// `mask` has background after the end of each axis but the first, so that a neighbour is a fixed step away.
// $ALONG_ROWS says whether neighbours within a row are joined. For each neighbour in an earlier row, `steps`
// holds the rows and the columns to it, and whether it is diagonal with a way round the corner.
//
// Each block of the mask is labelled alone: `near` gets an element's root within its block, or -1. Those
// roots are joined across the seams in `parents`, and then get their own roots in `near`. So in the end
// near[near[i]] is the root of i, and `words` has a bit for each element that is a root.

// Hangs the greater under the less, and goes on with the parent that it had. Every access is atomic.
#define UNITE(parents, first, second) \
    for (int a = (first), b = (second); a != b;) { \
        const int high = max(a, b); \
        b = min(a, b); \
        a = atomic_min(parents + high, b); \
        if (a == high) break; \
    }

// Whether other links connect two neighbours: that of the elements before them, or a way round their corner.
static inline bool is_implied(global const uchar *mask, const int at, const int other, global const int *own) {
    if (own[2]) return mask[at + own[1]] || mask[other - own[1]];
    return $ALONG_ROWS && other > 0 && mask[at - 1] && mask[other - 1];
}

static inline bool is_root_of_all(global int *near, global const int *parents, const int at) {
    if (near[at] != at) return false;
    int root = at;
    while (parents[root] != root) root = parents[root];
    near[at] = root;
    return root == at;
}

// A CPU's work-item takes the 32 elements of a word. A GPU's work-group takes 32 words.
kernel void find_roots(global int *near, global const int *parents, global uint *words, const int size) {
#if $IS_CPU
    const int word = get_global_id(0), first = 32 * word;
    if (first >= size) return;
    uint bits = 0;
    bool has_roots = first + 32 > size;
    if (!has_roots) {
        #pragma unroll
        for (int bit = 0; bit < 32; bit++) has_roots |= near[first + bit] == first + bit;
    }
    for (int bit = 0; has_roots && bit < min(32, size - first); bit++) {
        bits |= (uint)is_root_of_all(near, parents, first + bit) << bit;
    }
    words[word] = bits;
#else
    local uint bits[32];
    const int me = get_local_id(0), apart = get_local_size(0), first = get_group_id(0) * 1024;
    for (int word = me; word < 32; word += apart) bits[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int own = me; own < 1024; own += apart) {
        if (first + own < size && is_root_of_all(near, parents, first + own)) {
            atomic_or(bits + own / 32, 1u << (own % 32));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int word = me; word < 32; word += apart) {
        if (first + 32 * word < size) words[first / 32 + word] = bits[word];
    }
#endif
}
