"""What a log says about the machine and the versions, held against the catalogue."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from builder.catalog.combinations import Combinations
from builder.catalog.gpus import match_gpu
from builder.catalog.releases import LAST_WITH_WINDOWS_GPU, all_releases, nearest_release
from builder.catalog.suitability import Support, suitability, untested_mix
from builder.diagnose.logs import Piece
from builder.model.gpu import Gpu
from builder.model.versions import numbers
from builder.system import resources

_FACTS = {
    "tensorflow": r"(?:tensorflow(?:[-_](?:gpu|intel|cpu))?|\btf(?:[-_]nightly(?:[-_]gpu)?)?)"
    r"(?:[ .]_*version_*)?[ =:-]{1,30}v?(2\.\d+\.\d+)",
    "card": r"name: ([^,\n]{3,40}?)(?:,| computecap|$)|(?:adapter \d+ \()((?:amd|radeon|intel)[^\n]{3,40})\)",
    "capability": r"compute ?capability:? (\d+\.\d)",
    "cudnn": r"loaded cudnn version (\d{4,5})|loaded runtime cudnn library: (\d+\.\d+)",
    "cuda": r"(?:\\cuda\\v|/cuda-|cudatoolkit[ =]+)(1\d\.\d)",
    "driver": r"driver version: (\d{3}\.\d+)",
    "exit": r"(?:exit(?:ed)?(?: with)?|return(?:ed)?)[ _]?(?:code|status)[ :=(]*"
    r"(0x[0-9a-f]{8}|-?[1-9]\d*)|(0xc0000\w{3})",
    "windows": r"(\.dll\b|\b[a-z]:\\|0xc0000|-10737\d{5}|32212\d{5})",
    "odd_cusolver": r"successfully opened dynamic library (cusolver64_10\.dll|libcusolver\.so\.10)",
}


@dataclass
class LoggedSystem:
    facts: dict[str, str] = field(default_factory=dict)

    def reading(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """Passes the pieces on, so that a log is read once."""
        for piece in pieces:
            for name in _FACTS.keys() - self.facts.keys():
                if found := re.search(_FACTS[name], piece.lower, re.MULTILINE):
                    self.facts[name] = next(filter(None, found.groups()))
            yield piece

    @property
    def tensorflow(self) -> str | None:
        version = self.facts.get("tensorflow")
        known = version and numbers(all_releases()[0].version) <= numbers(version) <= numbers(
            all_releases()[-1].version
        )
        return nearest_release(version).version if version and known else None

    @property
    def gpu(self) -> Gpu | None:
        gpu = match_gpu(self.facts.get("card", "")) or match_gpu(self.facts.get("capability", ""))
        return gpu and replace(gpu, driver=self.facts.get("driver"), windows_driver="windows" in self.facts)

    @property
    def cudnn(self) -> str | None:
        """cuDNN prints 8.0.4 as 8004, and 9.10.2 as 91002."""
        text = self.facts.get("cudnn", "")
        return f"{text[0]}.{int(text[1:-2])}" if text.isdigit() else text or None

    def described(self) -> dict[str, str]:
        gpu = self.gpu
        found = {"tensorflow": self.tensorflow, "cuda": self.facts.get("cuda"), "cudnn": self.cudnn}
        found |= {"gpu": gpu and gpu.name, "driver": self.facts.get("driver")}  # type: ignore[dict-item]
        return {name: value for name, value in found.items() if value}

    def remarks(self) -> list[str]:
        remarks = [meaning] if (meaning := exit_meaning(self.facts.get("exit", "0"))) else []
        gpu, cuda = self.gpu, self.facts.get("cuda")
        if "odd_cusolver" in self.facts and cuda and numbers(cuda) >= (11, 1):
            remarks.append(f"It loads {self.facts['odd_cusolver']}, which CUDA {cuda} does not ship: a stray copy.")
        if not self.tensorflow:
            return remarks
        combination = Combinations().of(self.tensorflow)
        if mix := untested_mix(self.tensorflow, combination.built_for, cuda, self.cudnn):
            remarks.append(mix)
        if gpu and gpu.capability and (fit := suitability(combination, gpu)).support is not Support.NATIVE:
            remarks.append(f"TensorFlow {self.tensorflow} on {gpu}: {fit.reason}.")
        if "windows" in self.facts and numbers(self.tensorflow)[:2] > LAST_WITH_WINDOWS_GPU:
            remarks.append(f"TensorFlow {self.tensorflow} has no GPU support on native Windows; 2.10 was the last.")
        return remarks


def exit_meaning(code: str) -> str | None:
    """A Windows status in decimal or hex, a signal as Python or a shell gives it, or one of Docker's own codes."""
    table = resources.table("causes")
    number = int(code, 16 if code.startswith("0x") else 10)
    status = f"{number % 2**32:08X}"
    signal = str(-number if number < 0 else number - 128)
    if status in table["windows_status"]:
        return f"Exit code {code} is Windows status 0x{status}: {table['windows_status'][status]}."
    if signal in table["signals"]:
        return f"Exit code {code} is signal {signal}: {table['signals'][signal]}."
    return f"Exit code {code}: {table['docker_exits'][code]}." if code in table["docker_exits"] else None
