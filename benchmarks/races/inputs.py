"""What the races run on."""

import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
from skimage import data as pictures

import lbpspectral as ls


class Inputs:
    """Real pictures from scikit-image, and the data sets if there are any. `tiny` shrinks all."""

    def __init__(self, data, tiny):
        self.data = data
        self.tiny = tiny
        self.side = 48 if tiny else 512
        self.folder = tempfile.TemporaryDirectory()
        self.random = np.random.default_rng(0)
        self.gray = pictures.grass()[: self.side, : self.side].copy()
        self.color = pictures.coffee()[300:348, :48].copy() if tiny else pictures.astronaut()

    def content(self, name):
        return {
            "smooth": pictures.camera()[: self.side, : self.side].copy(),
            "flat": np.full_like(self.gray, 128),
            "noise": self.random.integers(0, 256, self.gray.shape, np.uint8),
        }[name]

    def untied(self, image, side=96):
        """A corner as floats from 0 to 1, with a grain that leaves no ties.

        Peers leave ties to rounding, so their answers are checked on this.
        """
        corner = image[:side, :side]
        return (corner + 2 + self.random.uniform(-2, 2, corner.shape)) / 259

    def large(self, image, megapixels=24):
        scale = (megapixels / 24) ** 0.5
        rows, columns = (60, 90) if self.tiny else (round(4000 * scale), round(6000 * scale))
        widths = ((0, rows), (0, columns), (0, 0))[: image.ndim]
        tiled = np.pad(image, widths, "symmetric")[:rows, :columns]
        # Grain keeps the repeats from being learned by a branch predictor or a table of colors.
        return tiled ^ self.random.integers(0, 4, tiled.shape, np.uint8)

    def tiles(self, image, count, side):
        if self.tiny:
            count, side = 8, min(side, 40)
        corners = self.random.integers(0, len(image) - side, (count, 2))
        return np.stack([image[y : y + side, x : x + side] for y, x in corners])

    @cached_property
    def cube(self):
        """With a grain, as a measured cube has, so that no two pixels are alike."""
        smooth = ls.recover_reflectance(self.color)
        grain = self.random.uniform(0.97, 1, smooth.shape).astype(np.float32)
        return smooth.copy(data=(smooth.values * 0.98 + 0.01) * grain)

    @cached_property
    def photographs(self):
        if self.data:
            return ls.datasets.load(self.data / "dtd68")
        return ls.datasets.sample(4, 4, 24) if self.tiny else ls.datasets.sample(68, 20, 96)

    @cached_property
    def brodatz(self):
        if self.data:
            return ls.datasets.brodatz32(self.data / "brodatz32")
        textures = ls.datasets.sample(4, 4, 24) if self.tiny else ls.datasets.sample(32, 64)
        return ls.datasets.TextureSet(textures.images[..., 1], textures.labels)

    def path(self, name):
        return Path(self.folder.name) / name
