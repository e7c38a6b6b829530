"""
Segment a scene
===============

``Model.segment`` gives each pixel of a scene a label. The model here has seen one strip of each
surface, from a part that is not in the scene.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import lbpspectral as ls

surfaces = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
model = ls.train([own[-128:] for own in surfaces.values()], list(surfaces))

y, x = np.indices((360, 480))
regions = np.where(np.hypot(y - 180, x - 240) < 105, 0, 1 + (x > 240 + 50 * np.sin(y / 45)))
scene = np.choose(regions, [own[:360, :480] for own in surfaces.values()])

ls.plot.label_map(scene, model.segment(scene, window=61))
plt.show()
