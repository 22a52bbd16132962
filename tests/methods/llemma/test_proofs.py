import json
from pathlib import Path

import pytest
import yaml

from paperrun.common.errors import InputError
from paperrun.conformance.runs import result_of
from paperrun.data.tables import ReadOptions
from paperrun.methods.llemma import Lean, best_first
from paperrun.methods.llemma.benchmarks import Theorem, read_theorems
from paperrun.methods.llemma.lean import LeanOptions, find_program
from paperrun.methods.llemma.proving import ProofOptions, attempt, in_current_syntax, proof_scores
from paperrun.methods.llemma.search import Outcome
from tests.stub_endpoint import completion, prompt_of, serving

needs_lean = pytest.mark.skipif(not find_program("lean"), reason="needs Lean; run make lean")
EDGES = {
    ("", "a"): "A",
    ("", "b"): "B",
    ("", "c"): "C",
    ("A", "a"): "",
    ("A", "b"): "B",
    ("B", "a"): "D",
    ("D", "c"): "end",
}


class Walker:
    def check(self, attempts):
        return [self.outcome(path) for _, path in attempts]

    def outcome(self, path):
        state = ""
        for tactic in path:
            state = EDGES.get((state, tactic))
        if state is None:
            return Outcome("failed", state)
        return Outcome("proved" if state == "end" else "open", state)


def search(prover, expansions=100, seconds=600):
    expanded = []

    def propose(state):
        expanded.append(state)
        return {"c": -2.5, "a": -1.0, "b": -2.0}

    return best_first("", "", prover, propose, expansions, seconds), expanded


def test_states_are_expanded_once_in_order_of_score_until_a_proof_is_found():
    assert search(Walker()) == ((("b", "a", "c"), 5), ["", "A", "B", "C", "D"])
    assert search(Walker(), expansions=4)[0] == (None, 4)
    assert search(Walker(), seconds=-1)[0] == (None, 0)


def test_a_proof_that_does_not_pass_alone_does_not_count():
    class Fickle(Walker):
        def check(self, attempts):
            return super().check(attempts) if len(attempts) > 1 else [Outcome("failed")]

    assert search(Fickle())[0].proof is None


def test_without_lean_the_run_says_how_to_get_it(paperrun):
    Path("t.jsonl").write_text('{"statement": "theorem t : True"}')
    settings = ("data=maths_files", "data.theorems_path=t.jsonl", "method.proofs.lean.command=[no-such-lean]")
    assert "make lean" in paperrun("method=llemma_base", "scale=smoke", *settings, status=2).output


@pytest.mark.parametrize(("key", "value"), [("command", ["touch", "marker"]), ("project_path", ".")])
def test_an_edited_run_starts_no_program(paperrun, key, value):
    Path("t.jsonl").write_text('{"statement": "theorem t : True"}')
    paperrun("method=llemma_base", "scale=smoke", "method.tasks=[perplexity]", "hydra.run.dir=run")
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    config["data"]["theorems_path"] = str(Path("t.jsonl").absolute())
    config["method"]["tasks"] = ["proofs"]
    config["method"]["proofs"]["lean"][key] = value
    Path("run/config.yaml").write_text(yaml.safe_dump(config))
    assert f"method.proofs.lean.{key}=" in paperrun("from_run=run", "stage=test", status=2).output
    assert not Path("marker").exists()


@needs_lean
@pytest.mark.slow
def test_lean_accepts_only_real_proofs_and_one_bad_candidate_spoils_no_other():
    true, false = "theorem t : 2 + 2 = 4 ∧ True", "theorem f : 1 = 2"
    cheats = ["sorry", "admit", "decide", "rfl /-", 'exact "', "exact (", "sorry\n#exit", "skip\naxiom a : False"]
    attempts = [*((false, [cheat]) for cheat in cheats), (true, ["native_decide"]), ("theorem u : Real.pi = 3", [])]
    outcomes = Lean().check([*attempts, (true, ["decide"]), (true, ["constructor", "rfl"]), (true, [])])
    assert {outcome.kind for outcome in outcomes[:-3]} == {"failed"}
    assert outcomes[-3:] == [("proved", ""), ("open", "case right\n⊢ True"), ("open", "⊢ 2 + 2 = 4 ∧ True")]
    with pytest.raises(InputError, match="Mathlib"):
        Lean(LeanOptions(header="import Mathlib"))


@needs_lean
@pytest.mark.slow
def test_an_endpoint_proves_a_theorem_in_three_steps(paperrun):
    rows = [{"full_name": "swap", "statement": "theorem swap (p q : Prop) : p ∧ q → q ∧ p ∧ q := by sorry"}]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, [*rows, {"statement": "theorem no : 1 = 2"}])))
    steps = ["sorry", "intro h", "refine ⟨h.2, ?_⟩", "assumption"]
    with serving(lambda body: completion(*(f"{step}\n---\nmore" for step in steps))) as server:
        settings = ("data=maths_files", "data.theorems_path=t.jsonl", f"method.endpoint.url={server.url}")
        paperrun("method=llemma_base", *settings, "method.proofs.candidates=4", "hydra.run.dir=run")
    assert "⊢ p ∧ q → q ∧ p ∧ q" in prompt_of(server.seen[0][2])
    assert [json.loads(line)["proof"] for line in Path("run/artifacts/proofs.jsonl").read_text().splitlines()] == [
        steps[1:],
        None,
    ]
    assert result_of("run")["metrics"]["test/proved"] == 0.5


@needs_lean
@pytest.mark.slow
def test_fixed_tactics_close_the_reference_theorems(shared):
    expected = json.loads((shared / "reference/llemma.json").read_text())["minif2f_core"]
    lean = Lean()
    theorems = read_theorems([shared / "data/minif2f/minif2f.jsonl.gz"], ReadOptions(), "valid")
    starts = lean.check([(theorem.statement, ()) for theorem in theorems])
    supported = [theorem for theorem, start in zip(theorems, starts, strict=True) if start.kind == "open"]
    tactics = ("omega", "decide", "simp_all")
    outcomes = iter(lean.check([(theorem.statement, (tactic,)) for theorem in supported for tactic in tactics]))
    assert {
        theorem.name: [tactic for tactic in tactics if next(outcomes).kind == "proved"] for theorem in supported
    } == expected


def test_no_theorem_is_dropped_for_the_spelling_of_its_split():
    Path("t.csv").write_text("statement,split\ntheorem a : True,Test\ntheorem b : True,validation\n")
    assert [len(read_theorems([Path("t.csv")], ReadOptions(), split)) for split in ("test", "valid")] == [1, 1]
    Path("t.csv").write_text("statement,split\ntheorem a : True,tset\n")
    with pytest.raises(InputError, match="tset"):
        read_theorems([Path("t.csv")], ReadOptions(), "test")


def test_all_of_minif2fs_removed_syntax_is_translated(shared):
    theorems = read_theorems([shared / "data/minif2f/minif2f.jsonl.gz"], ReadOptions(), "test")
    current = [in_current_syntax(theorem.statement) for theorem in theorems]
    assert sum(theorem.statement != statement for theorem, statement in zip(theorems, current, strict=True)) == 32
    assert not [statement for statement in current if " in " in statement or "Complex.abs" in statement]
    nested = "∑ k:\u2124 in s, ∏ i in t k, ∑ j ∈ u, let a := 1 in a"
    assert in_current_syntax(nested) == "∑ k:\u2124 ∈ s, ∏ i ∈ t k, ∑ j ∈ u, let a := 1 in a"


@needs_lean
@pytest.mark.slow
@pytest.mark.parametrize("binder", ["∈", "in"])
def test_a_statement_is_read_in_the_syntax_that_lean_has_and_an_unread_one_is_no_failed_proof(binder):
    sums = f'macro "∑" x:ident "{binder}" s:term "," f:term:67 : term => `((($s).map fun $x => $f).sum)'
    lean = LeanOptions(header=f"import Init open Nat {sums}")
    statements = ["∑ k in List.range 4, k = 6", "∑ k in List.range 4, k = 7", "1 = 2", "π = 3"]
    theorems = [Theorem("t", f"theorem t : {statement}") for statement in statements]
    limits = {"candidates": 1, "max_tokens": 1, "expansions": 1, "seconds": 60}
    options = ProofOptions(proposer="fixed", fixed_tactics=["decide"], lean=lean, **limits)
    rows = attempt(theorems, Lean(lean), options, None, 0)
    assert (f"k {binder} List" in rows[0]["statement"], rows[0]["proof"]) == (True, ("decide",))
    expected = {"unsupported_theorems": 1 / 4, "failed_proofs": 2 / 4, "proved_of_supported": 1 / 3}
    assert proof_scores(rows).metrics == expected
