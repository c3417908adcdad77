from fceval_core.ui.widgets import drafts


def test_a_double_click_removes_one_row(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(drafts.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(drafts.st, "button", lambda *given, on_click, **named: on_click())
    rows = drafts.Rows("abc")
    for seconds, left in ((0, ["b", "c"]), (0.3, ["b", "c"]), (2, ["c"])):
        now[0] += seconds
        rows.remove_button("Remove", next(iter(rows.by_key)))
        assert rows.values() == left
