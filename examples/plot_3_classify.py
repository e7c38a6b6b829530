"""
Train and classify
==================

A model learns three surfaces from four tiles each. It is then shown other parts of them, as a
simulated camera takes them: turned, zoomed, blurred, noisy and at another exposure.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import lbpspectral as ls

names = np.repeat(["brick", "grass", "gravel"], 4)
surfaces = [data.brick(), data.grass(), data.gravel()]
training = [tile for surface in surfaces for tile in np.hsplit(surface[:128], 4)]
others = [tile for surface in surfaces for tile in np.hsplit(surface[-128:], 4)]

model = ls.train(training, names)
retaken = ls.capture(others, seed=0)
labels = model.predict(retaken)

figure, axes = plt.subplots(2, 6, figsize=(10, 4), layout="constrained")
for panel, image, label, name in zip(axes.flat, retaken, labels, names):
    panel.imshow(image, cmap="gray", vmin=0, vmax=255)
    panel.set_title(label, color="green" if label == name else "red")
    panel.set_axis_off()
figure.suptitle(f"{(labels == names).sum()} of {len(names)} right")
plt.show()
