"""TFG1xx: host code is given a symbolic tensor."""
