from paperrun.configs.catalog import Catalog
from paperrun.conformance.suite import Conformance
from tests.conformance.own_files import OWN_DATA
from tests.running import TOY_CONFIGS


class TestMethods(Conformance):
    config_dir, with_builtin, own_data = TOY_CONFIGS, True, OWN_DATA
    # The simulated device, in tests/device, finds these faults and more.
    test_steps_make_no_tensor_on_the_default_device = None


def test_every_paper_and_every_format_of_the_users_own_is_predicted_on():
    catalog = Catalog()
    words = {word for own in OWN_DATA.values() for word in (*own.words.split(), *own.to_predict)}
    papers = [
        name for name in catalog.names("method") if "baseline_of" not in catalog.read("method", name)["method"]["about"]
    ]
    formats = [name for name in catalog.names("data") if name.endswith(("_file", "_files", "_folder"))]
    assert {*(f"method={name}" for name in papers), *(f"data={name}" for name in formats)} - words == set()
