"""Chapters, segments, dialects and splicing. Knows no model."""
