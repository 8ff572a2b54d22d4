# The camera stops sending frames twice, while the target walks on past a bystander.
dropouts: [[6, 0.6], [9.5, 2]]
target:
  path: [[2.5, 0], [8, 0.3], [13.5, 0, 2]]
strangers:
  - {path: [[9.5, -1.1]]}
