"""Asks errand and Spring's CronExpression for the next tick of seeded six-field expressions.

Half of the instants lie close to a change of the zone's clocks. The forms for which Spring fires on
a day that they do not name (#5, L-28 and up, 29W and up) are in tests/unit/config/cron.c instead.
"""

import random
import subprocess
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from support import built

CASES = 10000
HOUR, DAY = 3600, 86400
FIRST, LAST = 1704067200, 1893456000  # 2024 to 2029
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
ZONES = ["UTC", "Asia/Seoul", "Asia/Kathmandu", "America/New_York", "EST5EDT", "Europe/Berlin"]
ZONES += ["Europe/London", "Australia/Sydney", "America/St_Johns", "GB-Eire"]
# Their clocks change at midnight, by half an hour, or at a quarter to the hour.
ODD_ZONES = ["America/Havana", "America/Santiago", "Australia/Lord_Howe", "Pacific/Chatham"]


def term(dice, low, high, names=None):
    def spell(value):
        if names and value and dice.random() < 0.4:
            return dice.choice([str.upper, str.lower])(names[value - 1])
        return str(value)

    first, last = map(spell, sorted([dice.randint(low, high), dice.randint(low, high)]))
    step = dice.randint(1, high + 2)
    ranges = [f"{first}-{last}", f"*/{step}", f"{first}/{step}", f"{first}-{last}/{step}"]
    return dice.choice([first, first, last, *ranges])


def expression(dice, least_w):
    def field(anything, chance, one):
        if dice.random() < chance:
            return dice.choice(anything)
        return ",".join(one() for _ in range(dice.choice([1, 1, 1, 2, 3])))

    def day():
        special = ["L", "LW", f"L-{dice.randint(1, 27)}", f"{dice.randint(least_w, 28)}W"]
        return dice.choice([term(dice, 1, 31)] * 4 + special)

    def weekday():
        one = dice.choice([dice.choice(WEEKDAYS), dice.randint(0, 7)])
        special = [f"{one}L", f"{one}#{dice.randint(1, 4)}"]
        return dice.choice([term(dice, 0, 7, WEEKDAYS)] * 3 + special)

    fields = [
        field("*", 0.1, lambda: term(dice, 0, 59)),
        field("*", 0.2, lambda: term(dice, 0, 59)),
        field("*", 0.3, lambda: term(dice, 0, dice.choice([3, 23]))),
        field("*?", 0.6, day),
        field("*", 0.7, lambda: term(dice, 1, 12, MONTHS)),
        field("*?", 0.6, weekday),
    ]
    return " ".join(fields)


def offset(zone, seconds):
    return datetime.fromtimestamp(seconds, ZoneInfo(zone)).strftime("%z")


@cache
def changes(zone):
    """The first whole hour after each change of the clocks."""
    days = [day for day in range(FIRST, LAST, DAY) if offset(zone, day) != offset(zone, day + DAY)]
    hours = [hour for day in days for hour in range(day + HOUR, day + DAY + 1, HOUR)]
    return [hour for hour in hours if offset(zone, hour) != offset(zone, hour - HOUR)]


def questions(seed, zones, least_w):
    dice = random.Random(seed)
    for _ in range(CASES):
        zone, seconds = dice.choice(zones), dice.randint(FIRST, LAST)
        if changes(zone) and dice.random() < 0.5:
            before = dice.choice([2 * HOUR, 2 * DAY])
            seconds = dice.choice(changes(zone)) + dice.randint(-before, 2 * HOUR)
        yield seconds * 1000 + dice.choice([0, 1, 999]), zone, expression(dice, least_w)


def ask(command, asked):
    lines = "".join(f"{ms} {zone} {text}\n" for ms, zone, text in asked)
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.split()


def errand(asked):
    return ask([built("tests/spring/ticks")], asked)


def test_the_next_tick_is_springs(spring):
    written = ["@yearly", "@annually", "@monthly", "@weekly", "@DAILY", "@midnight", "@hourly"]
    written += ["0 0 0 * * SUN-SUN", "0 0 0 * * 7/2", "0 0 0 ?,L * *", "0 0 0 29 2 MON"]
    written += ["0 0 0 30 2 *", "0 30 2 ? 3 SUN#2", "0 0 0 * * FRI#5", "0 0 0 31W * *"]
    written += ["? 0 0 * * *", "60 0 0 * * *", "0 0 24 * * *", "0 0 0 0 * *", "0 0 0 * 0 *"]
    written += ["0 0 0 * * 8", "0 0 0 * * L", "0 0 0 W * *", "0 0 0 1-3W * *", "0 0 0 L-0 * *"]
    written += ["0 0 0 * * MON#0", "0 0 0 * * SAT-MON", "*/0 0 0 * * *", "0 0 0 * * * 2030"]
    asked = [(FIRST * 1000, "America/New_York", text) for text in written]
    asked += questions(1, ZONES, least_w=2)

    theirs = ask(spring("Ticks.java"), asked)
    answers = zip(asked, errand(asked), theirs, strict=True)
    assert [answer for answer in answers if answer[1] != answer[2]] == []
    assert {"never", "invalid"} < set(theirs)
    assert len(set(theirs)) > CASES * 0.8


def test_where_springs_search_loses_its_way_errand_fires_at_the_time_it_missed(spring):
    """In these zones, and for 1W, Spring's answer depends on where it starts: it can skip a day, or
    name a time in the past. So it judges errand's answer at a fixed offset, where it is sound."""
    asked = list(questions(2, ODD_ZONES, least_w=1))
    answers = zip(asked, errand(asked), ask(spring("Ticks.java"), asked), strict=True)
    differing = [answer for answer in answers if answer[1] != answer[2]]
    assert 0 < len(differing) < CASES * 0.03

    again = []
    for (after_ms, zone, text), ours, theirs in differing:
        assert after_ms < int(ours), (zone, text)
        assert int(theirs) <= after_ms or int(ours) < int(theirs), (after_ms, zone, text)
        again.append((int(ours) - 1, offset(zone, int(ours) // 1000), text))
    assert ask(spring("Ticks.java"), again) == [ours for _, ours, _ in differing]
