"""Downloads that show progress, try again and continue, and that fail within seconds where there is no internet."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse

import tenacity
from tqdm import tqdm

from paperrun.common.errors import first_line
from paperrun.common.files import atomic_file, file_digest, value_digest
from paperrun.data.sourcing.pretrained import HUB_TIMEOUT_SECONDS

if TYPE_CHECKING:
    import requests

log = logging.getLogger(__name__)

_READ_TIMEOUT_SECONDS = 60
_ATTEMPTS = 5
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 120
# Once a host has answered, failing to reach it is a passing fault, and not a machine without internet.
_hosts_reached: set[str] = set()


class DownloadError(Exception):
    def __init__(self, message: str, *, may_pass: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.may_pass = may_pass
        self.retry_after = retry_after


def ask(url: str, headers: dict[str, str] | None = None) -> "requests.Response":
    """The answer to a request for a file, before its content is read."""
    import requests

    host = urlparse(url).netloc
    # Positions in a file that is compressed on the way would not be those on the disk.
    headers = {"Accept-Encoding": "identity", **(headers or {})}
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=(HUB_TIMEOUT_SECONDS, _READ_TIMEOUT_SECONDS))
    except requests.RequestException as error:
        may_pass = host in _hosts_reached or isinstance(error, requests.ReadTimeout)
        raise DownloadError(f"{url} ({type(error).__name__})", may_pass=may_pass) from error
    _hosts_reached.add(host)
    status = response.status_code
    if status >= 400 and not (status == 416 and "Range" in headers):
        response.close()
        seconds = response.headers.get("Retry-After", "")
        may_pass = status in (408, 429) or status >= 500
        raise DownloadError(
            f"{url} (status {status})", may_pass=may_pass, retry_after=int(seconds) if seconds.isdecimal() else 0
        )
    if status != 416 and response.headers.get("Content-Type", "").startswith("text/html"):
        response.close()
        raise DownloadError(f"{url} gave a web page instead of the file.")
    return response


def size_at(url: str) -> int | None:
    """In bytes, if the server answers and tells."""
    try:
        with ask(url) as response:
            length = response.headers.get("Content-Length", "")
    except DownloadError:
        return None
    return int(length) if length.isdecimal() else None


def _version_of(response: "requests.Response") -> str:
    """What If-Range may name. Without it, two versions of a file could be joined."""
    if response.headers.get("Content-Encoding", "identity") != "identity":
        return ""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _continue(url: str, partial: Path, label: str) -> None:
    import requests

    version_file = partial.with_suffix(".version")
    version = version_file.read_text() if version_file.exists() else ""
    start = _size(partial) if version else 0
    with ask(url, {"Range": f"bytes={start}-", "If-Range": version} if start else None) as response:
        if response.status_code == 200:
            start = 0
            partial.write_bytes(b"")
            version_file.write_text(_version_of(response))
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-") or (
            _version_of(response) not in (version, "")
        ):
            partial.unlink(missing_ok=True)
            raise DownloadError(f"{url} (it does not go on where it broke off)", may_pass=True)
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        progress = tqdm(desc=label, initial=start, total=total, unit="B", unit_scale=True, leave=False, disable=None)
        try:
            with progress, partial.open("ab") as file:
                for block in response.iter_content(2**16):
                    progress.update(file.write(block))
        except requests.RequestException as error:
            raise DownloadError(f"{url} ({type(error).__name__})", may_pass=True) from error


def _wait_seconds(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    doubled = _FIRST_WAIT_SECONDS * 2 ** (state.attempt_number - 1)
    return min(max(doubled, getattr(error, "retry_after", 0)), _LONGEST_WAIT_SECONDS)


retrying = tenacity.retry(
    retry=tenacity.retry_if_exception(lambda error: isinstance(error, DownloadError) and error.may_pass),
    stop=tenacity.stop_after_attempt(_ATTEMPTS),
    wait=_wait_seconds,
    before_sleep=lambda state: log.info("Trying again: %s", state.outcome and state.outcome.exception()),
    reraise=True,
)


def _finish(url: str, partial: Path, label: str) -> None:
    """Goes on for as long as a round of attempts gets further."""
    while True:
        before = _size(partial)
        try:
            return retrying(_continue)(url, partial, label)
        except DownloadError as error:
            if not error.may_pass or _size(partial) <= before:
                raise


def from_url(urls: Sequence[str], target: Path, sha256: str | None = None) -> None:
    """From the first address that works. What has arrived stays beside `target`, for a later call to go on."""
    failures = []
    for url in urls:
        partial = target.with_name(f".{value_digest(url)[:16]}.part")
        try:
            _finish(url, partial, target.name)
            if sha256 and (found := file_digest(partial)) != sha256:
                partial.unlink()
                raise DownloadError(f"{url} has the checksum {found}, not {sha256}.")
        except DownloadError as error:
            failures.append(str(error))
        else:
            partial.replace(target)
            return
    raise DownloadError("; ".join(failures))


def from_hub(name: str, config: str | None, split: str, target: Path) -> None:
    """One split of a Hugging Face data set, as Parquet. The Hub's client has its own progress, retries and resuming."""
    from huggingface_hub import HfApi

    try:
        # datasets retries for minutes, so first ask once whether the Hub is there.
        HfApi().dataset_info(name, timeout=HUB_TIMEOUT_SECONDS)
        import datasets

        rows = datasets.load_dataset(name, config, split=split)
    # The clients' errors share no base class.
    except Exception as error:
        raise DownloadError(f"{name} on the Hugging Face Hub ({first_line(error)})") from error
    with atomic_file(target) as file:
        rows.to_parquet(file)
