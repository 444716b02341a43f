//! What derived cases are given to work on.
