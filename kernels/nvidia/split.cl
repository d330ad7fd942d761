// A float32 is the exact sum of three bfloat16 numbers, unless it is not finite, or is below about 2^-110.
// Six of the nine products of such parts give a float32 product; the other three are below 2^-25 of it.

// Rounds two numbers to bfloat16, and leaves what remains of them.
FORCED uint take_part(float2 *pair) {
    uint packed;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair->y), "f"(pair->x));
    pair->x -= as_float(packed << 16);
    pair->y -= as_float(packed & 0xffff0000);
    return packed;
}

// The high, middle and low parts of two numbers. The low half of `w` is not 0 if they are not exact.
FORCED uint4 split_pair(float2 pair) {
    uint4 parts;
    parts.x = take_part(&pair);
    parts.y = take_part(&pair);
    uint low;
    __asm__("prmt.b32 %0, %1, %2, 0x7632;" : "=r"(low) : "r"(as_uint(pair.x)), "r"(as_uint(pair.y)));
    parts.z = low;
    parts.w = as_uint(pair.x) | as_uint(pair.y);
    return parts;
}

FORCED uint put_split1(local uchar *at, const int plane, const float value) {
    const uint4 parts = split_pair((float2)(value, 0));
    *(local ushort *)at = parts.x;
    *(local ushort *)(at + plane) = parts.y;
    *(local ushort *)(at + 2 * plane) = parts.z;
    return parts.w;
}

FORCED uint put_split2(local uchar *at, const int plane, const float2 values) {
    const uint4 parts = split_pair(values);
    *(local uint *)at = parts.x;
    *(local uint *)(at + plane) = parts.y;
    *(local uint *)(at + 2 * plane) = parts.z;
    return parts.w;
}

FORCED uint put_split4(local uchar *at, const int plane, const float4 values) {
    const uint4 first = split_pair(values.lo), second = split_pair(values.hi);
    *(local uint2 *)at = (uint2)(first.x, second.x);
    *(local uint2 *)(at + plane) = (uint2)(first.y, second.y);
    *(local uint2 *)(at + 2 * plane) = (uint2)(first.z, second.z);
    return first.w | second.w;
}

// Adds a warp's share of the product of two tiles, each in three planes. Tensor cores truncate what they add,
// so they only ever add 16 products of one magnitude, and the ordinary adder does the rest.
FORCED void multiply_split(
        float sums[2 * $DOWN][4 * $ACROSS], local const uchar *tiles, const int first_row, const int first_column) {
    const int left_plane = LEFT_TILE.lines * LEFT_TILE.pitch, right_plane = RIGHT_TILE.lines * RIGHT_TILE.pitch;
    local const uchar *left = tiles + lane_place(LEFT_TILE, first_row);
    local const uchar *right = tiles + 3 * left_plane + lane_place(RIGHT_TILE, first_column);
    #pragma unroll
    for (int step = 0; step < $STEPS; step++) {
        Fragment b[3 * $ACROSS];
        #pragma unroll
        for (int n = 0; n < 3 * $ACROSS; n++) b[n] = load_fragment(RIGHT_TILE, right + n % 3 * right_plane, n / 3, step);
        #pragma unroll
        for (int i = 0; i < $DOWN; i++) {
            Fragment a[3];
            #pragma unroll
            for (int n = 0; n < 3; n++) a[n] = load_fragment(LEFT_TILE, left + n * left_plane, i, step);
            #pragma unroll
            for (int j = 0; j < 2 * $ACROSS; j++) {
                const Fragment *own = b + j / 2 * 3;
                float large[4] = {0, 0, 0, 0}, small[4] = {0, 0, 0, 0};
                multiply_fragments(small, small + 2, a[0], own[2], j % 2);
                multiply_fragments(small, small + 2, a[1], own[1], j % 2);
                multiply_fragments(small, small + 2, a[2], own[0], j % 2);
                multiply_fragments(small, small + 2, a[0], own[1], j % 2);
                multiply_fragments(small, small + 2, a[1], own[0], j % 2);
                multiply_fragments(large, large + 2, a[0], own[0], j % 2);
                #pragma unroll
                for (int n = 0; n < 4; n++) sums[2 * i + n / 2][2 * j + n % 2] += large[n] + small[n];
            }
        }
    }
}

// Whether a sum overflowed, or is so small that its parts were subnormal.
FORCED bool has_extremes(float sums[2 * $DOWN][4 * $ACROSS]) {
    bool found = false;
    #pragma unroll
    for (int n = 0; n < 8 * $DOWN * $ACROSS; n++) {
        const float size = fabs(sums[n / (4 * $ACROSS)][n % (4 * $ACROSS)]);
        found |= size != 0 && !(size >= 0x1p-100f && size < INFINITY);
    }
    return found;
}

FORCED void multiply_plainly(float sums[2 * $DOWN][4 * $ACROSS], const float *lefts, const float *rights) {
    #pragma unroll
    for (int i = 0; i < 2 * $DOWN; i++) {
        #pragma unroll
        for (int j = 0; j < 4 * $ACROSS; j++) sums[i][j] = fma(lefts[i], rights[j], sums[i][j]);
    }
}
