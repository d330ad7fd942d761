// Runs a stream of small operations in one work-group. `codegen/fused/interpreter.py` describes the words.

typedef struct { long words[$SHORT]; } short_stream;

// A step with its addresses worked out. That is a chain of slow loads, so a GPU does it for many steps at once.
typedef struct {
    global uchar *starts[5];
    long strides[5];
    global const long *words;
    int opcode, operands, row, rows;
} decoded_step;

#if $IS_CPU
// One work-item takes each row in turn. Unrolling hundreds of loops would double the time to build.
#define PLAIN _Pragma("clang loop unroll(disable) vectorize(disable)")
#define AHEAD PLAIN
#define EACH PLAIN for (int i = 0; i < row; i++)
#define BARRIER()
#define SHARED private
#define AT_ONCE 1
#else
// A work-item takes single elements. Unrolling lets loads overlap, but for all folds it would triple the time to build.
#define PLAIN _Pragma("unroll 1")
#define AHEAD _Pragma("unroll 4")
#define EACH for (int i = 0; i < 1; i++)
#define BARRIER() barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#define SHARED local
#define AT_ONCE 64
#endif

// The element `i` of an operand's row.
#define AT(x, i) (x##_start + x##_at + (i) * x##_step)

#define OPERAND(x, k) \
    global uchar *x##_start = steps[n].starts[k]; \
    const long x##_step = steps[n].strides[k]; \
    long x##_at = 0;

#define PLACE(x, k) \
    if (k < operands) { \
        global const long *strides = step + $HEADER + $OPERAND * k + 3; \
        x##_at = i0 * x##_step + i1 * strides[0] + i2 * strides[1] + i3 * strides[2]; \
    }

kernel void interpret(
        global uchar *work, global long *table, const short_stream given, const int given_length,
        const int first, const int length, const int scratch, $PARAMETERS) {
    SHARED decoded_step steps[AT_ONCE];
    global uchar *buffers[] = {work, $BUFFERS};
    global long *stream = (global long *)work;
    const int me = $IS_CPU ? 0 : get_local_id(0), all = $IS_CPU ? 1 : get_local_size(0);
    for (int i = me; i < given_length; i += all) stream[i] = given.words[i];
    BARRIER();
    for (int done = first; done < length; done += AT_ONCE) {
        const int count = min(AT_ONCE, length - done);
        for (int n = me; n < count; n += all) {
            const long place = stream[done + n];
            global long *step = table + (int)place, *data = stream + (place >> 32);
            const int operands = step[1];
            #pragma unroll
            for (int k = 0; k < 5; k++) {
                global const long *own = step + $HEADER + $OPERAND * (k < operands ? k : 0);
                const int source = own[0];
                const long word = data[max(source, 0)];
                steps[n].strides[k] = own[2];
                steps[n].starts[k] = own[1] + (
                    source >= 0 ? buffers[word & $BUFFER_MASK] + (word >> $BUFFER_BITS)
                    : source == $IN_STREAM ? (global uchar *)data
                    : source == $IN_SCRATCH ? work + scratch : (global uchar *)step);
            }
            steps[n].words = step;
            steps[n].opcode = step[0];
            steps[n].operands = operands;
            steps[n].row = step[2];
            steps[n].rows = step[6];
        }
        BARRIER();
        for (int n = 0; n < count; n++) {
            global const long *step = steps[n].words;
            const int opcode = steps[n].opcode, operands = steps[n].operands, row = steps[n].row, rows = steps[n].rows;
            OPERAND(out, 0) OPERAND(a, 1) OPERAND(b, 2) OPERAND(c, 3) OPERAND(d, 4)
            for (int item = me; item < ($IS_CPU ? rows : row * rows); item += all) {
                if (rows > 1) {
                    const uint n0 = $IS_CPU ? 1 : row, n1 = step[3], n2 = step[4];
                    const uint rest = item / n0, outer = rest < n1 ? 0 : rest / n1;
                    const uint i3 = outer < n2 ? 0 : outer / n2;
                    const long i0 = item - rest * n0, i1 = rest - outer * n1, i2 = outer - i3 * n2;
                    PLACE(out, 0) PLACE(a, 1) PLACE(b, 2) PLACE(c, 3) PLACE(d, 4)
                } else if (item) {
                    out_at = item * out_step; a_at = item * a_step; b_at = item * b_step;
                    c_at = item * c_step; d_at = item * d_step;
                }
                switch (opcode) {
$CASES
                }
            }
            BARRIER();
        }
    }
}
