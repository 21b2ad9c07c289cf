from kireme.text.kernels import kernel


def test_a_kernel_with_nowhere_to_cache_still_compiles():
    def double(number):
        return 2 * number

    # numba caches by source file, so without one it is as helpless as on a read-only install.
    double.__code__ = double.__code__.replace(co_filename="<no file>")
    assert kernel(double)(21) == 42
