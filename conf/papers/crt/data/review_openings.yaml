defaults:
  - _prefixes
  - _self_

name: review_openings
about:
  summary: Neutral first words of reviews, from templates (synthetic).
