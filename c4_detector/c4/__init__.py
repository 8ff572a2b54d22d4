"""The C4 detector (Wu, Geyer and Rehg, ICRA 2011): two SVMs on CENTRIST descriptors."""
