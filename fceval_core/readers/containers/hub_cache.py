"""The files of a hub data set that was downloaded earlier.

Offline, `datasets` gives its Arrow copy but no longer knows which files that was made from.
"""

from pathlib import Path
from typing import Any

from fceval_core.jsontext import JsonObject


def original_files(repository: str, table: Any) -> list[Path] | None:
    """Those of the split that `table` holds, or None if any has been deleted from the hub's cache."""
    import datasets
    from huggingface_hub import constants

    commit = Path(table.cache_files[0]["filename"]).parent.name
    snapshot = Path(constants.HF_HUB_CACHE, f"datasets--{repository.replace('/', '--')}", "snapshots", commit)
    if not snapshot.is_dir():
        return None
    try:
        declared = _declared_files(snapshot, table.config_name)
        by_split = datasets.load_dataset_builder(str(snapshot), table.config_name, **declared).config.data_files
    except (FileNotFoundError, ValueError):
        return None
    size = sum(Path(file).stat().st_size for files in by_split.values() for file in files)
    return [Path(file) for file in by_split[str(table.split)]] if size == table.download_size else None


def _declared_files(snapshot: Path, config: str) -> JsonObject:
    """Unless told, `datasets` also wants the files of the card's first configuration, which may not be cached."""
    from huggingface_hub import DatasetCard

    card = snapshot / "README.md"
    configs = DatasetCard.load(card).data.get("configs") if card.is_file() else None
    declared: JsonObject = next((each for each in configs or () if each["config_name"] == config), {})
    return {name: declared[name] for name in ("data_files", "data_dir") if name in declared}
