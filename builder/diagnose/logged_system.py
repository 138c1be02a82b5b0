"""What a log says about the machine and the versions, held against the catalogue."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum

from builder.catalog.combinations import Combinations
from builder.catalog.gpus import match_gpu
from builder.catalog.releases import LAST_WITH_WINDOWS_GPU, all_releases, nearest_release
from builder.catalog.suitability import Support, suitability, untested_mix
from builder.diagnose.exit_codes import exit_meaning
from builder.diagnose.logs import Piece
from builder.model.gpu import Gpu
from builder.model.versions import numbers

_FIRST_CUDA_WITH_CUSOLVER_11 = (11, 1)


class _Clue(Enum):
    """Each is a pattern for lower-case text. The one group that takes part in a match holds the value."""

    TENSORFLOW = (
        r"(?:tensorflow(?:[-_](?:gpu|intel|cpu))?|\btf(?:[-_]nightly(?:[-_]gpu)?)?)"
        r"(?:[ .]_*version_*)?[ =:-]{1,30}v?(2\.\d+\.\d+)"
    )
    CARD = r"name: ([^,\n]{3,40}?)(?:,| computecap|$)|(?:adapter \d+ \()((?:amd|radeon|intel)[^\n]{3,40})\)"
    CAPABILITY = r"compute ?capability:? (\d+\.\d)"
    CUDNN = r"loaded cudnn version (\d{4,5})|loaded runtime cudnn library: (\d+\.\d+)"
    CUDA = r"(?:\\cuda\\v|/cuda-|cudatoolkit[ =]+)(1\d\.\d)"
    DRIVER = r"driver version: (\d{3}\.\d+)"
    EXIT_CODE = (
        r"(?:exit(?:ed)?(?: with)?|return(?:ed)?)[ _]?(?:code|status)[ :=(]*(0x[0-9a-f]{8}|-?[1-9]\d*)|(0xc0000\w{3})"
    )
    WINDOWS = r"(\.dll\b|\b[a-z]:\\|0xc0000|-10737\d{5}|32212\d{5})"
    OLD_CUSOLVER = r"successfully opened dynamic library (cusolver64_10\.dll|libcusolver\.so\.10)"


class LoggedSystem:
    def __init__(self) -> None:
        self._clues: dict[_Clue, str] = {}

    def reading(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """Takes its clues from the pieces and passes them on, so that a log is read only once."""
        for piece in pieces:
            for clue in _Clue:
                if clue not in self._clues and (found := re.search(clue.value, piece.lower, re.MULTILINE)):
                    self._clues[clue] = "".join(found.groups(default=""))
            yield piece

    def described(self) -> dict[str, str]:
        """Returns the versions and the GPU that the log names."""
        gpu = self._gpu()
        found = {
            "tensorflow": self._tensorflow(),
            "cuda": self._clues.get(_Clue.CUDA),
            "cudnn": self._cudnn(),
            "gpu": gpu.name if gpu else None,
            "driver": self._clues.get(_Clue.DRIVER),
        }
        return {name: value for name, value in found.items() if value}

    def remarks(self) -> list[str]:
        """Returns a sentence for each thing about the system that could explain a failure."""
        remarks = []
        exit_code = self._clues.get(_Clue.EXIT_CODE)
        if exit_code and (meaning := exit_meaning(exit_code)):
            remarks.append(meaning)
        cuda = self._clues.get(_Clue.CUDA)
        cusolver = self._clues.get(_Clue.OLD_CUSOLVER)
        if cusolver and cuda and numbers(cuda) >= _FIRST_CUDA_WITH_CUSOLVER_11:
            remarks.append(f"It loads {cusolver}, which CUDA {cuda} does not ship: a stray copy.")
        if tensorflow := self._tensorflow():
            remarks += self._remarks_on(tensorflow)
        return remarks

    def _remarks_on(self, tensorflow: str) -> list[str]:
        remarks = []
        combination = Combinations().of(tensorflow)
        if mix := untested_mix(tensorflow, combination.built_for, self._clues.get(_Clue.CUDA), self._cudnn()):
            remarks.append(mix)
        gpu = self._gpu()
        if gpu and gpu.capability:
            fit = suitability(combination, gpu)
            if fit.support is not Support.NATIVE:
                remarks.append(f"TensorFlow {tensorflow} on {gpu}: {fit.reason}.")
        if _Clue.WINDOWS in self._clues and numbers(tensorflow)[:2] > LAST_WITH_WINDOWS_GPU:
            remarks.append(f"TensorFlow {tensorflow} has no GPU support on native Windows; 2.10 was the last.")
        return remarks

    def _tensorflow(self) -> str | None:
        """Returns the release that the log names, if that is within the catalogue's range."""
        version = self._clues.get(_Clue.TENSORFLOW)
        releases = all_releases()
        if version and numbers(releases[0].version) <= numbers(version) <= numbers(releases[-1].version):
            return nearest_release(version).version
        return None

    def _gpu(self) -> Gpu | None:
        gpu = match_gpu(self._clues.get(_Clue.CARD, "")) or match_gpu(self._clues.get(_Clue.CAPABILITY, ""))
        if not gpu:
            return None
        return replace(gpu, driver=self._clues.get(_Clue.DRIVER), windows_driver=_Clue.WINDOWS in self._clues)

    def _cudnn(self) -> str | None:
        text = self._clues.get(_Clue.CUDNN)
        if text and text.isdigit():  # cuDNN prints 8.0.4 as 8004, and 9.10.2 as 91002.
            return f"{text[0]}.{int(text[1:-2])}"
        return text
