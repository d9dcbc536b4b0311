import numpy as np
import pytest

from ur10_reach_env.guard.feed import Feed, Sighting
from ur10_reach_env.guard.track import Track

VELOCITY = np.array([0.2, -0.1, 0])
PLACE = np.array([0.5, 0.5, 0.5])


def estimates(times, points, window=0.1):
    track = Track(window)
    return [track.add(time, point) for time, point in zip(times, points, strict=True)]


@pytest.mark.parametrize("rate", [10, 30, 100, 500])
@pytest.mark.parametrize("speed", [0, 1])
@pytest.mark.parametrize("odd", [slice(0), slice(-20, None), slice(-20, -19)], ids=["none", "a jump", "a stray"])
@pytest.mark.parametrize("size", [0.025, 1])
def test_one_odd_sample_leaves_the_velocity_alone(rate, speed, odd, size):
    times = np.arange(max(rate, 40)) / rate
    points = times[:, None] * VELOCITY * speed
    points[odd, 2] += size
    for estimate in estimates(times, points)[-25:]:
        np.testing.assert_allclose(estimate.velocity, VELOCITY * speed, atol=1e-6)
        assert estimate.is_moving == bool(speed)


def test_stamps_that_jitter_and_come_in_pairs_give_the_velocity():
    times = np.arange(240) / 120
    stamps = np.ceil(times * 100) / 100 + np.random.default_rng(0).uniform(0, 0.004, 240)
    found = estimates(np.sort(stamps), times[:, None] * VELOCITY)[20:]
    assert all(each.is_moving for each in found)
    assert np.abs([each.velocity - VELOCITY for each in found]).max() < 0.03


def test_noise_is_no_motion_and_no_worse_than_in_training():
    times, noise = np.arange(300) / 30, np.random.default_rng(0).normal(0, 0.005, (300, 3))
    assert np.mean([each.is_moving for each in estimates(times, noise)]) < 0.2
    found = estimates(times, times[:, None] * VELOCITY + noise, 0.2)[10:]
    assert np.std([each.velocity - VELOCITY for each in found]) < 0.005 * 2**0.5 / 0.2


def sphere(stamp, key="a", position=PLACE, radius=0.1, **more):
    return Sighting(key, stamp, np.array(position, dtype=float), radius, **more)


def radii(feed, now):
    return sorted(spheres.radius[0]) if (spheres := feed.spheres(now)) else []


@pytest.mark.parametrize(("lifetime", "cycles"), [(0.1, 12), (0.7, 17), (np.inf, 19)])
def test_spheres_are_carried_forward_and_last_for_their_lifetime_or_half_a_second(lifetime, cycles):
    feed = Feed()
    feed.take("tracker", 0, [sphere(0, "gone", lifetime=lifetime)])
    counts = []
    for now in np.arange(1, 20) * 0.04:
        feed.take("tracker", now, [sphere(now, position=PLACE + VELOCITY * now)])
        counts.append(feed.spheres(now).radius.shape[1])
    assert counts == [2] * cycles + [1] * (19 - cycles)
    np.testing.assert_allclose(feed.spheres(1).position[0, -1], PLACE + VELOCITY)


def test_a_sphere_that_is_no_longer_listed_stands_where_it_was_until_it_is_deleted():
    feed = Feed()
    for now in np.arange(11) * 0.04:
        feed.take("tracker", now, [sphere(now, position=PLACE + VELOCITY * now)])
    feed.forget_the_silent(100)
    feed.take("another", 100, [])
    position, velocity, _ = feed.spheres(100)
    np.testing.assert_allclose([position[0, 0], velocity[0, 0]], [PLACE + VELOCITY * 0.4, np.zeros(3)])
    feed.delete("tracker", {"a"})
    assert feed.spheres(100) is None


def test_no_sender_ends_the_sphere_of_another():
    feed = Feed()
    for now in np.arange(11) * 0.04:
        feed.take("one", now, [sphere(now, radius=0.1)])
        feed.take("two", now, [sphere(now, position=-PLACE, radius=0.2)])
    assert radii(feed, 0.4) == [0.1, 0.2] and not feed.spheres(0.4).velocity.any()
    feed.delete("three", {"a"})
    feed.delete_all("two", but=set())
    feed.forget_the_silent(0.4)
    assert radii(feed, 0.4) == [0.1]


def test_a_silent_sender_s_sphere_that_rviz_no_longer_shows_goes_with_the_next_enable():
    feed = Feed()
    feed.take("first run", 0, [sphere(0, radius=0.1), sphere(0, "b", radius=0.3)])
    feed.take("second run", 5, [sphere(5, radius=0.2)])
    assert (feed.problem(5), radii(feed, 5)) == ("", [0.1, 0.2, 0.3])
    feed.forget_the_silent(5)
    assert radii(feed, 5) == [0.2, 0.3]


def test_a_tracker_that_is_started_anew_with_many_spheres_is_taken_after_the_next_enable():
    feed = Feed()
    feed.take("first run", 0, [sphere(0, key) for key in range(9)])
    with pytest.raises(ValueError, match="there are 18"):
        feed.take("second run", 5, again := [sphere(5, key) for key in range(9)])
    feed.forget_the_silent(5)
    feed.take("second run", 5, again)
    assert len(radii(feed, 5)) == 9


def test_a_sphere_that_moves_with_its_frame_has_to_be_listed():
    feed = Feed()
    feed.take("tracker", 0, [sphere(0, locked=True)])
    for now in (0.3, 0.6):
        feed.take("tracker", now, [])
    assert "frame_locked" in feed.problem(0.6)


def test_one_silent_sender_is_a_problem_until_it_is_forgotten():
    feed = Feed(required=True)
    assert "no obstacles have come" in feed.problem(0)
    feed.take("tracker", 0, [])
    feed.take("rviz", 0, [sphere(0)])
    assert not feed.problem(0.4)
    for now in (0.3, 0.6):
        feed.take("rviz", now, [sphere(now)])
    assert "tracker are stale" in feed.problem(0.6)
    feed.forget_the_silent(0.6)
    assert (feed.problem(0.6), feed.spheres(0.6).radius.shape) == ("", (1, 1))


@pytest.mark.parametrize(
    ("sightings", "reason"),
    [
        ([sphere(10, position=(np.nan, 0, 0))], "not finite"),
        ([sphere(10, radius=np.inf)], "not finite"),
        ([sphere(10, radius=0)], "radius above 0"),
        ([sphere(10, position=(1e30, 0, 0))], "in metres"),
        ([sphere(9)], "1.0 s old"),
        ([sphere(12)], "2.0 s ahead"),
        ([sphere(10), sphere(10)], "same ns and id"),
        ([sphere(10, key) for key in range(17)], "there are 17"),
    ],
)
def test_what_cannot_be_trusted_is_named(sightings, reason):
    with pytest.raises(ValueError, match=reason):
        Feed().take("tracker", 10, sightings)


def test_a_good_message_does_not_hide_a_bad_one_or_a_silence():
    feed = Feed()
    feed.refuse("tracker", 0, "a cube")
    feed.take("tracker", 0.01, [])
    assert "a cube" in feed.problem(0.1)
    feed.take("tracker", 0.3, [])
    assert not feed.problem(0.3)
    feed.take("tracker", 0.81, [])
    assert "stale" in feed.problem(0.9)
