import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from faceviewer.storage.packed import pack, unpack

DTYPES = st.sampled_from(["<f2", ">f8", "u1", "<i4", "?", "<U3"])


@given(st.dictionaries(st.text(), hnp.arrays(DTYPES, hnp.array_shapes(min_dims=0, min_side=0))))
def test_arrays_come_back(arrays):
    back = unpack(pack({name: array.T for name, array in arrays.items()}))
    assert list(back) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array.T, strict=True)


def test_damage_and_objects_are_refused():
    data = pack({"a": np.arange(4.0)})
    for damaged in (data[:-1], data + b"x", b"", data.replace(b"<f8", b"|O8")):
        with pytest.raises(ValueError):
            unpack(damaged)
    with pytest.raises(TypeError):
        pack({"a": np.array([None])})
