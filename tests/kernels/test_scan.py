import gc
import weakref

import numpy as np

from lbpspectral.kernels.patterns import scan
from lbpspectral.kernels.patterns.binary import Signs
from lbpspectral.kernels.patterns.sampling import Circle


def test_a_plan_keeps_alive_the_table_that_it_points_to():
    """Two threads may plan at once. The cache then has one's pattern, and the other's plan."""
    arguments = "count", np.dtype(np.uint8), True
    scan._prepare(Signs(Circle(8, 1), "ri"), *arguments)
    pattern = Signs(Circle(8, 1), "ri")
    prepared = scan._prepare.__wrapped__(pattern, *arguments)
    table = weakref.ref(pattern.table)
    del pattern
    gc.collect()
    assert table().ctypes.data == scan.Plan(*prepared.plan).table
