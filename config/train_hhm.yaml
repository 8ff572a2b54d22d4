# The recipe of the model `hhm`. models/README.md has the command and the photos.
kind: hhm
hold_out: 10
