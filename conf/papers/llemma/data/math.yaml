defaults:
  - _mathematics
  - _self_

name: math
about:
  summary: The 5,000 test problems of MATH.
  credit: MATH is by Hendrycks et al. (2021), MIT licence.
problems: math
source:
  math:
    folder: hendrycks_math
    parts:
      test_algebra: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/algebra/test-00000-of-00001.parquet", saved_as: algebra.parquet}
      test_counting_and_probability: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/counting_and_probability/test-00000-of-00001.parquet", saved_as: counting_and_probability.parquet}
      test_geometry: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/geometry/test-00000-of-00001.parquet", saved_as: geometry.parquet}
      test_intermediate_algebra: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/intermediate_algebra/test-00000-of-00001.parquet", saved_as: intermediate_algebra.parquet}
      test_number_theory: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/number_theory/test-00000-of-00001.parquet", saved_as: number_theory.parquet}
      test_prealgebra: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/prealgebra/test-00000-of-00001.parquet", saved_as: prealgebra.parquet}
      test_precalculus: {url: "https://huggingface.co/datasets/EleutherAI/hendrycks_math/resolve/main/precalculus/test-00000-of-00001.parquet", saved_as: precalculus.parquet}
