// Runs a stream of small operations in one work-group. `codegen/fused/interpreter.py` describes the words.

typedef struct { long words[$SHORT]; } short_stream;

#if $IS_CPU
// One work-item takes each row in turn. Unrolling hundreds of loops would double the time to build.
#define PLAIN _Pragma("clang loop unroll(disable) vectorize(disable)")
#define EACH PLAIN for (int i = 0; i < row; i++)
#define BARRIER()
#else
// A work-item takes single elements.
#define PLAIN
#define EACH for (int i = 0; i < 1; i++)
#define BARRIER() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

// The element `i` of an operand's row.
#define AT(x, i) (x##_start + x##_at + (i) * x##_step)

#define OPERAND(x, k) \
    global const long *x##_words = step + $HEADER + $OPERAND * (k < operands ? k : 0); \
    const int x##_source = x##_words[0]; \
    const long x##_word = stream[at + max(x##_source, 0)], x##_step = x##_words[2]; \
    global uchar *x##_start = x##_words[1] + ( \
        x##_source > 0 ? buffers[x##_word & $BUFFER_MASK] + (x##_word >> $BUFFER_BITS) \
        : x##_source == $IN_STREAM ? (global uchar *)(stream + at) \
        : x##_source == $IN_SCRATCH ? work + scratch : (global uchar *)routine); \
    long x##_at = 0;

#define PLACE(x, k) \
    if (k < operands) x##_at = i0 * x##_step + i1 * x##_words[3] + i2 * x##_words[4] + i3 * x##_words[5];

kernel void interpret(
        global uchar *work, global long *table, const short_stream given, const int given_length,
        const int length, const int scratch, $PARAMETERS) {
    global uchar *buffers[] = {work, $BUFFERS};
    global long *stream = (global long *)work;
    const int me = $IS_CPU ? 0 : get_local_id(0), all = $IS_CPU ? 1 : get_local_size(0);
    for (int i = me; i < given_length; i += all) stream[i] = given.words[i];
    BARRIER();
    for (int at = 0; at < length;) {
        global long *routine = table + stream[at];
        global const long *step = routine + 2;
        for (int left = routine[0]; left > 0; left--) {
            const int opcode = step[0], operands = step[1], row = step[2], rows = step[6];
            OPERAND(out, 0) OPERAND(a, 1) OPERAND(b, 2) OPERAND(c, 3) OPERAND(d, 4)
            for (int item = me; item < ($IS_CPU ? rows : row * rows); item += all) {
                if (rows > 1) {
                    const uint n0 = $IS_CPU ? 1 : row, n1 = step[3], n2 = step[4];
                    const uint rest = item / n0, outer = rest < n1 ? 0 : rest / n1;
                    const uint i3 = outer < n2 ? 0 : outer / n2;
                    const long i0 = item - rest * n0, i1 = rest - outer * n1, i2 = outer - i3 * n2;
                    PLACE(out, 0) PLACE(a, 1) PLACE(b, 2) PLACE(c, 3) PLACE(d, 4)
                } else {
                    out_at = item * out_step; a_at = item * a_step; b_at = item * b_step;
                    c_at = item * c_step; d_at = item * d_step;
                }
                switch (opcode) {
$CASES
                }
            }
            BARRIER();
            step += $HEADER + $OPERAND * operands;
        }
        at += routine[1];
    }
}
