"""
See a local binary pattern
==========================

A local binary pattern compares a pixel with its neighbors on a circle. Each neighbor that is at
least as bright gives a 1. Counting the patterns of all pixels describes a texture.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import lbpspectral as ls

patch = np.array([[40, 60, 150], [50, 110, 200], [70, 180, 230]], np.uint8)
code = ls.lbp(patch).item()

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
left.imshow(patch, cmap="gray", vmin=0, vmax=255)
for point, angle in enumerate(np.arange(8) * np.pi / 4):
    circle = {"boxstyle": "circle", "facecolor": "gold" if code >> point & 1 else "white"}
    place = 1 + np.cos(angle), 1 - np.sin(angle)
    left.text(*place, code >> point & 1, ha="center", va="center", bbox=circle)
left.set(title=f"One pixel's code is {code:08b}", xticks=[], yticks=[])

middle.imshow(ls.lbp(data.brick()[:96, :96], mapping="riu2"))
middle.set(title="The riu2 label of each pixel of a wall", xticks=[], yticks=[])

for name in ("brick", "grass", "gravel"):
    right.plot(ls.lbp_histogram(getattr(data, name)(), mapping="riu2"), "o-", label=name)
right.set(title="Histograms tell textures apart", xlabel="riu2 label", ylabel="Share of pixels")
right.legend()
plt.show()
