import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.cases import CMSSW, CUOSD, MPICH, ONNX, PICONGPU, add_case, found, search

pytestmark = pytest.mark.usefixtures("founding")


@pytest.mark.parametrize(
    "spelling",
    [
        "716",
        "cuda:716",
        "CUDA error 716",
        "cudaErrorMisalignedAddress",
        "CUDA_ERROR_MISALIGNED_ADDRESS",
        "misaligned address",
    ],
)
def test_every_spelling_of_an_error_finds_the_same_cases(spelling):
    assert found(spelling) == {CUOSD, ONNX}


@pytest.mark.parametrize("spelling", ["0xC0000005", "c0000005", "3221225477", "-1073741819", "STATUS_ACCESS_VIOLATION"])
def test_windows_statuses_in_every_notation(spelling):
    assert found(spelling) == {MPICH}


@pytest.mark.parametrize("gpu", ["3060ti", "RTX 3060 Ti", "NVIDIA GeForce RTX 3060 Ti", "rtx3060ti"])
def test_a_gpu_as_people_type_it(gpu):
    assert found(gpu) == {ONNX}


def test_a_gpu_on_which_a_case_works_does_not_find_it():
    assert found("716 T4") == {CUOSD}


def test_phrases_and_exclusions():
    assert found('"illegal instruction"') == {PICONGPU}
    assert found('"instruction illegal"') == set()
    assert found("716 -onnx") == found('716 -"ONNX Runtime"') == found("716 -3060ti") == {CUOSD}


def test_identifiers_and_versions_match_whole_or_in_part():
    assert found("kernel_countMultiplicity") == found("countmultiplicity") == {CMSSW}
    assert found("470.182.03") == {PICONGPU}


def test_a_typo_is_corrected_and_the_correction_shown():
    answer = search("watchdgo")
    assert [case["slug"] for case in answer["results"]] == [PICONGPU]
    assert (answer["query"]["terms"][0]["typed"], answer["query"]["terms"][0]["text"]) == ("watchdgo", "watchdog")


def test_an_ambiguous_number_offers_each_family():
    assert {"cuda:13", "xid:13"} <= {option["value"] for option in search("13")["query"]["terms"][0]["options"]}


def test_an_everyday_word_that_is_also_a_message_stays_a_word():
    add_case("NCCL timeout at the first step")
    assert found("nccl timeout") == found("timeout") == {"nccl-timeout-at-the-first-step"}


def test_a_pasted_line_finds_its_error_whatever_else_it_holds():
    assert found("RuntimeError: misaligned address at step 4812 of quokka_net") == {CUOSD, ONNX}


@pytest.mark.parametrize("query", ["exit code 137", "exitcode: -9", "job exited with 137"])
def test_an_exit_code_is_its_signal(query):
    assert search(query)["query"]["terms"][-1]["options"][0]["value"] == "signal:SIGKILL"


def test_a_small_number_among_words_is_no_error():
    assert [term["kind"] for term in search("hangs on 2 GPUs")["query"]["terms"]] == ["word"] * 3


def test_a_case_with_no_errors_filled_in_is_found_by_mention():
    add_case("Rack 4 lost a card", symptom="dmesg showed Xid 79 on the H100.")
    assert found("xid 79") == found("h100") == {"rack-4-lost-a-card"}


def test_a_mention_may_be_a_symbol_or_a_number_that_the_catalogue_lacks():
    add_case("Rack 5 is odd", symptom="First Xid 999, then cudaErrorNoDevice.")
    assert found("xid 999") == found("cuda:100") == {"rack-5-is-odd"}
    assert found("xid 99") == set()
    add_case("Rack 6 is odd", symptom="It stops with error 998.")
    assert found("xid 998") == {"rack-6-is-odd"}


def test_with_too_many_words_the_cases_with_most_are_shown():
    answer = search("watchdog simulations random zebra")
    assert answer["query"]["relaxed"]
    assert [case["slug"] for case in answer["results"]] == [PICONGPU]


def test_a_title_outranks_a_passing_mention():
    add_case("Bitflips ruin a run")
    add_case("A slow run", symptom="No bitflips here.")
    assert search("bitflips")["results"][0]["slug"] == "bitflips-ruin-a-run"


def test_the_snippet_marks_what_matched():
    snippet = search("valgrind")["results"][0]["snippet"]
    assert [snippet["text"][start:end] for start, end in snippet["highlights"]] == ["valgrind"]


def test_suggestions_offer_errors_gpus_and_cases(client):
    for typed, address in [("cudaErrorMisal", "/errors/cuda:716/"), ("3060", "/gpus/rtx-3060/"), ("picon", PICONGPU)]:
        assert address in client.get("/suggest/", {"q": typed}).text


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.one_of(st.sampled_from([*'"-:()*\\ ', "716", "T4", "xid", "AND"]), st.text(max_size=6))).map("".join)
)
def test_no_query_is_a_syntax_error(client, query):
    assert client.get("/api/v1/cases/", {"q": query.replace("\0", "")}).status_code == 200
