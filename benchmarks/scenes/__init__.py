"""Test scenes for the benchmarks."""
