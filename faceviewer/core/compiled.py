"""How loops are compiled. Importing numba is slow, so only the modules with loops import this.

In a hot loop, index with `np.uint32`: numba tests each signed index for counting from the end.
"""

import numba

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# May reorder sums, so as to use the processor's vector units. NaN and infinity keep their meaning.
vector_kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)
