# The person brushes past a box, which the wider robot has to go round.
# From a higher camera the person hides it until it is below the field of view: see docs/robot.md.
camera_height: [0.4, 0.8]
jitter: 0.04
boxes: [[7, 0.33, 0.3, 0.35]]
target:
  path: [[2.5, 0], [7, 0], [13.5, 0, 1]]
