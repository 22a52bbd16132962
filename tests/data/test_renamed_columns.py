"""`data.<name>_column` in the kinds whose own tests use the usual names."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
import soundfile

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate


def built(*words):
    return instantiate(Composer(Catalog()).config([*words, "scale=smoke", "data.path=own.csv"]), "data")


def test_pairs_of_agents():
    Path("own.csv").write_text("home,away,won\na,b,0.75\nb,a,0.25\n")
    names = ["data.agent_column=home", "data.opponent_column=away", "data.value_column=won"]
    data = built("method=nfg_transformer", "data=games_file", *names)
    data.load("predict")
    assert data.games[0].payoffs[0, 0, 1] == 0.75


def test_questions():
    Path("stock.csv").write_text("part,count\nnut,9\n")
    Path("own.csv").write_text("utterance,context,target,question\nHow many?,stock.csv,9,other\n")
    names = ["data.question_column=utterance", "data.table_column=context", "data.answer_column=target"]
    data = built("method=end_to_end", "data=questions_file", *names)
    data.load("test")
    assert [astuple(question)[1:5] for question in data.questions] == [("How many?", "answer", "1", ("9",))]
    with pytest.raises(InputError, match=r"no column 'title'.*data\.caption_column=NAME"):
        built("method=end_to_end", "data=questions_file", *names, "data.caption_column=title").load("test")


def test_problems_and_theorems():
    Path("own.csv").write_text("task,result,formal\nWhat is 1 + 2?,3,theorem t : 1 + 2 = 3\n")
    names = ["data.problem_column=task", "data.answer_column=result", "data.statement_column=formal"]
    data = built("method=llemma", "data=maths_files", "data.theorems_path=own.csv", *names)
    data.load("predict")
    assert [(problem.text, problem.answer) for problem in data.problems] == [("What is 1 + 2?", "3")]
    assert [theorem.statement for theorem in data.theorems] == ["theorem t : 1 + 2 = 3"]


def test_captions():
    soundfile.write("a.wav", np.zeros(100), 8000)
    Path("own.csv").write_text("file,text\na.wav,a dog\n")
    with pytest.raises(InputError, match=r"data\.path_column=NAME"):
        built("method=bimodal_sep", "data=captions_file")._clips()
    data = built("method=bimodal_sep", "data=captions_file", "data.path_column=file", "data.caption_column=text")
    assert [clip.caption for clip in data._clips()[0]] == ["a dog"]
