# What a search expects of its proposals. builder/search/repair/chances.py describes the fields and the columns.
#
# A cell of `sources` is [estimate, helped, tried]. The counts are of the source's first proposal, in the searches for
# 28 real failures that a version mends; docs/development.md says how to count again. The estimate counts for
# `estimate_counts_as` trials.
estimate_counts_as: 6
sources:
  #                     framework name  other name      in framework    in an add-on    other error     no exception
  given:               [[0.85, 0, 0],   [0.85, 0, 0],   [0.85, 0, 0],   [0.85, 0, 0],   [0.85, 0, 0],   [0.85, 3, 3]]
  read-package:        [[0.9, 0, 0],    [0.9, 3, 3],    [0.7, 0, 0],    [0.7, 0, 0],    [0.7, 0, 0],    [0.7, 0, 0]]
  read-release:        [[0.9, 2, 2],    [0.5, 0, 0],    [0.75, 0, 0],   [0.6, 0, 0],    [0.3, 0, 0],    [0.6, 0, 0]]
  missing-package:     [[0.95, 0, 0],   [0.95, 2, 2],   [0.95, 0, 0],   [0.95, 0, 0],   [0.95, 1, 1],   [0.95, 0, 0]]
  named-release:       [[0.8, 1, 1],    [0.5, 0, 0],    [0.7, 1, 1],    [0.6, 0, 0],    [0.5, 0, 0],    [0.5, 0, 0]]
  named-package:       [[0.5, 0, 1],    [0.6, 1, 1],    [0.5, 0, 0],    [0.55, 0, 1],   [0.6, 2, 2],    [0.5, 0, 0]]
  on-the-line:         [[0.2, 0, 0],    [0.5, 0, 0],    [0.2, 0, 0],    [0.2, 0, 0],    [0.5, 1, 1],    [0.2, 0, 0]]
  front-end:           [[0.1, 0, 0],    [0.1, 0, 0],    [0.35, 2, 3],   [0.1, 0, 0],    [0.02, 0, 0],   [0.25, 0, 1]]
  companions-of-then:  [[0.2, 0, 0],    [0.4, 0, 0],    [0.3, 0, 0],    [0.2, 0, 0],    [0.25, 0, 0],   [0.3, 1, 1]]
  companions-of-today: [[0.03, 0, 0],   [0.1, 0, 0],    [0.05, 0, 0],   [0.05, 0, 0],   [0.05, 0, 0],   [0.1, 0, 0]]
  last-patch:          [[0.02, 0, 0],   [0.02, 0, 0],   [0.03, 0, 0],   [0.02, 0, 0],   [0.01, 0, 0],   [0.1, 0, 0]]
  older-imports:       [[0.05, 0, 0],   [0.35, 0, 0],   [0.1, 0, 0],    [0.1, 0, 0],    [0.35, 0, 0],   [0.1, 0, 0]]
  newest-imports:      [[0.1, 0, 0],    [0.15, 0, 0],   [0.1, 0, 0],    [0.1, 0, 0],    [0.15, 0, 0],   [0.1, 0, 0]]
  smaller-edit:        [[0.1, 0, 0],    [0.4, 0, 0],    [0.3, 0, 0],    [0.3, 0, 0],    [0.4, 0, 0],    [0.2, 0, 0]]
  other-release:       [[0.7, 0, 0],    [0.2, 0, 0],    [0.55, 3, 3],   [0.55, 0, 0],   [0.2, 0, 0],    [0.6, 2, 4]]
  setting:             [[0.5, 0, 0],    [0.5, 0, 0],    [0.5, 0, 0],    [0.5, 0, 0],    [0.5, 0, 0],    [0.5, 0, 0]]

guesses:
  likely: {share: 1, after_a_miss: 0.6}
  by-wording: {share: 0.6, after_a_miss: 0.6}
  between: {share: 0.6, after_a_miss: 0.7}
  beyond: {share: 0.2, after_a_miss: 0.6}
  window: {share: 0.1, after_a_miss: 0.9}

odds_that_no_version_helps:
  script-fault: 2.5
  mistake: 1
  mistake-about-a-name: 0.3
  no-exception: 0.45
  other: 0.1

seconds: {least_run: 30, package: 5, release: 45}
