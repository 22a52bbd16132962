"""Downloads that fail within seconds where there is no internet."""

from pathlib import Path

from paperrun.common.errors import first_line
from paperrun.common.files import file_digest, writing_to
from paperrun.data.sourcing.pretrained import HUB_TIMEOUT_SECONDS

_READ_TIMEOUT_SECONDS = 60


class DownloadError(Exception):
    pass


def from_url(url: str, target: Path, sha256: str | None = None) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=(HUB_TIMEOUT_SECONDS, _READ_TIMEOUT_SECONDS)) as response:
            response.raise_for_status()
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise DownloadError(f"{url} gave a web page instead of the file.")
            with target.open("wb") as file:
                for block in response.iter_content(2**20):
                    file.write(block)
    except requests.RequestException as error:
        reason = f"status {error.response.status_code}" if error.response is not None else type(error).__name__
        raise DownloadError(f"{url} ({reason})") from error
    if sha256 and (found := file_digest(target)) != sha256:
        raise DownloadError(f"{url} has the checksum {found}, not {sha256}.")


def from_hub(name: str, config: str | None, split: str, target: Path) -> None:
    """One split of a Hugging Face data set, as Parquet."""
    from huggingface_hub import HfApi

    try:
        # datasets retries for minutes, so first ask once whether the Hub is there.
        HfApi().dataset_info(name, timeout=HUB_TIMEOUT_SECONDS)
        import datasets

        rows = datasets.load_dataset(name, config, split=split)
    # The clients' errors share no base class.
    except Exception as error:
        raise DownloadError(f"{name} on the Hugging Face Hub ({first_line(error)})") from error
    with writing_to(target):
        rows.to_parquet(target)
