"""
Find a defect
=============

``anomaly_map`` scores how unlike a good sample each pixel's surroundings are. It needs no examples
of defects. Here a piece of brick lies in gravel.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import lbpspectral as ls

good, sample = np.vsplit(data.gravel(), 2)
sample = sample.copy()
sample[100:140, 300:360] = data.brick()[100:140, 300:360]

ls.plot.anomalies(sample, ls.anomaly_map(sample, [good]))
plt.show()
