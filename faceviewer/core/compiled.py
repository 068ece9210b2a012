"""How loops are compiled. Importing numba is slow, so only the modules with loops import this."""

import numba

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
