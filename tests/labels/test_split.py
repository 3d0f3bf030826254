from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from weedscout.labels import Sample, split_samples


def sample(group, code=None, split=None):
    return Sample(Path(f"{group}.png"), lambda: None, str(group), code, split=split)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 3))), st.integers(0, 9))
def test_every_sample_is_in_one_part_with_its_group(pairs, seed):
    samples = [sample(*pair) for pair in pairs]
    parts = split_samples(samples, (0.7, 0.2, 0.1), seed)
    assert Counter(each for part in parts for each in part) == Counter(samples)
    assert sum(len({each.group for each in part}) for part in parts) == len(dict(pairs))
    assert parts == split_samples(samples, (0.7, 0.2, 0.1), seed)


def test_each_class_is_divided_by_the_shares():
    samples = [sample(index, 1 if index < 90 else 2) for index in range(100)]
    train, val = split_samples(samples, (0.8, 0.2), 0)
    assert Counter(each.code for each in val) == {1: 18, 2: 2}
    assert train != split_samples(samples, (0.8, 0.2), 1)[0]


def test_a_lone_photo_trains_and_a_second_validates():
    assert [len(part) for part in split_samples([sample(1)], (0.8, 0.2))] == [1, 0]
    assert [len(part) for part in split_samples([sample(1), sample(2)], (0.8, 0.2))] == [1, 1]


def test_given_splits_are_kept_and_test_is_never_trained_on():
    train = [sample(index, split="train") for index in range(10)]
    val, test = [sample("v", split="val")], [sample("t", split="test")]
    assert split_samples(train + val + test, (0.7, 0.2, 0.1)) == [train, val, test]
    parts = split_samples(train + test, (0.8, 0.2))
    assert [len(part) for part in parts] == [8, 2]
    assert set(parts[0] + parts[1]) == set(train)
