import pickle
import random

import pytest

from examples.engine.tiny.constants import fold, substitute
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import ENTRY, Compute, Move, Print, Return
from hoopl import Trial, bisect, bisect_trials, deep, then
from tests.hoopl.support import (
    NAMES,
    UNKNOWN,
    printed,
    procedure,
    random_inputs,
    random_program,
    rewriting,
)


def bad_fold(node, _known):
    match node:
        case Compute(target, int(left), "-", int(right)):
            return Move(target, right - left)
    return None


def off_by_one(node, known):
    folded = fold(node, known)
    return Move(folded.target, folded.source + 1) if isinstance(folded, Move) else None


def pipeline(graph, *rules):
    analysis = rewriting(then(substitute, *rules, fold))
    return lambda fuel: prune.run(analysis.run(graph, UNKNOWN, fuel).graph, [ENTRY], fuel).graph


def rules(rewrites):
    return [rewrite.rule for rewrite in rewrites]


SUBTRACTION = procedure(
    Compute("a", 2, "+", 3), Print("a"), Compute("b", "a", "-", 1), Print("b"), Move("dead", 0)
)


def test_the_culprit_is_named_apart_from_its_enablers():
    lines = []
    run = pipeline(SUBTRACTION, bad_fold)
    report = bisect(run, lambda graph: printed(graph) == [5, 4], progress=lines.append)
    assert (report.verdict, report.amount) == ("found", 4)
    assert (rules(report.culprits), rules(report.enablers)) == (
        ["bad_fold"],
        ["fold", "substitute"],
    )
    assert printed(run(report.fuel())) == [5, -4]
    assert str(report).splitlines()[1:4] == [
        "culprit: bad_fold in constants at block 0, node 3, in the replacement by substitute",
        "  b = 5 - 1 -> b = -4",
        "  given {'a': 5}",
    ]
    assert (len(lines), lines[0]) == (report.trials, "trial 1: unlimited fuel: fails")


def test_a_bad_rule_is_named_in_random_programs():
    verdicts = []
    for seed in range(200):
        graph, inputs = random_program(seed), random_inputs(seed)

        def behaviour(program, inputs=inputs):
            return [printed(program, values, limit=8) for values in inputs]

        expected = behaviour(graph)
        report = bisect(pipeline(graph, off_by_one), lambda out, e=expected: behaviour(out) == e)
        verdicts.append(report.verdict)
        assert report.verdict == "nothing fails" or "off_by_one" in rules(report.culprits), seed
    assert verdicts.count("found") >= 10


def synthetic(wrong, needs, size=1_000):
    """A trial of `size` rewrites. It fails if all of `wrong` are made; some need another."""

    def trial(fuel):
        made = set()
        for number in range(size):
            possible = number not in needs or needs[number] in made
            if possible and fuel.draw(f"r{number}", Print(number), Print(0), stage="s"):
                made.add(number)
        return Trial.of(fuel, wrong <= made)

    return trial


def numbers(identities):
    return sorted(int(identity.rule[1:]) for identity in identities)


@pytest.mark.parametrize("links", [0, 1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(2))
def test_one_culprit_in_a_thousand_with_a_scattered_chain_of_enablers(links, seed):
    rng = random.Random(10 * links + seed)
    chain = sorted(rng.sample(range(1_000), links + 1))
    unrelated = sorted(set(range(1_000)) - set(chain))
    needs = dict(zip(unrelated[1::2], unrelated[::2], strict=False)) if seed else {}
    needs |= dict(zip(chain[1:], chain, strict=False))
    report = bisect_trials(synthetic({chain[-1]}, needs))
    assert (numbers(report.culprits), numbers(report.enablers)) == (chain[-1:], chain[:-1])
    assert report.trials <= 30


def test_a_chain_of_constants_among_a_thousand_real_rewrites():
    code = [Compute(f"v{number}", number, "+", 1) for number in range(1_000)]
    code[100], code[400] = Compute("a", 1, "+", 1), Compute("b", "a", "+", 1)
    code[650], code[900] = Compute("c", "b", "+", 1), Compute("d", "c", "-", 1)
    analysis, graph = rewriting(then(substitute, bad_fold, fold)), procedure(*code, Print("d"))
    report = bisect(
        lambda fuel: analysis.run(graph, UNKNOWN, fuel),
        lambda out: Move("d", -3) not in out.graph.nodes(),
    )
    assert (rules(report.culprits), len(report.enablers)) == (["bad_fold"], 6)
    assert report.trials <= 30


def test_two_rewrites_that_are_wrong_only_together():
    report = bisect_trials(synthetic({17, 150}, {150: 90}, size=200))
    assert (numbers(report.culprits), numbers(report.enablers)) == ([17, 150], [90])
    assert "2 rewrites that are wrong only together" in str(report)


def test_trials_can_run_elsewhere_and_die_without_a_word():
    inner = synthetic({61}, {61: 20}, size=100)

    def elsewhere(fuel):
        return pickle.loads(pickle.dumps(inner(pickle.loads(pickle.dumps(fuel)))))

    def dying(fuel):
        trial = elsewhere(fuel)
        return Trial(failed=True, detail="killed") if trial.failed else trial

    for trial in (elsewhere, dying):
        report = bisect_trials(trial)
        assert (numbers(report.culprits), numbers(report.enablers)) == ([61], [20])
    assert report.detail == "killed"


def test_a_rewrite_that_makes_its_own_pass_raise():
    def misshapen(node, _known):
        return Return() if node == Print(4) else None

    report = bisect(pipeline(SUBTRACTION, misshapen), lambda graph: True)
    assert rules(report.culprits) == ["misshapen"]
    assert report.detail.startswith("ShapeError")


def test_a_rule_that_never_stops():
    def forever(node, _known):
        return Print(node.value + 1) if isinstance(node, Print) else None

    analysis = rewriting(deep(forever), max_depth=50)
    report = bisect(lambda fuel: analysis.run(procedure(Print(0)), UNKNOWN, fuel), lambda _: True)
    assert (rules(report.culprits), len(report.enablers)) == (["forever"], 50)
    assert "40 more enablers" in str(report)


def test_it_says_when_no_rewrite_is_to_blame():
    run = pipeline(SUBTRACTION)
    assert "Nothing fails" in str(bisect(run, lambda graph: True))
    report = bisect(run, lambda graph: 1 // 0)
    assert (report.verdict, report.culprits) == ("fails without rewrites", [])
    assert "fuel 0" in str(report)
    assert "ZeroDivisionError" in str(report)
    with pytest.raises(TypeError, match="returned None"):
        bisect(run, lambda graph: None)


def test_a_flaky_test_is_almost_never_believed():
    run = pipeline(procedure(*(Compute(name, 1, "+", 1) for name in NAMES)))
    verdicts = [
        bisect(run, lambda _, rng=random.Random(seed): rng.random() < 0.5).verdict  # noqa: B008
        for seed in range(60)
    ]
    assert "found" not in verdicts
    assert verdicts.count("flaky") >= 54


def test_a_passing_trial_must_report_its_rewrites():
    with pytest.raises(TypeError, match=r"Trial\.of"):
        bisect_trials(lambda fuel: Trial(failed=False))


def test_a_rewrite_without_which_another_is_only_speculative_is_an_enabler():
    def trial(fuel):
        helped = fuel.draw("helper", Print("a"), Print("a"), stage="one")
        mark = fuel.mark()
        wrong = fuel.draw("bad", Print("b"), Print("c"), stage="one")
        if not helped:
            fuel.rollback(mark)
        return Trial.of(fuel, failed=helped and wrong)

    report = bisect_trials(trial)
    assert (rules(report.culprits), rules(report.enablers)) == (["bad"], ["helper"])


def test_a_run_that_ignores_its_fuel_is_told_so():
    assert "Does `run` give it to each pass?" in str(bisect(lambda _fuel: 1, lambda one: one == 2))
