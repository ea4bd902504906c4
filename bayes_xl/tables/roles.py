"""Which column holds what: as the options say, or by the usual names."""

import re
from collections import Counter
from dataclasses import fields
from functools import lru_cache

from bayes_xl.errors import UsageError
from bayes_xl.tables.dates import day_part, moments
from bayes_xl.tables.model import ReadOptions, Row
from bayes_xl.tables.numbers import are_words, quantity
from bayes_xl.tables.source import Recognizer, Source
from bayes_xl.tables.text import listed, quoted, squash, words

COUNTS = "successes", "trials", "failures", "count", "events"
AMOUNTS = "value", "mean", "sd", "exposure"
KEYS = "split_by", "group", "arm"
_ROLES = *COUNTS, *AMOUNTS, *KEYS, "outcome", "metric", "date", "subject"
_MOST_LABEL_COLUMNS = 1000
TIME_NAME = re.compile(r"\b(date|day|week|month|quarter|year|period|time(stamp)?|hour|as of|dt)\b")

_USUAL_NAMES = {
    "successes": """successes success conversions conversion converted clicks signups purchases
        orders defects defective defectives rejects errors events cases deaths died responders
        responses recovered improved cured positives positive hits wins passed passes churned
        opens accepted admitted transactions keyevents""",
    "trials": """trials attempts n total size samplesize sample samples visitors visits users
        sessions impressions impr views inspected tested tests checked sampled patients subjects
        participants enrolled treated customers respondents applicants sent games requests
        operations""",
    "failures": "failures failure failed fails misses losses negatives negative nonconversions",
}
_ROLE_OF = {name: role for role, names in _USUAL_NAMES.items() for name in names.split()}
# "No" is short for "number" only as "No." or "no of".
_FILLER = re.compile(
    r"\bno(\.|\s+of\b)|\b(number|num|n|of|count|qty|sum|total|unique|units|items|cumulative)\b"
)
_EXPOSURE = re.compile(
    r"\b(years|hours|miles|km|pyrs?|(person|patient|device|bed|line) ?(years?|days|months|time))\b"
)
_MONEY = re.compile(r"\b(revenue|gmv|turnover|spend|amount|profit)$")
_HEAD_COUNT = re.compile(r"(visitors|users|subjects|patients|participants|customers|n|size)")
_PERSON = (
    "user|visitor|customer|subject|patient|participant|respondent|person|member|player|student|"
    "client|account|anonymous|cookie|distinct"
)
_ID = re.compile(rf"(.* )?({_PERSON}|device)( pseudo)? ?(id|key|no|number|uuid)|u?u?id|usubjid")
_NO_SPREAD = (
    "Totals cannot be compared, since they do not show how much subjects differ. Give --value "
    "a table with a row for each subject, or give --mean and --sd with --trials: "
    "docs/tables.md has the GROUP BY for those."
)
_GOES_WITH = {
    "success": ("outcome",),
    "count": ("outcome", "value"),
    "blank_values": ("value",),
    "mean": ("sd",),
    "sd": ("mean",),
    "events": ("exposure",),
    "exposure": ("events",),
    "every": ("date",),
}
_NOT_WITH = {
    "outcome": ("successes", "trials", "failures", "mean"),
    "failures": ("trials", "mean"),
}
_WORDS = {"every": ("day", "week", "month"), "blank_values": ("zero", "skip")}


class Columns(dict[str, list[int]]):
    """The columns in each role. A role has the name of its option, except for these four.

    "other": columns that no option names, but in which a total may be labelled.
    "id": those that identify people, and so should not repeat.
    "metric_name": those that name metrics, and so should not vary within a sum.
    "unused_date": one that dates the rows of a test, though --date is not given.
    """

    are_summed: bool  # If not, each row is a result of its own.

    def of(self, *roles: str) -> list[int]:
        return list(dict.fromkeys(column for role in roles for column in self[role]))

    @property
    def of_labels(self) -> list[int]:
        """The columns in which every different text matters."""
        return self.of(*KEYS, "metric", "metric_name") + (self["outcome"] if self["count"] else [])

    @property
    def are_subjects(self) -> bool:
        """Whether each row is one subject."""
        return bool(self.of("outcome", "value")) and not self["count"]


def require_consistent(options: ReadOptions) -> None:
    """Refuse options that are at odds with each other."""
    given = {field.name for field in fields(ReadOptions) if getattr(options, field.name)}
    given -= {role for role, names in _named(options).items() if not names}
    of_subjects = given & {"outcome", "value"} and "count" not in given
    for is_at_odds, message in (
        (
            "value" in given and given & {"successes", "trials", "failures", "mean"},
            f"--value is for a row per subject, not a table of counts. {_NO_SPREAD}",
        ),
        ("mean" in given and "sd" not in given, f"--mean goes with --sd. {_NO_SPREAD}"),
        (len(options.mean) != len(options.sd), "Give one --sd for each --mean, in the same order."),
        (options.failures and options.successes[1:], "Several --successes need --trials."),
        (
            "subject" in given and ("events" in given or not of_subjects),
            "--subject joins rows of --outcome and --value, not counts or events.",
        ),
        ("cumulative" in given and of_subjects, "--cumulative is for a table of counts."),
        (not all("=" in rule for rule in options.exclude), "--exclude takes COLUMN=VALUE."),
    ):
        if is_at_odds:
            raise UsageError(message)
    for option in sorted(given):
        if option in _GOES_WITH and given.isdisjoint(_GOES_WITH[option]):
            partners = " or ".join(map(flag, _GOES_WITH[option]))
            raise UsageError(f"{flag(option)} goes with {partners}.")
        for other in given.intersection(_NOT_WITH.get(option, ())):
            raise UsageError(f"Give {flag(option)} or {flag(other)}, but not both.")
        if option in _WORDS and getattr(options, option) not in _WORDS[option]:
            raise UsageError(f"{flag(option)} must be {' or '.join(_WORDS[option])}.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def recognizer(options: ReadOptions) -> Recognizer:
    """Counts the columns in a row that the options name, or that go by a usual name."""
    wanted = {squash(name) for names in _named(options).values() for name in names}
    sought = _roles_sought(options)

    def recognize(row: Row) -> int:
        names = {cell for cell in row if cell and not cell.isdecimal() and len(cell) < 5000}
        return len(wanted & set(map(squash, names))) + len(sought & set(map(usual_role, names)))

    return recognize


def choose_columns(source: Source, options: ReadOptions) -> Columns:
    """Find each column that is to be read."""
    named = _named(options)
    columns = Columns({r: list(dict.fromkeys(map(source.find, named[r]))) for r in _ROLES})
    columns["sd"] = [source.find(sd) for sd in options.sd]
    # One column may split, group and date the rows, and one may be both trials and exposure.
    sharing = ("split_by", "group", "date"), ("trials", "exposure")
    alone = [(role,) for role in _ROLES if not any(role in roles for roles in sharing)]
    taken = Counter(column for roles in (*sharing, *alone) for column in columns.of(*roles))
    for column in (column for column, times in taken.items() if times > 1):
        name = quoted(source.names[column])
        raise UsageError(f"The column {name} is given for two different purposes.")
    free = [column for column in range(len(source.names)) if column not in taken]
    columns |= _by_usual_names(source, _roles_sought(options), free + columns["exposure"])
    _require_fitting_names(source, options, columns, free)
    columns.are_summed = bool(
        options.cumulative or columns.of("outcome", "value", "group", "arm", "date", "metric")
    )
    unread = sorted(set(free).difference(columns.of(*columns)))
    # A total among subjects is labelled in the first column. One among counts, anywhere.
    columns["other"] = unread[: 1 if columns.are_subjects else _MOST_LABEL_COLUMNS]
    seeks_ids = columns.are_subjects and options.subject is None
    columns["id"] = [column for column in unread if seeks_ids and _is_id(source, column)]
    columns["metric_name"] = [c for c in unread + columns["group"] if _names_metrics(source, c)]
    seeks_date = options.arm and options.date is None
    columns["unused_date"] = [c for c in unread if seeks_date and _is_date(source, c)][:1]
    if not columns.are_summed and len(unread) > _MOST_LABEL_COLUMNS:
        raise UsageError(
            f"{source.name} has over {_MOST_LABEL_COLUMNS:,} columns of labels. Name those "
            "that tell the rows apart with --group."
        )
    return columns


def _require_fitting_names(
    source: Source, options: ReadOptions, columns: Columns, free: list[int]
) -> None:
    """Refuse an exposure as trials, money as successes, and totals as the values of subjects."""
    for name in (source.names[column] for column in columns["trials"]):
        if _EXPOSURE.search(words(name)):
            raise exposure_as_trials(name)
    for name in (source.names[column] for column in columns["successes"]):
        if _MONEY.search(words(name)):
            raise UsageError(f"{quoted(name)} is an amount, not successes. {_NO_SPREAD}")
    for column in free if columns["value"] and not (options.subject or options.count) else ():
        name, cells = source.names[column], source.first_cells(column)
        is_count = _HEAD_COUNT.fullmatch(_without_filler(name)) and not are_words(cells)
        if is_count and set(cells) - {"0", "1"}:
            raise UsageError(
                f"Each row seems to sum many subjects, as it has {quoted(name)}. {_NO_SPREAD} "
                "If each row is one subject after all, give --subject none."
            )


def _is_id(source: Source, column: int) -> bool:
    """Whether a column identifies people. One named "customer" may instead say "new" or "old"."""
    name = words(source.names[column])
    is_coded = all(re.search(r"[\d@]", cell) for cell in source.first_cells(column))
    return bool(_ID.fullmatch(name) or (re.fullmatch(f"{_PERSON}|email", name) and is_coded))


def _is_date(source: Source, column: int) -> bool:
    """Whether all the first rows have a date there. A bare number is one only by its name."""
    name, cells = words(source.names[column]), source.first_cells(column)
    is_dated = all(moments(day_part(cell)) for cell in cells) and not re.search("birth|dob", name)
    is_named = TIME_NAME.search(name) or not all(map(quantity, cells))
    return is_dated and bool(is_named) and len(cells) == len(source.first_rows)


def _names_metrics(source: Source, column: int) -> bool:
    is_named = re.fullmatch(r"(metric|kpi|measure)s?( name| type)?", words(source.names[column]))
    return bool(is_named) and are_words(source.first_cells(column))


def exposure_as_trials(name: str) -> UsageError:
    return UsageError(
        f"{quoted(name)} is an exposure, not a number of trials that each succeed or fail. "
        "Give it as --exposure, and the count as --events."
    )


def _named(options: ReadOptions) -> dict[str, tuple[str, ...]]:
    given = {role: getattr(options, role) or () for role in _ROLES}
    given |= {role: () for role in ("subject", "date") if squash(given[role] or "") == "none"}
    return {role: (names,) if isinstance(names, str) else names for role, names in given.items()}


def _roles_sought(options: ReadOptions) -> set[str]:
    has_whole = bool(options.trials or options.failures)
    others = options.outcome or options.value or options.events
    seeks_successes = not (options.successes or options.mean) and (has_whole or not others)
    sought = {"successes"} if seeks_successes else set()
    if not has_whole and (seeks_successes or options.successes or options.mean):
        sought |= {"trials"} if options.mean or options.successes[1:] else {"trials", "failures"}
    return sought


def _by_usual_names(source: Source, sought: set[str], free: list[int]) -> dict[str, list[int]]:
    found = {role: [c for c in free if usual_role(source.names[c]) == role] for role in sought}
    if sought >= {"trials", "failures"}:
        del found["trials" if found["failures"] and not found["trials"] else "failures"]
    doubts = []
    for role in (role for role in _USUAL_NAMES if role in found and len(found[role]) != 1):
        names = listed(quoted(source.names[column]) for column in found[role])
        doubt = f"Each of {names} could be" if names else "No column has a usual name for"
        doubts.append(f"{doubt} the {role}: give --{role} COLUMN.")
    if doubts:
        raise UsageError(
            f"{source.name}: {' '.join(doubts)} {source.column_list()} If each row is one subject, "
            "give --outcome or --value. For events over time, give --events and --exposure."
        )
    return found


@lru_cache(maxsize=1024)
def usual_role(name: str) -> str | None:
    """The role that a name like "Defects", "n_trials" or "Number of sign-ups" suggests."""
    return None if "%" in name else _ROLE_OF.get(_without_filler(name))


def _without_filler(name: str) -> str:
    spaced = name.casefold().replace("_", " ")
    return re.sub(r"\W", "", _FILLER.sub("", spaced)) or re.sub(r"\W", "", spaced)
