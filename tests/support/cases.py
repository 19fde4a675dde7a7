from kb.accounts.actors import COMMAND_LINE
from kb.cases.cleaning import Submission
from kb.cases.writes import save_case
from kb.search.parameters import parse_parameters
from kb.search.results import facet_rows, search_cases

CUOSD = "cuosd-context-freed-before-sync"
ONNX = "onnxruntime-tf32-batched-gemm-misaligned"
PICONGPU = "picongpu-illegal-instruction"
MPICH = "mpich2-shm-nested-datatype-access-violation"
CMSSW = "cmssw-count-multiplicity-assertion"
FOUNDING = (CUOSD, ONNX, PICONGPU, MPICH, CMSSW)


def add_case(title="A kernel fails", **fields):
    given = {"title": title, "symptom": "It stops.", "visibility": "public"} | fields
    return save_case(COMMAND_LINE, Submission.of(given))


def search(q="", audience="public", **filters):
    given = {name: value if isinstance(value, list) else [str(value)] for name, value in filters.items()}
    answer = search_cases(audience, parse_parameters(given | {"q": [q]}))
    return answer | {"facets": facet_rows(answer)}


def found(q="", **filters):
    return {case["slug"] for case in search(q, **filters)["results"]}
