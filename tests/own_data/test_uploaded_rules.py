from fceval_core.model.rules import Rules
from fceval_core.suites import saved
from tests.own_data.editing import asking, ride


def test_added_cases_bring_their_rules_and_leave_the_data_sets_own():
    saved.replace_all("mine", [asking("c0", ride(1))], Rules(arguments={"get_ride": {"note": "means"}}))
    brought = Rules(arguments={"get_ride": {"note": "any"}}, forbidden=("walk",))
    saved.extend("mine", [asking("c1", ride(2))], rules=brought)
    assert saved.newest_rules("mine") == Rules(arguments={"get_ride": {"note": "means"}}, forbidden=("walk",))
