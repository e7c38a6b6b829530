"""The simulation behind the illuminant study: stacks of images, relit one light at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from ..arrays.checks import white_level
from ..datasets.texture_set import TextureSet
from ..kernels.recovery.palette import paint
from ..spectral.cameras import CameraLike
from ..spectral.illuminants import IlluminantLike, Illuminants
from ..spectral.origin import Origin, trace
from ..spectral.recovery import Recovery, prepare
from ..spectral.reflectances import ReflectancesLike, reflectance_cube, reflectance_values
from ..spectral.spaces import Space, color_space
from ..spectral.view import View


@dataclass(frozen=True)
class Relighter:
    """Gives what `relight(..., normalize="max")` does, but recovers each color once for all
    lights, and holds the images under only one of them."""

    recoveries: dict[str, Recovery]  # By source light. Measured cubes need none.
    view: View
    bits: int | None

    @classmethod
    def of(
        cls,
        textures: TextureSet,
        lights: Illuminants,
        camera: CameraLike,
        method: str,
        training: ReflectancesLike | None,
        bits: int | None,
    ) -> "Relighter":
        if textures.wavelengths is not None:
            if training is not None:
                raise ValueError("textures holds measured cubes, so no training set applies.")
            for own in textures.images:  # Eq. 6 takes out their scale, percent included.
                reflectance_values(reflectance_cube("textures", textures.cube(own)), "textures")
            return cls({}, _view(lights, camera, textures.wavelengths), bits)
        for image in textures.images:
            white_level(image.dtype)
            if image.dtype.kind == "f":
                trace(three_channels(image, 2), textures.space, "D65")
        own = textures.has_own_lights
        sources: dict[str, IlluminantLike] = (
            {name: name for name in textures.lights.tolist()}
            if own
            else {"": cast("IlluminantLike", textures.illuminant)}
        )
        space = color_space(textures.space)
        recoveries = {
            key: prepare(Origin(space, (light,), textures.rendering), method, training, None)
            for key, light in sources.items()
        }
        return cls(recoveries, _view(lights, camera, next(iter(recoveries.values())).grid), bits)

    @property
    def space(self) -> Space:
        return self.view.space

    @property
    def settings(self) -> dict[str, object]:
        provenance = [recovery.provenance for recovery in self.recoveries.values()]
        provenance = provenance or [{"method": "measured", "source_illuminant": "none"}]
        sources = ", ".join(own["source_illuminant"] for own in provenance)
        extra = {"source_illuminant": sources, "camera": self.view.camera, "normalize": "max"}
        return {**provenance[0], **extra, "bits": self.bits, "simulated": 1}

    def each_light(self, images: np.ndarray, source: str) -> Iterator[np.ndarray]:
        """The images under each light in turn, as (image, y, x, 3). Each overwrites the last."""
        planes = np.empty((len(images), 3, math.prod(images.shape[1:3])), np.float32)
        relit = self._recovered(images, source) if self.recoveries else self._measured(images)
        for seen, index in relit:
            paint(seen, index.reshape(len(images), -1), True, planes)
            values = self._quantize(self.space.encode(planes))
            yield np.moveaxis(values.reshape(len(images), 3, *images.shape[1:3]), 1, -1)

    def _recovered(
        self, images: np.ndarray, source: str
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        colors = np.ascontiguousarray(three_channels(images, 3).reshape(-1, 3))
        spectra, index = self.recoveries[source].palette(colors, np.float32)
        return ((seen, index) for seen in self.view.each_light(spectra))

    def _measured(self, cubes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        spectra = cubes.reshape(-1, cubes.shape[-1]).astype(np.float32, copy=False)
        index = np.arange(len(spectra), dtype=np.int32)
        return ((seen, index) for seen in self.view.each_light(spectra))

    def _quantize(self, values: np.ndarray) -> np.ndarray:
        """Whole numbers where a type has so many bits, so that LBP's ties are exact."""
        if self.bits is None:
            return values
        top = 2**self.bits - 1
        steps = np.rint(values.clip(0, 1, out=values) * top)
        if self.bits in (8, 16) and not np.isnan(steps.sum()):
            return steps.astype(f"u{self.bits // 8}")
        return steps / np.float64(top)


def _view(lights: Illuminants, camera: CameraLike, grid: np.ndarray) -> View:
    view = View.of(lights, camera, grid, "max", False)
    if len(view.channels) != 3:
        raise ValueError(f"camera has {len(view.channels)} channels; the study needs 3.")
    return view


def three_channels(images: np.ndarray, gray_ndim: int) -> np.ndarray:
    """Gray images as RGB."""
    return images if images.ndim > gray_ndim else np.stack([images] * 3, -1)
