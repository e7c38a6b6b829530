"""Draw the README's picture, from scikit-image's CC0 photographs: python docs/overview.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import lbpspectral as ls

surfaces = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
model = ls.train([own[-128:] for own in surfaces.values()], list(surfaces))
y, x = np.indices((256, 384))
regions = np.where(np.hypot(y - 128, x - 192) < 80, 0, 1 + (x > 192 + 40 * np.sin(y / 35)))
scene = np.choose(regions, [own[:256, :384] for own in surfaces.values()])

good, sample = np.vsplit(data.gravel()[:, :384].copy(), 2)
sample[100:140, 220:280] = data.brick()[100:140, 300:360]

columns = {
    "Relight": (
        data.chelsea(),
        ls.relight(data.chelsea(), "3500K", normalize="max").clip(0, 1),
        None,
    ),
    "Segment": (scene, np.searchsorted(model.classes, model.segment(scene, window=61)), "cividis"),
    "Find a defect": (sample, ls.anomaly_map(sample, [good]), "inferno"),
}
figure, axes = plt.subplots(2, 3, figsize=(8, 3.9), layout="constrained")
for (top, bottom), (title, (given, found, colors)) in zip(axes.T, columns.items()):
    top.imshow(given, cmap="gray")
    top.set_title(title)
    bottom.imshow(found, cmap=colors)
    top.set_axis_off()
    bottom.set_axis_off()
figure.savefig(Path(__file__).parent / "_static/overview.png", dpi=100)
