"""What a `local:` name stands for, and getting its GGUF file onto the disk."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from fceval_core import storage
from fceval_core.errors import FcevalError, first_line
from fceval_core.providers import keys

# What is going on, and how far along it is (0 to 1) when that is known.
Report: TypeAlias = Callable[[str, float | None], None]

_SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_WORTH_REPORTING = 20_000_000  # bytes
_PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0")


@dataclass(frozen=True, slots=True, kw_only=True)
class LocalModel:
    name: str
    repo: str = ""  # none for a file on disk
    wanted_file: str = ""  # a file of the repo, or part of its name
    download_bytes: int | None = None  # known in advance for the built-in models
    quantisation: str = "Q8_0"  # for a repo that has to be converted

    @property
    def path(self) -> Path:
        if not self.repo:
            return Path(self.name)
        stem = re.sub(r"[^\w.-]+", "--", f"{self.repo}/{self.wanted_file}".strip("/"))
        return storage.cache() / "models" / f"{stem}.gguf"


BUILT_IN = (
    LocalModel(
        name="smollm2-1.7b",
        repo="HuggingFaceTB/SmolLM2-1.7B-Instruct",
        wanted_file="",
        download_bytes=3_422_777_952,
        quantisation="Q4_0",
    ),
    LocalModel(
        name="smollm2-360m", repo="HuggingFaceTB/SmolLM2-360M-Instruct", wanted_file="", download_bytes=723_674_912
    ),
    LocalModel(
        name="smollm2-135m", repo="HuggingFaceTB/SmolLM2-135M-Instruct", wanted_file="", download_bytes=269_060_552
    ),
)


def find(name: str) -> LocalModel:
    for model in BUILT_IN:
        if name.lower() in ("", model.name, model.repo.lower()):
            return model
    if Path(name).expanduser().is_file():
        return LocalModel(name=str(Path(name).expanduser().absolute()))
    repo, _, wanted = name.partition(":")
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", repo) and not repo.endswith(".gguf"):
        return LocalModel(name=name, repo=repo, wanted_file=wanted)
    built_in = ", ".join(model.name for model in BUILT_IN)
    raise FcevalError(
        f"local:{name} is not a file here; give a GGUF file, a hub repo OWNER/NAME, or one of {built_in}."
    )


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


@cache
def download_size(model: LocalModel) -> int:
    """What the first use will fetch. The hub is asked for all but the built-in models."""
    if model.download_bytes:
        return model.download_bytes
    with _explained(model):
        return _size_on_hub(model.repo, _published_gguf(model) or _SOURCE_FILES[-1])


def _size_on_hub(repo: str, file: str) -> int:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return get_hf_file_metadata(hf_hub_url(repo, file), token=keys.lookup("HF_TOKEN")).size or 0


@contextmanager
def _explained(model: LocalModel) -> Iterator[None]:
    try:
        yield
    except FcevalError:
        raise
    except Exception as error:  # the hub client raises many unrelated types
        raise FcevalError(
            f"{model.repo} could not be fetched from Hugging Face ({first_line(error, 160)}); check the name, "
            "the network and the free disk space, or point local: at a GGUF file."
        ) from error


def ensure_file(model: LocalModel, report: Report) -> Path:
    """The model's GGUF file, downloaded and converted first if this is its first use."""
    if model.path.exists():
        return model.path
    report(f"Looking up {model.repo}", None)
    downloads = model.path.with_suffix(".download")  # kept after a failure, so that the next try goes on from there
    with _explained(model):
        if published := _published_gguf(model):
            fetched = _download(model.repo, published, downloads, report)
            (storage.move if downloads in fetched.parents else shutil.copyfile)(fetched, model.path)
        else:
            _convert(model, downloads, report)
    shutil.rmtree(downloads, ignore_errors=True)
    return model.path


def _convert(model: LocalModel, downloads: Path, report: Report) -> None:
    from fceval_core.providers.local import convert

    files = {name: _download(model.repo, name, downloads, report) for name in _SOURCE_FILES[:-1]}
    convert.require_supported(model.repo, files)  # before the large download
    files[_SOURCE_FILES[-1]] = _download(model.repo, _SOURCE_FILES[-1], downloads, report)
    convert.to_gguf(files, model.path, model.quantisation, lambda done: report(f"Converting {model.repo}", done))


def _published_gguf(model: LocalModel) -> str | None:
    if model in BUILT_IN:
        return None
    if model.wanted_file.endswith(".gguf"):
        return model.wanted_file
    from huggingface_hub import list_repo_files

    listed = list_repo_files(model.repo, token=keys.lookup("HF_TOKEN"))
    files = [name for name in listed if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d+\.gguf", name)]
    for wanted in [model.wanted_file.lower()] if model.wanted_file else [*_PREFERRED_QUANTISATIONS, ""]:
        if matching := [name for name in files if wanted in name.lower()]:
            return matching[0]
    if model.wanted_file:
        choices = ", ".join(files) or "none"
        raise FcevalError(f"{model.repo} has no GGUF file like '{model.wanted_file}'; its files: {choices}.")
    return None


def _download(repo: str, file: str, folder: Path, report: Report) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    if isinstance(cached := try_to_load_from_cache(repo, file), str):
        return Path(cached)
    size = _size_on_hub(repo, file)
    stage = f"Downloading {repo} ({size_in_words(size)}, once only)"

    def show(received: float) -> None:
        if size >= _WORTH_REPORTING:
            report(stage, min(1, received / size))

    class Progress(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]
            self.received = kwargs.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            show(self.received)

    show(0)
    return Path(hf_hub_download(repo, file, local_dir=folder, token=keys.lookup("HF_TOKEN"), tqdm_class=Progress))
