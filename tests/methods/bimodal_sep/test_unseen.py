from pathlib import Path

import numpy as np
import pytest
import soundfile

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.splitting.holdout import Holdout
from paperrun.methods.bimodal_sep.module import _waiting_sound
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

OWN = ("method=bimodal_sep", "scale=smoke", "data=sound_folder", "data.path=own")


def save(path, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).integers(-9000, 9000, 400, np.int16), 8000)


def save_classes(folder, first_seed=0, count=24, suffix="wav"):
    for number in range(count):
        save(f"{folder}/{'abcd'[number % 4]}/{number}.{suffix}", first_seed + number)


@pytest.fixture(scope="module")
def loaded():
    config = Composer(Catalog()).config([*OWN])

    def load(**attributes):
        data = preflight.construct(config)[1]
        vars(data).update({"path": "own", **attributes})
        data.load("fit")
        return data

    return load


def numbers(clips):
    return {int(Path(clip.name).stem) for clip in clips}


def test_copies_of_a_clip_stay_on_one_side_and_out_of_the_singles(loaded):
    save_classes("own")
    checked, unchecked = loaded().clips, loaded(holdout_rules=Holdout("unchecked")).clips
    assert all([clip.name for clip in checked[split]] == [clip.name for clip in unchecked[split]] for split in checked)
    save_classes("own", suffix="flac")
    save_classes("singles")
    save("singles/test/a/99.wav", 99)
    data = loaded(holdout_rules=Holdout("together"), singles_path="singles")
    train, val, test = map(numbers, data.clips.values())
    assert sorted([*train, *val, *test]) == [*range(24)]
    assert numbers(data.singles) == train


def test_a_table_of_test_captions_is_never_trained_on(loaded):
    for name, listed in (("clips", range(10)), ("test", range(8, 12))):
        for number in listed:
            save(f"audio/{name}/{number}.wav", number)
        Path("own").mkdir(exist_ok=True)
        rows = "".join(f"../audio/{name}/{number}.wav,sound {number}\n" for number in listed)
        Path(f"own/{name}.csv").write_text(f"path,caption\n{rows}")
    train, val, test = map(numbers, loaded(layout="captions").clips.values())
    assert (train | val, test) == ({*range(8)}, {*range(8, 12)})


def test_every_clip_of_a_new_folder_is_tested_even_under_the_old_names_and_sizes(paperrun):
    save_classes("own")
    paperrun(*OWN, "trainer.max_steps=1", "hydra.run.dir=run")
    save_classes("new", first_seed=100)
    paperrun("from_run=run", "stage=test", "data.path=new", "hydra.run.dir=whole")
    provenance = result_of("whole")["provenance"]
    assert provenance["data"]["sizes"] == {"train": 0, "val": 0, "test": 24}
    assert "'available': 24" in str(provenance)
    save_classes("few", first_seed=200, count=2)
    paperrun("from_run=run", "stage=test", "data.path=few")
    save_classes("one", first_seed=200, count=1)
    assert "two classes" in paperrun("from_run=run", "stage=test", "data.path=one", status=2).output


def test_a_stored_item_cannot_name_a_folder_to_delete():
    save("mine/sound.wav", 0)
    with pytest.raises(InputError, match="not in the cache"):
        _waiting_sound(str(Path("mine/sound.wav").absolute()))
