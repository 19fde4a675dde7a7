import gzip
import tempfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.cases import CMSSW, CUOSD, ONNX, add_case

pytestmark = pytest.mark.usefixtures("founding")

MISALIGNED = "RuntimeError: CUDA error: misaligned address"
ONNX_LOG = "cuda_call.cc:99 onnxruntime::CudaCall CUDA failure 716: misaligned address ; GPU=0"
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
TIMEOUT = "[rank1]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE)"


@pytest.fixture
def diagnose(client):
    return lambda log, **details: client.post("/api/v1/diagnose/", {"log": log, **details}, "application/json").json()


def slugs(answer):
    return [match["slug"] for match in answer["matches"]]


def codes(answer):
    return [finding["code"] for finding in answer["findings"]]


def test_a_signature_makes_a_match_with_reasons(diagnose):
    answer = diagnose(ONNX_LOG)
    assert (answer["verdict"], answer["action"], answer["fault"], slugs(answer)[0]) == ("match", "fix_job", "job", ONNX)
    assert "signature" in answer["matches"][0]["reasons"][0]


def test_a_finding_is_not_taken_for_the_logs_own_words(diagnose):
    log = "ECC Errors\n    Volatile\n        DRAM Uncorrectable : 4"
    [finding] = diagnose(log)["findings"]
    add_case("Worded like the finding", log=finding["text"])
    reasons = [reason for match in diagnose(log)["matches"] for reason in match["reasons"]]
    quoted = {
        word for one in reasons if "worded like" in one for word in one.partition(": ")[2].rstrip(".").split(", ")
    }
    assert quoted
    assert quoted <= set(log.lower().split())


def test_a_bare_error_gives_candidates_and_the_cheapest_check(diagnose):
    answer = diagnose(MISALIGNED)
    assert (answer["verdict"], set(slugs(answer)), len(answer["next_steps"])) == ("candidates", {CUOSD, ONNX}, 1)


def test_a_failure_with_no_code_is_found_by_its_signature(diagnose):
    assert slugs(diagnose("void kernel_countMultiplicity(int): Assertion `nhits < 8' failed.")) == [CMSSW]


def test_a_failure_without_a_case_is_unknown(diagnose):
    answer = diagnose("NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.")
    assert (answer["verdict"], answer["fault"], answer["matches"]) == ("unknown", "node", [])


def test_a_programs_mistake_under_cuda_is_a_candidate_under_hip(diagnose):
    add_case("Past the end", errors=["cuda:700"], cause="memory_access")
    add_case("A driver defect", errors=["cuda:700"], cause="driver_or_firmware")
    assert slugs(diagnose("RuntimeError: HIP error: an illegal memory access was encountered")) == ["past-the-end"]


def test_a_full_gpu_explains_the_same_failure_in_another_library(diagnose):
    add_case("A full GPU", errors=["cublas:CUBLAS_STATUS_ALLOC_FAILED"], cause="memory_exhaustion")
    assert slugs(diagnose("cusolverDnCreate: CUSOLVER_STATUS_ALLOC_FAILED")) == ["a-full-gpu"]


def test_nothing_recognised_says_what_to_collect(diagnose, client):
    answer = diagnose("Epoch 3: loss 0.25")
    assert (answer["verdict"], answer["matches"], answer["fault"]) == ("clean", [], None)
    assert "dmesg" in " ".join(answer["next_steps"])
    assert "Nothing recognised" in client.post("/diagnose/", {"log": "Epoch 3"}).text


def test_a_teams_case_is_found_by_the_same_log_even_without_a_signature(as_role):
    add_case("Our build of it", errors=["cuda:716"], log=ONNX_LOG, visibility="internal")
    assert "our-build-of-it" in slugs(as_role("reader").post("/api/v1/diagnose/", ONNX_LOG, "text/plain").json())


def test_where_candidates_disagree_the_action_is_unknown(diagnose):
    add_case("A bad riser", errors=["cuda:716"], action="drain_node", evidence="confirmed")
    assert diagnose(MISALIGNED)["action"] == "unknown"


def test_out_of_memory_is_never_laid_on_the_node(diagnose):
    add_case(errors=["cuda:2"], action="drain_node", log=OUT_OF_MEMORY, signatures=["Tried to allocate"])
    assert diagnose(OUT_OF_MEMORY)["fault"] != "node"


def test_a_watchdog_timeout_alone_is_never_a_match(diagnose):
    add_case(log=TIMEOUT, signatures=["collective operation timeout"])
    assert diagnose(TIMEOUT)["verdict"] == "candidates"


def test_a_case_fixed_in_the_users_version_ranks_lower_and_says_so(diagnose):
    affected, fixed = (diagnose(MISALIGNED, software={"onnxruntime": version}) for version in ("1.15.0", "1.16.0"))
    assert (slugs(affected)[0], slugs(fixed)[0]) == (ONNX, CUOSD)
    assert "You run onnxruntime 1.15.0; fixed in 1.15.1" in affected["findings"][0]["text"]
    signed = diagnose(ONNX_LOG, software={"onnxruntime": "1.16.0"})
    assert signed["verdict"] == "candidates"
    assert "Already fixed in your version" in " ".join(signed["matches"][0]["reasons"])


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({"driver": "470.82", "cuda": "12.1"}, ["driver_too_old"]),
        ({"driver": "525.85.12", "cuda": "12.8"}, []),
        ({"driver": "410.48", "cuda": "10.2"}, ["driver_too_old"]),
        ({"gpu": "RTX 5090", "cuda": "12.1"}, ["architecture_unknown"]),
        ({"gpu": "RTX 4090", "cuda": "11.7"}, []),
        ({"gpu": "V100", "cuda": "13.0"}, ["architecture_dropped"]),
        ({"gpu": "MI250X", "cuda": "13.0"}, []),
    ],
)
def test_compatibility_findings(diagnose, details, expected):
    assert codes(diagnose("Starting.", **details)) == expected


@pytest.mark.parametrize(("gpu", "expected"), [("H100", ["gpu_not_in_build"]), ("RTX 4090", [])])
def test_a_gpu_missing_from_the_build(diagnose, gpu, expected):
    assert (
        codes(diagnose("The current PyTorch install supports CUDA capabilities sm_70 sm_75 sm_80 sm_86.", gpu=gpu))
        == expected
    )


def test_one_ranks_fault_outranks_the_others_timeouts_across_files(client):
    files = [
        SimpleUploadedFile("rank1.log", TIMEOUT.encode()),
        SimpleUploadedFile("rank3.log.gz", gzip.compress(OUT_OF_MEMORY.encode())),
    ]
    first = client.post("/api/v1/diagnose/", {"files": files}).json()["errors"][0]
    assert (first["id"], first["role"], first["file"]) == ("cuda:2", "first", "rank3.log.gz")


@pytest.mark.parametrize(
    "content_type", ["text/plain", "application/octet-stream", "application/x-www-form-urlencoded"]
)
def test_a_raw_body_is_the_log(client, content_type):
    assert slugs(client.post("/api/v1/diagnose/", ONNX_LOG.encode("utf-16"), content_type).json())[0] == ONNX


def test_a_large_upload_never_reaches_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    upload = SimpleUploadedFile("job.log", b"step ok\n" * 500_000 + ONNX_LOG.encode())
    response = client.post("/api/v1/diagnose/", {"files": upload})
    assert (response.json()["errors"][0]["line"], response["Cache-Control"]) == (500_001, "no-store")


def test_the_limit_counts_decompressed_bytes_and_points_to_the_cli(client):
    response = client.post("/api/v1/diagnose/", gzip.compress(b"step ok\n" * 9_000_000, 1), "application/gzip")
    assert (response.status_code, "gpukb diagnose" in response.text) == (413, True)


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"log": " "},
        {"log": 3},
        {"log": "x", "gpu": "Voodoo"},
        {"log": "x", "since": "2 months"},
        {"log": "x", "since": "0001-01-01"},
        {"log": "x", "lgo": 1},
    ],
)
def test_bad_input_is_refused(client, body):
    assert client.post("/api/v1/diagnose/", body, "application/json").status_code == 400


def xid(time, number, device="3b"):
    return f"Dec 30 {time}:00 node1 kernel: NVRM: Xid (PCI:0000:{device}:00): {number}, pid=1234, name=python\n"


@pytest.mark.parametrize(
    ("log", "fault"),
    [
        (xid("10:00", 45), "unknown"),
        (xid("10:00", 31), "job"),
        (xid("10:00", 31) + xid("10:20", 79, "5e"), "node"),
        (xid("10:00", 13) + xid("10:20", 79), "node"),
        (f"    Remapped Rows\n        Remapping Failure Occurred : Yes\n{MISALIGNED}", "node"),
    ],
)
def test_only_a_damaged_gpu_is_laid_on_the_node(library, diagnose, log, fault):
    assert diagnose(log)["fault"] == fault


def test_out_of_memory_outranks_the_other_ranks_timeouts(library, diagnose):
    answer = diagnose(f"{TIMEOUT}\n[rank2]: {OUT_OF_MEMORY}\n{TIMEOUT.replace('rank1', 'rank3')}")
    assert answer["fault"] == "job"
    assert not any("timeout" in slug for slug in slugs(answer)[:3])
