// What a snippet sees of a raw array, which is always in C order, and of `_ind`.

template <typename T, int N> struct CArray {
    typedef T value_type;
    typedef ptrdiff_t index_t;
    static const int ndim = N;
    T* _data;
    ptrdiff_t _size, _shape[N ? N : 1], _strides[N ? N : 1];

    ptrdiff_t size() const { return _size; }
    const ptrdiff_t* shape() const { return _shape; }
    const ptrdiff_t* strides() const { return _strides; }
    template <typename Index> ptrdiff_t _flat(const Index* index) const {
        ptrdiff_t flat = 0;
        #pragma unroll
        for (int axis = 0; axis < N; axis++) flat = flat * _shape[axis] + index[axis];
        return flat;
    }
#define ACCESS(qualifier) \
    qualifier T& operator[](ptrdiff_t flat) qualifier { return _data[flat]; } \
    qualifier T& operator[](const ptrdiff_t (&index)[N]) qualifier { return _data[_flat(index)]; } \
    template <typename Index> qualifier T& operator[](const Index (&index)[N]) qualifier { return _data[_flat(index)]; } \
    operator qualifier T*() qualifier { return _data; }
    ACCESS() ACCESS(const)
};

// A reduction's `_in_ind` and `_out_ind`.
struct __Count {
    ptrdiff_t _size;
    ptrdiff_t size() const { return _size; }
};

template <int N> struct CIndexer {
    typedef ptrdiff_t Index[N ? N : 1];
    static const int ndim = N;
    ptrdiff_t _size;
    Index _shape, _index;

    ptrdiff_t size() const { return _size; }
    const Index& shape() const { return _shape; }
    const Index& get() const { return _index; }
    void set(ptrdiff_t flat) {
        #pragma unroll
        for (int axis = N - 1; axis > 0; axis--) {
            _index[axis] = flat % _shape[axis];
            flat /= _shape[axis];
        }
        _index[0] = flat;
    }
};
