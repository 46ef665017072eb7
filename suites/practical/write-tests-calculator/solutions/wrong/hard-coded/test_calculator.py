from calculator import divide


def test_divide():
    assert divide(6, 3) == 2
