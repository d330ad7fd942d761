// The last step of a real transform whose lines were too short to do it: a work-item takes two elements.
#define TILE 1
#define FLAGS 1
#define ATTRIBUTES
typedef Real Part;

INLINE void transform(const Pass *pass, local Part *tile, local uint *flags, const Index group) {
    const Line line = locate(pass, group * get_local_size(0) + get_local_id(0));
    const Index near = line.column, far = near ? pass->count - near : 0;
    const Complex low = read_complex(pass, &line, near), high = read_complex(pass, &line, far);
    if (!line.exists) return;
    store_untangled(pass, &line, near, low, high);
    if (far != near) store_untangled(pass, &line, far, high, low);
}
