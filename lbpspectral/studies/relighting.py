"""The simulation behind the illuminant study: stacks of images, relit one light at a time."""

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
from ..spectral.reflectances import ReflectancesLike
from ..spectral.spaces import Space, color_space
from ..spectral.view import View, scale_to_peak


@dataclass(frozen=True)
class Relighter:
    """Gives what `relight(..., normalize="max")` does, but recovers each color once for all
    lights, and holds the images under only one of them."""

    recoveries: dict[str, Recovery]  # By source light.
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
        view = View.of(lights, camera, next(iter(recoveries.values())).grid, "max", False)
        if len(view.channels) != 3:
            raise ValueError(f"camera has {len(view.channels)} channels; the study needs 3.")
        return cls(recoveries, view, bits)

    @property
    def space(self) -> Space:
        return self.view.space

    @property
    def settings(self) -> dict[str, object]:
        provenance = [recovery.provenance for recovery in self.recoveries.values()]
        sources = ", ".join(own["source_illuminant"] for own in provenance)
        extra = {"source_illuminant": sources, "camera": self.view.camera, "normalize": "max"}
        return {**provenance[0], **extra, "bits": self.bits, "simulated": 1}

    def each_light(self, images: np.ndarray, source: str) -> Iterator[np.ndarray]:
        """The images under each light in turn, as (image, y, x, 3). Each overwrites the last."""
        colors = np.ascontiguousarray(three_channels(images, 3).reshape(-1, 3))
        planes = np.empty((len(images), 3, len(colors) // len(images)), np.float32)
        for seen, index in self.recoveries[source].relit(colors, self.view, np.float32):
            paint(seen, index.reshape(len(images), -1), planes)
            values = self._quantize(self.space.encode(scale_to_peak(planes, (1, 2))))
            yield np.moveaxis(values.reshape(len(images), 3, *images.shape[1:3]), 1, -1)

    def _quantize(self, values: np.ndarray) -> np.ndarray:
        """Whole numbers where a type has so many bits, so that LBP's ties are exact."""
        if self.bits is None:
            return values
        top = 2**self.bits - 1
        steps = np.rint(values.clip(0, 1, out=values) * top)
        if self.bits in (8, 16) and not np.isnan(steps.sum()):
            return steps.astype(f"u{self.bits // 8}")
        return steps / np.float64(top)


def three_channels(images: np.ndarray, gray_ndim: int) -> np.ndarray:
    """Gray images as RGB."""
    return images if images.ndim > gray_ndim else np.stack([images] * 3, -1)
