from critlab.core.names import numbered


def test_a_repeat_is_numbered_past_any_name_that_is_taken():
    assert numbered(["a", "a", "a (2)", "b", "a"]) == ["a", "a (3)", "a (2)", "b", "a (4)"]
