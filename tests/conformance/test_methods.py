from paperrun.conformance.suite import Conformance
from tests.running import TOY_CONFIGS


class TestMethods(Conformance):
    config_dir, with_builtin = TOY_CONFIGS, True
