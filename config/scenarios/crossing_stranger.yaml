# One stranger crosses between robot and target as they walk.
# Another stops there, and hides the target.
target:
  path: [[2.5, 0], [6, 0], [9.5, 0, 5], [14, 0]]
strangers:
  - {path: [[5.6, -4], [6, 0], [6.4, 5]], speed: [0.6, 1.0], meets: [1, 1, 0.65]}
  - {path: [[9.2, 4], [8.85, 0, 1], [9.2, -5]], speed: [0.6, 1.0], meets: [1, 2, 1.8]}
