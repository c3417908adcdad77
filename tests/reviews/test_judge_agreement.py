"""How often the judge agrees with reviewers, and the random queue."""

import pytest

from fceval_core.analysis import judge_agreement
from fceval_core.analysis.statistics import Share
from fceval_core.model.judgement import CheckQuestion, Judgement, MeaningQuestion
from fceval_core.model.spec import ChecksFile, ModelSpec
from fceval_core.reviews import actions, answering
from fceval_core.reviews.answering import Put
from fceval_core.reviews.log import Author
from fceval_core.store import judgements
from tests.support import call, tool, write_lines

ANN, BOB = Author(name="Ann", browser="a"), Author(name="Bob", browser="b")


def recorded(count, same, judge="j"):
    """The judge finds the first `same` values the same."""
    found = []
    for number in range(count):
        question = MeaningQuestion(request="r", tool="t", argument="a", description="", expected="e", value=str(number))
        judgement = Judgement(holds=number < same, by=judge)
        judgements.append(question, judgement, asked=ModelSpec(name=judge), run_id="r")
        found.append((question, judgement))
    return found


def answer(pair, response, person=ANN, at_random=True):
    return answering.answer(Put(question=pair[0], judgement=pair[1], at_random=at_random), response, person)


def take_next(person, response="same"):
    following = judge_agreement.queue("j", person).following
    return answer((following.question, following.judgement), response, person)


def test_wrongly_accepted_and_wrongly_refused_are_counted_apart():
    responses = ["same"] * 4 + ["different"] * 2 + ["same"] + ["different"] * 3 + ["unsure"]
    for pair, response in zip(recorded(11, same=6), responses, strict=True):
        answer(pair, response)
    sample = judge_agreement.measure("j").at_random
    assert sample.agreed == Share(count=7, of=10)
    assert sample.agreed.interval == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert sample.wrongly_accepted == Share(count=2, of=6)
    assert sample.wrongly_refused == Share(count=1, of=4)
    assert judge_agreement.sentence("j") == (
        "The judge j agreed with reviewers on 7 of 10 judgements drawn at random (likely 39.7 to 89.2%): "
        "it wrongly accepted 2 and wrongly refused 1. Reviewers could not tell on 1 more."
    )


def test_picked_judgements_are_no_part_of_the_random_sample():
    first, second = recorded(2, same=2)
    answer(first, "different", at_random=False)
    answer(second, "same", at_random=False)
    assert judge_agreement.measure("j").at_random.agreed.of == 0
    assert judge_agreement.sentence("j") == (
        "The judge j has not been checked on a random sample of its judgements. "
        "Of 2 that reviewers picked themselves, which is a biased sample, they overruled 1."
    )
    assert judge_agreement.queue("j", ANN).left == 2


def test_a_blind_answer_counts_as_it_was_given_and_each_judgement_once():
    (only,) = recorded(1, same=1)
    answer(only, "different")
    answer(only, "unsure", BOB)
    answer(only, "same", at_random=False)
    found = judge_agreement.measure("j")
    assert found.at_random.agreed == Share(count=0, of=1)
    assert found.at_random.unsure == 0
    assert found.picked.agreed.of == 0


def test_each_judge_has_its_own_figure_and_a_settled_question_is_nobodys():
    (own,), (others,) = recorded(1, same=1), recorded(1, same=0, judge="k")
    answer(others, "same")
    answer((own[0], None), "same", BOB, at_random=False)
    assert judge_agreement.measure("k").at_random.wrongly_refused == Share(count=1, of=1)
    assert judge_agreement.measure("j").at_random.agreed.of == 0
    assert judge_agreement.measure("j").picked.agreed.of == 0


def test_the_queue_resumes_where_it_was_and_undo_brings_a_question_back():
    recorded(30, same=15)
    taken = [take_next(ANN) for _ in range(3)]
    queue = judge_agreement.queue("j", ANN)
    assert queue.answered == taken
    assert queue.left == 27
    assert judge_agreement.queue("j", BOB).answered == []
    actions.undo(taken[-1])
    assert judge_agreement.queue("j", ANN).following.question.key() == taken[-1].question_key


def test_the_draw_follows_neither_the_log_nor_the_judges_answer():
    recorded(40, same=10)
    drawn = [judge_agreement.queue("j", Author(browser=str(number))).following for number in range(400)]
    assert len({each.question.value for each in drawn}) == 40
    assert sum(each.judgement.holds for each in drawn) == pytest.approx(100, abs=26)


def test_checks_and_damaged_lines_are_not_drawn():
    recorded(1, same=1)
    checks = ChecksFile(path="checks.py", fingerprint="f")
    question = CheckQuestion(name="ok", value=1, arguments={})
    judgements.append(question, Judgement(holds=True, by="ok"), asked=checks, run_id="r")
    with judgements.path().open("a") as file:
        file.write("{damaged\n[]\n")
    assert {judge: len(own) for judge, own in judgements.by_judge().items()} == {"j": 1}


def test_the_terminal_and_the_report_say_what_is_known_of_the_judge(fceval, judge):
    truth = call("find", name={"$expect": {"means": "Ola"}})
    case = {"id": "c", "query": "Find Ola", "tools": [tool("find", name="string")], "answers": [truth]}
    files = write_lines("c.jsonl", [case]), write_lines("r.jsonl", [{"id": "c", "calls": [call("find", name="Ola N")]}])
    assert "has not been checked on a random sample" in fceval("score", *files, "--judge", judge.model).err
    drawn = judge_agreement.queue(judge.model, ANN).following
    answer((drawn.question, drawn.judgement), "same")
    assert "agreed with reviewers on 1 of 1" in fceval("export", drawn.run_id, "--format", "html").out
