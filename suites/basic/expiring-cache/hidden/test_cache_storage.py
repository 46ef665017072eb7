from cache import Cache


def filled(capacity, *keys):
    cache = Cache(capacity, 60, clock=lambda: 0)
    for key in keys:
        cache.put(key, key.upper())
    return cache


def values(cache, *keys):
    return [cache.get(key) for key in keys]


def test_gives_the_value_or_the_default():
    cache = filled(3, "x")
    assert [cache.get("x", "none"), cache.get("y", "none"), cache.get("y")] == ["X", "none", None]


def test_keeps_falsy_values():
    cache = filled(3)
    cache.put("zero", 0)
    cache.put("nothing", None)
    assert [cache.get("zero", "missing"), cache.get("nothing", "missing")] == [0, None]


def test_drops_the_oldest_entry_when_full():
    cache = filled(2, "x", "y", "z")
    assert len(cache) == 2
    assert values(cache, "x", "y", "z") == [None, "Y", "Z"]


def test_get_counts_as_a_use():
    cache = filled(2, "x", "y")
    cache.get("x")
    cache.put("z", "Z")
    assert values(cache, "x", "y", "z") == ["X", None, "Z"]


def test_put_counts_as_a_use():
    assert values(filled(2, "x", "y", "x", "z"), "x", "y", "z") == ["X", None, "Z"]


def test_replacing_a_value_drops_nothing():
    cache = filled(2, "x", "y")
    cache.put("y", "new")
    assert values(cache, "x", "y") == ["X", "new"]
