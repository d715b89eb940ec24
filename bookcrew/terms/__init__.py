"""Glossary files, term matching and candidate mining."""
