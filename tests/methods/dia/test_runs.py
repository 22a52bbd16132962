import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from linearmodels.datasets import card
from linearmodels.iv import IV2SLS

from paperrun.conformance.runs import result_of

# The chance of treatment under each offer. Only the first two tell much about the effect.
UPTAKE = {"+10% off": 0.9, "none": 0.1, "leaflet": 0.5, "banner, small": 0.5}
FILE = ("method=dia", "data=iv_file", "data.path=rows.csv")
SMOKE = (*FILE, "scale=smoke")


def artifact(directory, name):
    return pd.read_csv(Path(directory) / "artifacts" / name, keep_default_na=False)


def policy_in(directory):
    table = artifact(directory, "policy.csv")
    return dict(zip(table["instrument"].str.removeprefix("'"), table["probability"], strict=True))


def experiment(size, policy=None, seed=0):
    """Rows whose true effect is 20, and where those who take the treatment would do better anyway."""
    random = np.random.default_rng(seed)
    policy = policy or dict.fromkeys(UPTAKE, 0.25)
    offers = random.choice(list(policy), size, p=list(policy.values()))
    reluctance = random.random(size)
    treated = reluctance < [UPTAKE[offer] for offer in offers]
    outcome = 100 + 20 * treated - 20 * reluctance + random.normal(0, 5, size)
    extras = {"age": random.integers(18, 80, size), "town": random.choice(["north", "south"], size)}
    return pd.DataFrame(
        {"instrument": offers, "treatment": np.where(treated, "yes", "no"), "outcome": outcome, **extras}
    )


def save(*batches):
    pd.concat(batches).to_csv("rows.csv", index=False)


@pytest.mark.slow
def test_it_learns_to_beat_uniform_sampling_on_the_same_subjects(paperrun):
    setting = ("data.instruments=10", "data.trials=12", "data.batches=3")
    paperrun("method=dia", *setting, "hydra.run.dir=dia")
    paperrun("method=dia_uniform", *setting, "hydra.run.dir=uniform")
    metrics = result_of("dia")["metrics"]
    errors = artifact("dia", "errors.csv")
    assert 0.284 < metrics["test/variance_ratio"] < 0.55
    assert result_of("uniform")["metrics"]["test/variance_ratio"] == pytest.approx(1)
    assert errors["uniform_mse"].tolist() == pytest.approx(artifact("uniform", "errors.csv")["mse"].tolist())
    first, last = (errors[errors["samples"] == samples] for samples in (200, 1000))
    assert first["mse"].tolist() == pytest.approx(first["uniform_mse"].tolist())
    assert metrics["test/mse_ratio"] == pytest.approx(last["mse"].mean() / last["uniform_mse"].mean())
    assert {figure.name for figure in Path("dia/figures").iterdir()} >= {"error.png", "policy.png"}


@pytest.mark.parametrize(("data", "credit"), [("conditional_iv", "loo"), ("tripadvisor", "taylor")])
def test_conditional_domains_learn_policies_and_resume_exactly(paperrun, data, credit):
    setting = ("method=dia", "scale=smoke", f"data={data}", f"method.credit={credit}")
    paperrun(*setting, "hydra.run.dir=whole")
    shares = artifact("whole", "allocations.csv").set_index(["batch", "trial"])
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 12)
    assert shares.loc[1].to_numpy() == pytest.approx(0.1)
    assert (shares.loc[3].std(axis=1) > 1e-3).all()
    paperrun(*setting, "trainer.max_steps=3", "hydra.run.dir=parts")
    paperrun("resume=parts", "trainer.max_steps=4")
    assert artifact("parts", "errors.csv").equals(artifact("whole", "errors.csv"))


@pytest.mark.slow
def test_no_gain_is_predicted_where_uniform_sampling_is_best(paperrun):
    gains = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        level, reluctance = random.integers(0, 8, 400), random.random(400)
        treated = reluctance < np.where(level % 2, 0.1, 0.9)
        outcome = 20 * treated - 20 * reluctance + random.normal(0, 5, 400)
        save(pd.DataFrame({"instrument": level, "treatment": treated, "outcome": outcome}))
        paperrun(*FILE, "data.remaining=1600", f"hydra.run.dir=run{seed}")
        gains.append(result_of(f"run{seed}")["metrics"]["test/predicted_gain"])
    assert np.mean(gains) < 0


@pytest.mark.slow
def test_two_rounds_of_a_real_experiment(paperrun):
    first = experiment(4000)
    save(first)
    paperrun(*FILE, "data.remaining=16000", "hydra.run.dir=first")
    policy = policy_in("first")
    metrics = result_of("first")["metrics"]
    assert "'+10% off" in artifact("first", "policy.csv")["instrument"].tolist()
    assert policy["+10% off"] + policy["none"] > 0.85
    assert min(policy.values()) >= 0.01
    # All rows on the two strong offers would halve the variance, but a fifth is spent.
    assert 0.3 < metrics["test/predicted_gain"] < 0.55
    assert abs(metrics["test/effect"] - 20) < 3 * metrics["test/effect_se"]

    save(first, experiment(16000, policy, seed=1))
    for name, past in {"second": "first", "by_table": "first/artifacts/policy.csv"}.items():
        output = paperrun(*SMOKE, f"data.policies_path={past}", f"hydra.run.dir={name}").output
        assert "do not look drawn" not in output
        logged = json.loads(Path(name, "artifacts", "policies.json").read_text())["policies"]
        assert [entry["first_row"] for entry in logged] == [4001, 20001]
        assert dict(zip(np.ravel(logged[0]["levels"]), logged[0]["probabilities"], strict=True)) == pytest.approx(
            policy
        )
    assert result_of("second")["metrics"]["test/effect_se"] == pytest.approx(metrics["test/predicted_rmse"], rel=0.06)
    assert "designed for other rows" in paperrun("from_run=first", "stage=predict", status=2).output

    save(first, experiment(1000, seed=1))
    assert "Rows 4001 to 5000 do not look drawn" in paperrun(*SMOKE, "data.policies_path=first").output
    save(first[:100])
    assert "must hold all the rows so far" in paperrun(*SMOKE, "data.policies_path=first", status=2).output


def test_subjects_get_an_instrument_each_from_a_policy_that_can_be_read_back(paperrun):
    save(experiment(300))
    Path("next.csv").write_text("id;town;age\n=cmd;north;30\n007;south;70\n")
    options = (*SMOKE, "method.estimator=linear", "data.covariate_columns=age", "data.category_columns=town")
    paperrun(*options, "data.remaining=300", "hydra.run.dir=run")
    paperrun("from_run=run", "stage=predict", "data.subjects_path=next.csv", "hydra.run.dir=new")
    table = artifact("new", "assignments.csv")
    chances = table.filter(like="P(")
    assert table["id"].tolist() == ["'=cmd", "007"]
    assert set(table["instrument"].str.removeprefix("'")) <= set(UPTAKE)
    assert chances.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert chances.diff().abs().max(axis=None) > 0
    assert not Path("new/artifacts/policy.csv").exists()

    save(experiment(300), experiment(100, seed=1))
    paperrun(*options, "data.policies_path=new", "hydra.run.dir=later")
    earlier, later = (json.loads(Path(name, "artifacts", "policies.json").read_text()) for name in ("new", "later"))
    assert later["policies"][:1] == earlier["policies"]
    assert "depends on 'age'" in paperrun(*SMOKE, "data.policies_path=new", status=2).output


def test_a_subject_of_an_unknown_category_gets_an_instrument_and_no_other_categorys_effect(paperrun):
    save(experiment(300).rename(columns={"town": "${town}"}))
    Path("next.csv").write_text("id,${town}\n1,north\n2,east\n")
    options = ("method.estimator=linear", "data.category_columns=[${town}]", "data.subjects_path=next.csv")
    paperrun(*SMOKE, *options, "hydra.run.dir=run")
    table = pd.read_csv("run/artifacts/assignments.csv")
    assert table[["instrument", "effect", "effect_se"]].isna().to_numpy().tolist() == [[False] * 3, [False, True, True]]


def test_weak_and_untried_instruments_get_a_warning(paperrun):
    save(experiment(300, {"leaflet": 0.5, "banner, small": 0.5}))
    output = paperrun(*SMOKE, "data.levels=[call]", "hydra.run.dir=run").output
    untried, weak, *_ = json.loads(Path("run/artifacts/summary.json").read_text())["warnings"]
    assert untried.startswith("Never tried: call")
    assert weak.startswith("The instrument is weak")
    assert "The instrument is weak" in output
    assert policy_in("run")["call"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"instrument": "leaflet"}, [], "at least two levels"),
        ({"treatment": "yes"}, [], "'treatment' has the same value in every row"),
        ({"outcome": lambda rows: rows["outcome"].mask(rows.index == 4)}, [], "line 6"),
        ({"instrument": lambda rows: rows["instrument"].mask(rows.index == 4, "NA")}, [], "looks like a missing value"),
        ({"instrument": lambda rows: rows.index}, [], "a choice among a few"),
        ({"treatment": lambda rows: rows["town"] + "ern"}, [], "data.treated=VALUE"),
        ({"treatment": lambda rows: rows["age"]}, ["method.estimator=linear"], "Use method.estimator=2sls"),
        ({"months": lambda rows: 12 * rows["age"]}, ["data.covariate_columns=[age,months]"], "linear combination"),
        ({}, ["data.covariate_columns=outcome"], "two roles"),
        ({}, ["method.floor=0.25"], "nothing to design"),
        ({}, ["data.policies_path=rows.csv"], "probability"),
    ],
)
def test_mistakes_are_explained(paperrun, change, arguments, message):
    save(experiment(60).assign(**change))
    assert message in paperrun(*SMOKE, *arguments, status=2).output


def test_return_to_schooling_with_controls_equals_linearmodels(paperrun):
    table = card.load().assign(lwage=lambda rows: np.log(rows["wage"]), expersq=lambda rows: rows["exper"] ** 2)
    controls = ["exper", "expersq", "black", "smsa", "south", "smsa66", *(f"reg66{n}" for n in range(2, 10))]
    save(table)
    columns = ("data.instrument_columns=nearc4", "data.treatment_column=educ", "data.outcome_column=lwage")
    paperrun(*SMOKE, *columns, f"data.covariate_columns=[{','.join(controls)}]", "hydra.run.dir=run")
    theirs = IV2SLS(table["lwage"], table[controls].assign(one=1), table["educ"], table["nearc4"]).fit()
    (effect,) = artifact("run", "estimates.csv").itertuples()
    assert effect.estimate == pytest.approx(0.131504, abs=1e-6)
    assert [effect.low_95, effect.high_95] == pytest.approx(theirs.conf_int().loc["educ"].tolist(), abs=1e-6)


def test_angrist_and_evans(paperrun, shared):
    paperrun("method=dia", "data=angrist_evans", "scale=smoke", "hydra.run.dir=run")
    metrics = result_of("run")["metrics"]
    assert (metrics["test/effect"], metrics["test/effect_se"]) == pytest.approx((-5.7216, 3.6901), abs=5e-5)
    assert artifact("run", "policy.csv")[["gender1", "gender2"]].iloc[1].tolist() == ["female", "male"]
