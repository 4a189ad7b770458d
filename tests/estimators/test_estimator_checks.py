import pytest
import sklearn
from sklearn.utils.estimator_checks import check_estimator

import pcc_bench

EXCEPTIONS = {
    "check_classifiers_multilabel_output_format_predict_proba": "it wants every probability "
    "strictly between 0 and 1, but a pure leaf or a unanimous vote gives exactly 0 or 1"
}
ESTIMATORS = [name for name in pcc_bench.__all__ if hasattr(getattr(pcc_bench, name), "get_params")]
OF_SAMPLES = {
    f"check_sample_weight_equivalence_on_{form}_data": "repeating rows changes the samples drawn"
    for form in ("dense", "sparse")
}
OWN_EXCEPTIONS = {
    **{name: OF_SAMPLES for name in ESTIMATORS if name.startswith("Ensemble")},
    "MultiLabelForest": OF_SAMPLES,
    "Blend": OF_SAMPLES,
    "LinearClassifier": OF_SAMPLES,
    "CalibratedLabelRanking": {
        "check_classifier_multioutput": "it wants a label to be predicted from a score of 0.5, "
        "but each row has its own pass mark"
    },
}
QUICK = {"members": 4, "trees": 4, "random_state": 0}

pytestmark = pytest.mark.filterwarnings("ignore")  # the checks feed in all kinds of nonsense


@pytest.mark.slow
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator_passes_the_checks_of_scikit_learn(name):
    estimator = getattr(pcc_bench, name)()
    known = estimator.get_params().keys() & QUICK.keys()
    estimator.set_params(**{key: QUICK[key] for key in known})
    own = OWN_EXCEPTIONS.get(name, {})
    if sklearn.__version__.startswith("1.6.") and name != "C45Classifier":
        own = own | dict.fromkeys(OF_SAMPLES, "this version gives its two fits different labels")
    results = check_estimator(estimator, expected_failed_checks=EXCEPTIONS | own)
    assert sum(result["status"] == "passed" for result in results) >= 50
    for result in results:
        if result["status"] == "xfail" and result["check_name"] not in own:
            assert "not strictly ordered" in str(result["exception"])
