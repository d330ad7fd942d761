cdef extern from *:
    """
    typedef int (*set_argument_t)(void *, unsigned, size_t, const void *);
    typedef int (*enqueue_t)(void *, void *, unsigned, const size_t *, const size_t *, const size_t *, unsigned, void *, void *);

    #define WHOLE(code, type) \\
        case code: { \\
            const long long given = PyLong_AsLongLong(item); \\
            const type value = (type)given; \\
            return PyErr_Occurred() || (long long)value != given || set(kernel, at, sizeof value, &value); \\
        }
    #define REAL(code, type) \\
        case code: { \\
            const type value = (type)PyFloat_AsDouble(item); \\
            return PyErr_Occurred() || set(kernel, at, sizeof value, &value); \\
        }

    /* Not 0 if it failed. The codes are those of `Kernel.codes`. */
    static int set_argument(set_argument_t set, void *kernel, unsigned at, char code, PyObject *item) {
        static PyObject *int_ptr;
        switch (code) {
        WHOLE('b', signed char) WHOLE('B', unsigned char) WHOLE('h', short) WHOLE('H', unsigned short)
        WHOLE('i', int) WHOLE('I', unsigned) WHOLE('q', long long) REAL('f', float) REAL('d', double)
        case 'Q': {
            const unsigned long long value = PyLong_AsUnsignedLongLongMask(item);
            return PyErr_Occurred() || set(kernel, at, sizeof value, &value);
        }
        case 'V':
            return !PyBytes_Check(item) || set(kernel, at, PyBytes_GET_SIZE(item), PyBytes_AS_STRING(item));
        case 'P': {
            void *memory = NULL;
            if (item != Py_None) {
                if (!int_ptr && !(int_ptr = PyUnicode_InternFromString("int_ptr"))) return 1;
                PyObject *address = PyObject_GetAttr(item, int_ptr);
                if (!address) return 1;
                memory = PyLong_AsVoidPtr(address);
                Py_DECREF(address);
            }
            return PyErr_Occurred() || set(kernel, at, sizeof memory, &memory);
        }
        }
        return 1;
    }

    static int launch_directly(
            PyObject *driver, PyObject *handle, PyObject *codes, PyObject *arguments, PyObject *global, PyObject *local) {
        if (!(PyTuple_Check(global) && PyTuple_Check(local) && (PyList_Check(arguments) || PyTuple_Check(arguments))))
            return 0;
        const Py_ssize_t count = PyBytes_GET_SIZE(codes), axes = PyTuple_GET_SIZE(global);
        if (PySequence_Fast_GET_SIZE(arguments) != count || PyTuple_GET_SIZE(local) != axes || axes > 3) return 0;
        const set_argument_t set = (set_argument_t)PyLong_AsVoidPtr(PyTuple_GET_ITEM(driver, 0));
        const enqueue_t enqueue = (enqueue_t)PyLong_AsVoidPtr(PyTuple_GET_ITEM(driver, 1));
        void *queue = PyLong_AsVoidPtr(PyTuple_GET_ITEM(driver, 2)), *kernel = PyLong_AsVoidPtr(handle);
        size_t sizes[2][3];
        int failed = 0;
        for (Py_ssize_t axis = 0; axis < axes && !failed; axis++) {
            sizes[0][axis] = PyLong_AsSize_t(PyTuple_GET_ITEM(global, axis));
            sizes[1][axis] = PyLong_AsSize_t(PyTuple_GET_ITEM(local, axis));
            failed = PyErr_Occurred() || !sizes[0][axis];
        }
        for (Py_ssize_t at = 0; at < count && !failed; at++)
            failed = set_argument(set, kernel, at, PyBytes_AS_STRING(codes)[at], PySequence_Fast_GET_ITEM(arguments, at));
        PyErr_Clear();
        return !failed && !enqueue(queue, kernel, axes, NULL, sizes[0], sizes[1], 0, NULL, NULL);
    }
    """
    bint _launch_directly "launch_directly"(tuple, object, bytes, object, object, object)
