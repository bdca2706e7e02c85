"""Corrections and verified recoveries become lessons."""
