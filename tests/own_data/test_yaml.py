from fceval_core.readers.containers import yaml_rows


def test_joined_files_may_use_one_name_for_their_anchors():
    first = "- {query: a, tools: &id001 [f]}\n- {query: b, tools: *id001}\n"
    second = "- {query: c, tools: &id001 [g]}\n- {query: d, tools: *id001}\n"
    rows = yaml_rows.read(first + second, "cases.yaml")
    assert [row.fields["tools"] for row in rows] == [["f"], ["f"], ["g"], ["g"]]
