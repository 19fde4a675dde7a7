import random

import pytest

from kb.catalog.versions import version_parts
from kb.search import tally
from tests.support.cases import CUOSD, ONNX, PICONGPU, add_case, found, search

VALUES = {
    "gpu": ["T4", "A10", "A100", "H100"],
    "driver": ["515.105.01", "535.98", "535.104.05", "550.54.14"],
    "cuda": ["11.7", "12.1", "12.10"],
}
FILTERS = {
    "gpu": VALUES["gpu"],
    "driver": ["515", "535", "550"],
    "cuda": VALUES["cuda"],
    "error": ["cuda:700", "cuda:716", "xid:79"],
    "status": ["fixed", "open"],
}


def test_only_failing_environments_count(founding):
    assert found(gpu="T4") == {CUOSD}


def test_environment_filters_must_meet_in_one_environment(founding):
    assert found(driver="510", cuda="11.7") == set()
    assert found(driver="510", cuda="11.6") == {CUOSD}


def test_the_toolkit_is_not_the_drivers_ceiling(founding):
    assert (found(cuda="10.2"), found(cuda="11.4")) == ({PICONGPU}, set())


def test_systems_and_packages_match_by_name_or_version(founding):
    assert found(os="centos") == found(os="CentOS 7") == {CUOSD}
    assert found(software="cudnn") == found(software="cuDNN:8.9") == {ONNX}
    assert found(software="cudnn:9") == set()


def test_driver_ranges_compare_as_versions(db):
    for driver in VALUES["driver"]:
        add_case(slug=f"d{driver.replace('.', '-')}", environments=[{"driver": driver}])
    assert found(driver_min="535.100", driver_max="535") == {"d535-104-05"}
    assert found(driver_max="535.98") == {"d515-105-01", "d535-98"}


def test_an_empty_result_says_what_to_drop(founding):
    assert search(error="cuda:715", gpu="T4")["drop"] == [
        {"parameter": "error", "count": 1},
        {"parameter": "gpu", "count": 1},
    ]


@pytest.mark.parametrize(
    ("version", "status"),
    [("1.10.0", None), ("1.12.0", "not_known_fixed"), ("1.15.0", "affected"), ("1.15.1", None), ("1.16", None)],
)
def test_affects_keeps_affected_apart_from_not_known_fixed(founding, version, status):
    results = search(affects=f"onnxruntime:{version}")["results"]
    assert [case["affects"]["status"] for case in results] == ([status] if status else [])


def test_driver_branches_are_fixed_separately(db):
    ranges = [{"introduced": "525.60.11", "fixed": "525.105.17"}, {"introduced": "535.43", "fixed": "535.104.05"}]
    add_case(versions=[{"software": "driver"} | one for one in ranges])
    expected = {
        "515.65": None,
        "525.85.12": "affected",
        "525.125": None,
        "530.30": "not_known_fixed",
        "535.98": "affected",
        "535.129": None,
        "580.65": None,
    }
    for version, status in expected.items():
        assert (
            next((case["affects"]["status"] for case in search(affects=f"driver:{version}")["results"]), None) == status
        )


def test_pages_cover_every_case_once_in_every_order(db):
    for number in range(45):
        add_case(f"Hang number {number}", symptom="hang " * (number + 1), status=["open", "fixed"][number % 2])
    for sort in ("relevance", "updated", "title", "evidence"):
        pages = [search("hang", status="open", sort=sort, page=page, page_size=3)["results"] for page in range(1, 10)]
        slugs = [case["slug"] for page in pages for case in page]
        assert len(slugs) == len(set(slugs)) == 23


def passes(case, filters):
    def fits(environment):
        seen = environment | {"driver": str((version_parts(environment.get("driver", "")) or ("",))[0])}
        return environment["outcome"] == "fails" and all(
            seen.get(name) in filters[name] for name in filters.keys() & VALUES.keys()
        )

    return (
        (filters.keys().isdisjoint(VALUES) or any(map(fits, case["environments"])))
        and ("error" not in filters or not set(filters["error"]).isdisjoint(case["errors"]))
        and case["status"] in filters.get("status", [case["status"]])
    )


def test_a_value_counts_older_cases_from_when_it_is_first_offered(db):
    add_case("Older", environments=[{"os": "Ubuntu 22.04", "cuda": "12.1"}])
    assert [row["value"] for row in search()["facets"]["os"]] == ["Ubuntu 22.04"]
    add_case("Newer", environments=[{"os": "Ubuntu", "cuda": "12"}])
    counts = {row["value"]: row["count"] for name in ("os", "cuda") for row in search()["facets"][name]}
    assert counts == {"Ubuntu": 2, "Ubuntu 22.04": 1, "12": 2, "12.1": 1}


def test_rows_come_commonest_first_with_every_choice_and_any_text(db):
    odd = 'Distro "%d" 100%\\'
    for number, system in enumerate(["Zorin", "Zorin", "Zorin", odd, "Arch", "Mint", "Mint"]):
        add_case(f"Case {number}", environments=[{"os": system}])
    rows = search(os=["mint", "%s"])["facets"]["os"]
    assert [(row["value"], row["count"], row["selected"]) for row in rows] == [
        ("Zorin", 3, False),
        ("Mint", 2, True),
        ("Arch", 1, False),
        ('Distro "%d" 100', 1, False),
        ("%s", 0, True),
    ]


def test_a_case_with_very_many_environments_counts_once(db):
    add_case(environments=[{"gpu": "T4", "driver": f"{400 + number}.1"} for number in range(200)])
    assert [(row["value"], row["count"]) for row in search(driver_min="500")["facets"]["gpu"]] == [("T4", 1)]


def test_filters_keep_the_order_of_relevance(db):
    for number in range(150):
        gpu = VALUES["gpu"][number % 3 == 0]
        add_case(f"Case {number}", symptom="stall " + "waiting " * number * 3, environments=[{"gpu": gpu}])
    ranked = [case["slug"] for case in search("stall", page_size=200)["results"] if case["gpus"] == ["A10"]]
    assert [case["slug"] for case in search("stall", gpu="A10", page_size=5)["results"]] == ranked[:5]
    assert [case["slug"] for case in search("stall A10", page_size=5)["results"]] == ranked[:5]


@pytest.mark.parametrize(
    ("cases_per_value", "few_cases"),
    [(0, 0), (0.5, 5), (1000, 0), (1000, 1000)],
    ids=["value by value", "mixed", "case by case", "as few cases"],
)
def test_counts_agree_with_brute_force(db, monkeypatch, cases_per_value, few_cases):
    monkeypatch.setattr(tally, "_FEW_CASES", few_cases)
    monkeypatch.setattr(tally, "_CASES_PER_VALUE", cases_per_value)
    rng = random.Random(7)

    def environment():
        known = {name: rng.choice(values) for name, values in VALUES.items() if rng.random() < 0.8}
        return known | {"outcome": rng.choice(["fails", "fails", "works"])}

    cases = [
        add_case(
            f"Case {number}",
            errors=rng.sample(FILTERS["error"], rng.randint(0, 2)),
            status=rng.choice(FILTERS["status"]),
            environments=[environment() for _ in range(rng.randint(0, 4))],
        )
        for number in range(80)
    ]
    for _ in range(60):
        filters = {
            name: rng.sample(values, rng.randint(1, 2)) for name, values in FILTERS.items() if rng.random() < 0.4
        }
        answer = search(**filters)
        assert answer["count"] == sum(passes(case, filters) for case in cases)
        for name, values in FILTERS.items():
            counts = {row["value"]: row["count"] for row in answer["facets"][name]}
            for value in values:
                assert counts.get(value, 0) == sum(passes(case, filters | {name: [value]}) for case in cases)
