"""Compiles EMO's kernel for a GPU that need not be there, and prints each binary's target: compile_kernel 90"""

import itertools
import re
import sys

from paperrun.parts.language.token_losses.objectives import EMO, MLE, MixCE, TaiLr

OBJECTIVES = [
    MLE(),
    MixCE(0.3),
    TaiLr(0.4, 0.2),
    *(EMO(weighting, masked) for weighting in ("balanced", "capped", "emo_weighted") for masked in (False, True)),
]


def main(capability):
    import triton
    from triton.backends.compiler import GPUTarget

    from paperrun.parts.language.token_losses import kernel

    for number, (objective, dtype) in enumerate(zip(OBJECTIVES, itertools.cycle(["*bf16", "*fp16", "*fp32"]))):
        fixed = kernel.settings_of(objective) | {"wants_gradient": number != 4, "width": kernel._COLUMNS_AT_ONCE}
        del fixed["first"], fixed["second"]
        fixed |= {"bias": None} if number % 2 else {}
        fixed |= {} if objective.uses_cost and number != 5 else {"products": None, "inverse_norms": None}
        types = {"logits": dtype, "products": dtype, "labels": "*i64", "row_of_token": "*i64", "vocabulary": "i32"}
        types |= {"first": "fp32", "second": "fp32"} | dict.fromkeys(fixed, "constexpr")
        signature = {name: types.get(name, "*fp32") for name in kernel.token_rows.arg_names}
        source = triton.compiler.ASTSource(kernel.token_rows, signature, fixed)
        made = triton.compile(source, target=GPUTarget("cuda", capability, 32), options={"num_warps": kernel._WARPS})
        assert made.asm["cubin"].startswith(b"\x7fELF")
        print(re.search(r"\.target (\w+)", made.asm["ptx"])[1])


if __name__ == "__main__":
    main(int(sys.argv[1]))
