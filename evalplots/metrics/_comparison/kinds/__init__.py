"""The kinds of metric. Each knows its estimate, its interval and its tests."""
